// A job's commands often name its own pods as hosts. Left as they are, the copy's pods would connect to the old job.
import { isFields } from '../objects/loose';

export interface Hosts {
  from: string;
  to: string;
  /** The groups of pods, whose hosts are called JOB-GROUP-INDEX. */
  groups: string[];
  /** The hosts without an index, called JOB-SINGLE. */
  singles?: string[];
  /** The old job's headless Service. The copy's has the copy's name. */
  subdomain?: string;
  /** Its hosts resolve only with that subdomain, so a name without one is something else. */
  needsDomain?: boolean;
}

/** The fields that a program reads. Any other may name a volume or a Secret, which keeps its name. */
const PROGRAM_FIELDS = new Set(['env', 'command', 'args', 'entrypoint', 'runtimeEnvYAML', 'rdzvHost']);

const VARIABLE = String.raw`\$(?:\w+|\{\w+\}|\(\w+\))`;
const WORD_START = String.raw`(?:^|[\s=,'"@[(]|\b(?:tcp|https?|grpc|ray)://|:-)`;
const WORD_END = String.raw`(?:$|[\s:,;'"\])}])`;
const DOMAIN_VARIABLE = String.raw`\$[{(]?\w*(?:NAMESPACE|NS|DOMAIN|JOB|JOBSET|NAME)[})]?`;

const literal = (text: string): string => text.replace(/[^\w-]/g, String.raw`\$&`);

type Renamer = (text: string) => string;

/** It takes only what is clearly a host, and adds each to `renamed`. A path, a data set or an image must keep its name. */
function renamerFor(hosts: Hosts, namespace: string, renamed: Set<string>): Renamer {
  const { from, to, groups, singles = [], subdomain, needsDomain } = hosts;
  if (groups.length + singles.length === 0) return (text) => text;
  const restWith = (index: string): string =>
    `-(?:${[...groups.map((group) => `${literal(group)}(?:-(?:${index})){1,2}`), ...singles.map(literal)].join('|')})`;
  const rest = restWith(String.raw`\d+|${VARIABLE}`);
  const domain = String.raw`\.(?:${literal(to)}|${literal(namespace)}|${DOMAIN_VARIABLE})(?![\w-])`;
  const bare = [String.raw`${restWith(String.raw`\d{1,3}`)}(?=${WORD_END})`, String.raw`${rest}(?=:[\d$])`];
  const job = new RegExp(
    `(?<=${WORD_START})${literal(from)}(${[`${rest}(?=${domain})`, ...(needsDomain ? [] : bare)].join('|')})`,
    'g',
  );
  const renameJob: Renamer = (text) =>
    text.replace(job, (host: string, end: string) => {
      renamed.add(host);
      return to + end;
    });
  if (!subdomain) return renameJob;
  const service = new RegExp(
    String.raw`(?<=${WORD_START})((?:${literal(from)}|${VARIABLE})${rest}\.)${literal(subdomain)}(?![\w-])`,
    'g',
  );
  return (text) =>
    renameJob(
      text.replace(service, (host: string, start: string) => {
        if (!host.startsWith(from)) renamed.add(host);
        return start + to;
      }),
    );
}

export function withHostsRenamed(
  spec: unknown,
  hosts: readonly Hosts[],
  namespace: string,
): { spec: unknown; renamed: string[] } {
  const renamed = new Set<string>();
  const renamers = hosts.map((one) => renamerFor(one, namespace, renamed));
  const visit = (value: unknown, isRead: boolean): unknown => {
    if (typeof value === 'string') return isRead ? renamers.reduce((text, rename) => rename(text), value) : value;
    if (Array.isArray(value)) return value.map((item: unknown) => visit(item, isRead));
    if (!isFields(value)) return value;
    const entries = Object.entries(value).map(([key, part]) => [
      key,
      visit(part, PROGRAM_FIELDS.has(key) || (isRead && key === 'value')),
    ]);
    return Object.fromEntries(entries);
  };
  return { spec: visit(spec, false), renamed: [...renamed] };
}

/** These name a program or a part of the job itself, and so cannot lead to the old job. */
const HARMLESS_FIELDS = new Set(['image', 'name', 'containerName', 'labels', 'annotations']);

/** The fields whose text still has the old job's name as a word, other than inside one of the new names. */
export function fieldsThatName(spec: unknown, oldName: string, newNames: readonly string[]): string[] {
  const word = new RegExp(`(?<![A-Za-z0-9])${literal(oldName)}(?![A-Za-z0-9])`);
  const withoutNew = (text: string): string => newNames.reduce((rest, name) => rest.replaceAll(name, ''), text);
  const visit = (value: unknown, field: string): string[] => {
    if (typeof value === 'string') return word.test(withoutNew(value)) ? [field] : [];
    if (Array.isArray(value)) return value.flatMap((item: unknown) => visit(item, field));
    if (!isFields(value)) return [];
    const isNamedByParent = field === 'env' || field === 'matchLabels';
    return Object.entries(value).flatMap(([key, part]) =>
      HARMLESS_FIELDS.has(key) ? [] : visit(part, isNamedByParent ? field : key),
    );
  };
  return [...new Set(visit(spec, 'spec'))];
}
