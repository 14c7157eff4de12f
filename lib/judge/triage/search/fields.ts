// What a search can name in a row. All of it is in lower case.
import { CAUSE_NAMES } from '@/lib/api/diagnosis';
import { FINDING_CODES, FINDINGS } from '@/lib/api/findings';
import { JOB_STATES, type JobSummary } from '@/lib/api/jobs';
import { mayHold, unpackNames } from '@/lib/api/pod-names';
import { shortNamesOf } from '@/lib/api/short-names';
import { tableOf } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import { clusterOf } from '../clusters';
import { COUNT_WORDS, COUNTS, isShownBy } from '../counts';

export const FIELD_NAMES = [
  'cluster',
  'namespace',
  'name',
  'kind',
  'state',
  'owner',
  'team',
  'sweep',
  'finding',
  'cause',
  'node',
  'pod',
] as const;

export type FieldName = (typeof FIELD_NAMES)[number];

export type JobTest = (job: JobSummary) => boolean;

const BY_ANY_NAME = tableOf<FieldName>({
  ...Object.fromEntries(FIELD_NAMES.flatMap((name) => [name, `${name}s`].map((typed) => [typed, name]))),
  ns: 'namespace',
  'metadata.namespace': 'namespace',
  'metadata.name': 'name',
  job: 'name',
  status: 'state',
  phase: 'state',
  po: 'pod',
});

export const fieldCalled = (key: string): FieldName | undefined => BY_ANY_NAME[key];

/** Matches a whole text, in which `*` stands for anything. A regular expression could take minutes over many stars. */
export function wholeText(pattern: string): (text: string) => boolean {
  const [first = '', ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return (text) => text === pattern;
  const middle = pieces.filter(Boolean);
  return (text) => {
    if (!text.startsWith(first)) return false;
    let end = first.length;
    for (const piece of middle) {
      const at = text.indexOf(piece, end);
      if (at < 0) return false;
      end = at + piece.length;
    }
    return text.length - last.length >= end && text.endsWith(last);
  };
}

/** So that `OutOfMemory`, `out-of-memory` and `"out of memory"` are one. */
const squeezed = (words: string): string => words.toLowerCase().replace(/[\s_-]/g, '');

const known = (...values: (string | undefined)[]): string[] => values.filter((value) => value !== undefined);

/** A label cannot hold an @, so an e-mail address is often stored without its domain, or with other punctuation. */
export function isOwnedBy({ owner }: JobSummary, user: string): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/[@+:_.]/g, '-');
  return owner !== undefined && [user, user.replace(/@.*/, '')].some((name) => plain(name) === plain(owner));
}

const linesOfPods = perObject((packed: readonly string[]) => `${unpackNames(packed).join('\n')}\n`);

/** A name on each line. */
export const podsIn = ({ podNames }: JobSummary): string => (podNames?.length ? linesOfPods(podNames) : '');

/** A pod's name holds this text. */
export function podTest(text: string): JobTest {
  const isCandidate = mayHold(text);
  return (job) => job.podNames !== undefined && job.podNames.some(isCandidate) && podsIn(job).includes(text);
}

/** Also without its domain, so that `gpu-1` finds `gpu-1.internal` and never `gpu-10`. */
function withShortForms(node: string): string[] {
  const forms = [node];
  for (let dot = node.indexOf('.'); dot > 0; dot = node.indexOf('.', dot + 1)) forms.push(node.slice(0, dot));
  return forms;
}

function kindNames({ kind = '', kindLabel = '', resource }: JobSummary): string[] {
  const [plural = '', ...groupParts] = resource.split('.');
  const group = groupParts.join('.');
  return [kindLabel, kind, plural, resource, `${kind}.${group}`, ...shortNamesOf(resource), kindLabel.replace(/(?<=.)job$/i, '')];
}

function oncePerKind(test: JobTest): JobTest {
  const answers = new Map<string, boolean>();
  return (job) => answers.get(job.resource) ?? answers.set(job.resource, test(job)).get(job.resource) === true;
}

interface Field {
  /** As a row shows them. */
  values(job: JobSummary): readonly string[];
  /** Every way to write them, if there are more. */
  forms?(job: JobSummary): readonly string[];
  /** Spaces, dashes and underscores do not count. */
  isWords?: true;
}

const TITLES = tableOf<string>(Object.fromEntries(FINDING_CODES.map((code) => [code, FINDINGS[code].title])));
const CAUSE_TITLES = tableOf(CAUSE_NAMES);
const blamedNodes = ({ diagnosis, findings }: JobSummary): string[] =>
  known(diagnosis?.node, ...findings.flatMap(({ nodes = [] }) => nodes));

export const FIELDS: Record<Exclude<FieldName, 'pod'>, Field> = {
  cluster: { values: (job) => known(job.cluster ?? clusterOf(job)) },
  namespace: { values: ({ namespace }) => [namespace] },
  name: { values: ({ name }) => [name] },
  kind: { values: ({ kindLabel }) => known(kindLabel), isWords: true },
  state: {
    values: ({ state, phase }) => known(state, phase),
    forms: ({ state, phase }) => known(state, phase, ...(state === 'Succeeded' ? ['complete', 'completed'] : [])),
    isWords: true,
  },
  owner: { values: ({ owner }) => known(owner) },
  team: { values: ({ team }) => known(team) },
  sweep: { values: ({ sweep }) => known(sweep) },
  finding: {
    values: ({ findings }) => findings.map(({ code }) => code),
    forms: ({ findings }) => findings.flatMap(({ code }) => known(code, TITLES[code])),
    isWords: true,
  },
  cause: {
    values: ({ diagnosis }) => known(diagnosis?.cause),
    forms: ({ diagnosis }) => known(diagnosis?.cause, diagnosis && CAUSE_TITLES[diagnosis.cause]),
    isWords: true,
  },
  node: { values: (job) => [...(job.nodes ?? []), ...blamedNodes(job)] },
};

const comparable = perObject((field: Field) =>
  perObject((job: JobSummary) => (field.forms ?? field.values)(job).map(field.isWords ? squeezed : (one) => one.toLowerCase())),
);

/** Each key of a search tries every row, so a node's forms are made only if it starts as the value does. */
function nodeTest(value: string, isNamed: (form: string) => boolean): JobTest {
  const [start = ''] = value.split('*');
  const fits = (node: string): boolean => node.startsWith(start) && withShortForms(node).some(isNamed);
  return ({ nodes, diagnosis, findings }) =>
    nodes?.some(fits) || (diagnosis?.node !== undefined && fits(diagnosis.node)) || findings.some((one) => one.nodes?.some(fits));
}

const STATES = new Set(JOB_STATES.map(squeezed));

/** The codes of findings or causes that a value stands for. */
export function codesNamed(name: 'finding' | 'cause', value: string): string[] {
  const isNamed = wholeText(squeezed(value) || '*');
  const titles = name === 'finding' ? TITLES : CAUSE_TITLES;
  return Object.keys(titles).filter((code) => known(code, titles[code]).map(squeezed).some(isNamed));
}

/** An empty value finds the jobs that have any. */
export function fieldTest(name: FieldName, value: string): JobTest {
  if (name === 'pod') {
    if (value === '') return (job) => podsIn(job) !== '';
    if (!value.includes('*')) return podTest(value);
    const holds = wholeText(`*${value}*`);
    return (job) => job.podNames !== undefined && holds(podsIn(job)) && podsIn(job).split('\n').some(holds);
  }
  const field = FIELDS[name];
  const isNamed = wholeText(value === '' ? '*' : field.isWords ? squeezed(value) : value);
  if (name === 'node') return nodeTest(value, isNamed);
  if (name === 'kind') return oncePerKind((job) => kindNames(job).map(squeezed).some(isNamed));
  const formsOf = comparable(field);
  const has: JobTest = (job) => formsOf(job).some(isNamed);
  if (name === 'owner') return (job) => has(job) || isOwnedBy(job, value);
  // The counts above the list look like states, and are typed as such.
  if (name !== 'state' || STATES.has(squeezed(value))) return has;
  const show = COUNTS.find((count) => squeezed(COUNT_WORDS[count].label) === squeezed(value)) ?? value;
  return (job) => has(job) || isShownBy(job, show);
}
