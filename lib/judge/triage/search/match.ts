// Whether a row matches one term.
import type { JobSummary } from '@/lib/api/jobs';
import { splitId } from '@/lib/api/paths';
import { perObject } from '@/lib/util/per-object';
import { clusterOf } from '../clusters';
import { fieldCalled, fieldTest, podTest, wholeText, type JobTest } from './fields';
import type { Term } from './parse';

/** A shorter word would be found by chance in the random ends of pods' names. */
const SHORTEST_PART_OF_POD = 4;

const textOf = perObject((job: JobSummary) =>
  [
    `${job.namespace}/${job.name}`,
    clusterOf(job),
    job.kindLabel,
    job.owner,
    job.team,
    job.sweep,
    job.state,
    job.phase,
    job.error,
    job.note,
    job.diagnosis?.cause,
    job.diagnosis?.message,
    job.diagnosis?.node,
    job.diagnosis?.pod,
    ...job.findings.flatMap((finding) => [finding.code, finding.message, ...(finding.nodes ?? [])]),
  ]
    .join('\n')
    .toLowerCase(),
);

const NO_LABELS = {};

const inLowerCase = perObject((labels: NonNullable<JobSummary['labels']>) =>
  Object.entries(labels).map(([key, value = '']) => [key.toLowerCase(), value.toLowerCase()] as const),
);

export const labelsOf = ({ labels = NO_LABELS }: JobSummary): (readonly [string, string])[] => inLowerCase(labels);

function anyOf(tests: (JobTest | false | undefined)[]): JobTest {
  const given = tests.filter((test) => typeof test === 'function');
  return (job) => given.some((test) => test(job));
}

function labelTest(key: string, value: string): JobTest {
  const isNamed = wholeText(value || '*');
  return (job) => labelsOf(job).some((label) => label[0] === key && isNamed(label[1]));
}

/** As kubectl prints an object: `pod/NAME`, `node/NAME` or `KIND/NAME`. Or a row's id. */
function objectTest(word: string): JobTest | undefined {
  const [type = '', name, ...more] = word.split('/');
  if (name === undefined) return undefined;
  if (more.length > 0) return ({ id }) => id.toLowerCase() === word || splitId(id).id === word;
  const field = fieldCalled(type);
  if (field === 'pod' || field === 'node' || field === 'namespace') return fieldTest(field, name);
  const [hasKind, hasName] = [fieldTest('kind', type), fieldTest('name', name)];
  return (job) => hasName(job) && hasKind(job);
}

function wordTest(word: string): JobTest {
  return anyOf([
    (job) => textOf(job).includes(word),
    word.length >= SHORTEST_PART_OF_POD && podTest(word),
    (job) => labelsOf(job).some((label) => label.includes(word)),
    ...(word.includes('*') ? (['name'] as const) : (['kind', 'node'] as const)).map((field) => fieldTest(field, word)),
    objectTest(word),
  ]);
}

function valueTest({ field, label, sign }: Term, value: string): JobTest {
  if (!field && !label) return wordTest(value);
  const asText = `${label}${sign}${value}`;
  return anyOf([
    field && fieldTest(field, field === 'name' && sign === ':' ? `*${value}*` : value),
    label !== undefined && labelTest(label, value),
    // `ValueError:` and `exitCode=137` are words of a message.
    !field && (sign === ':' || sign === '=') && anyOf([(job) => textOf(job).includes(asText), objectTest(asText)]),
  ]);
}

/** Whether the names of pods could change its answer. */
export const looksAtPods = ({ field, label, values }: Term): boolean =>
  field === 'pod' || (!field && !label && values.some(({ length }) => length >= SHORTEST_PART_OF_POD));

export function termTest(term: Term): JobTest {
  const holds = anyOf(term.values.map((value) => valueTest(term, value)));
  return term.isNegated ? (job) => !holds(job) : holds;
}
