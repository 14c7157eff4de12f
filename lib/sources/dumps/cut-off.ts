import { fields, textOrEmpty, type Fields } from '@/lib/model/objects/loose';
import { isTimeField } from './timestamps';

const POD_PHASES = ['Pending', 'Running', 'Succeeded', 'Failed', 'Unknown'];
const WITH_STATUS = /Job|^(Pod|PodGroup|StatefulSet|Workload|RayCluster)$/;
const ENVELOPE = ['apiVersion', 'kind', 'metadata'];

export interface Ending {
  /** Why the document must have been cut off. */
  cut?: string;
  /** Why it may have been. */
  doubt?: string;
}

/**
 * YAML that is cut off mostly still parses, so this looks for what kubectl would have written last.
 * `unended` is the file's text, if the document runs to its end and there is no last line break.
 */
export function judgeEnding(document: unknown, unended: string | undefined): Ending {
  const top = fields(document);
  const keys = Object.keys(top);
  // kubectl sorts keys, so a list's `kind` follows its items and shows that they are whole.
  if ('items' in top && keys.at(-1) !== 'items') return {};
  if (keys.at(-1) === 'items' && top.apiVersion && !top.kind) return { cut: 'the list stops before its closing "kind: List"' };
  if (top.items === null) return /items:\s*$/.test(unended?.slice(-20) ?? '') ? { cut: 'the list stops before its items' } : {};

  const items = Array.isArray(document) ? document : top.items;
  if (Array.isArray(items) && items.length === 0) return {};
  const object = Array.isArray(items) ? fields(items.at(-1)) : 'object' in top ? fields(top.object) : top;
  if (keys.at(-1) === 'object' && !top.type) return { cut: 'the last watch event has no type' };
  const kind = textOrEmpty(object.kind) || textOrEmpty(top.kind).replace(/List$/, '');
  if (!kind && !object.apiVersion && !top.apiVersion) return {};
  if (kind === 'Status') return {};

  const cut = whatIsMissing(kind, object) ?? (unended === undefined ? undefined : whatIsHalfWritten(unended));
  if (cut) return { cut };

  // Either sign alone is common in whole files: a paste loses its last line break, and no operator may have seen the job.
  const lacksStatus = Boolean(fields(object.metadata).uid) && WITH_STATUS.test(kind) && !object.status;
  if (unended === undefined) return lacksStatus ? { doubt: `its last ${kind} has no status` } : {};
  return lacksStatus
    ? { cut: `the last ${kind} has no status, and the last line no line break` }
    : { doubt: 'its last line has no line break' };
}

function whatIsMissing(kind: string, object: Fields): string | undefined {
  const metadata = fields(object.metadata);
  // A manifest may leave its name to the API server. In kubectl's output, `generateName` comes just before the name.
  const isManifest = metadata.generateName && !(metadata.creationTimestamp && Object.keys(object).at(-1) === 'metadata');
  if (!kind || !(metadata.name || isManifest)) return 'the last object has no kind or no name';
  if (Object.keys(object).every((key) => ENVELOPE.includes(key)) && (WITH_STATUS.test(kind) || kind === 'Event'))
    return `the last ${kind} stops at its metadata`;
  // The API server gives every pod a phase.
  const hasPhase = POD_PHASES.includes(textOrEmpty(fields(object.status).phase));
  return kind === 'Pod' && metadata.uid && !hasPhase ? 'the last Pod stops before its phase' : undefined;
}

function whatIsHalfWritten(text: string): string | undefined {
  const lineStart = text.lastIndexOf('\n');
  const line = text.slice(lineStart, lineStart + 400);
  const [, key = '', value] = /^[\s-]*(\w+):\s*(.*)$/.exec(line) ?? [];
  if (value === undefined) return undefined;
  const isPartOfTime = isTimeField(key) && /^\d/.test(value) && !/:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(value);
  // A word that the file has elsewhere only as the start of a longer one: `reason: Compl`.
  const isPartOfWord = /^[a-z]+$/i.test(value) && text.indexOf(line) < lineStart && !text.includes(`${line}\n`);
  return value === '' || isPartOfTime || isPartOfWord ? `"${key}" stops before the end of its value` : undefined;
}
