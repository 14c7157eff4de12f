import { fieldsOf, textOf, type Fields } from './fields';
import { isTimeField } from './timestamps';

const POD_PHASES = ['Pending', 'Running', 'Succeeded', 'Failed', 'Unknown'];
const ENVELOPE = ['apiVersion', 'kind', 'metadata'];

export interface Ending {
  /** Why the document must have been cut off. */
  cut?: string;
  /** Why it may have been. */
  doubt?: string;
}

/**
 * YAML that is cut off mostly still parses, so this looks for what kubectl would have written last.
 * `lastLine` is given if the file ends with it, with no line break.
 */
export function judgeEnding(document: unknown, lastLine: string | undefined): Ending {
  const top = fieldsOf(document);
  const keys = Object.keys(top);
  // kubectl sorts keys, so a list's `kind` follows its items and shows that they are whole.
  if ('items' in top && keys.at(-1) !== 'items') return {};
  if (keys.at(-1) === 'items' && top.apiVersion && !top.kind) return { cut: 'the list stops before its closing "kind: List"' };
  if (top.items === null && !lastLine?.includes('null')) return { doubt: 'its list has no items' };

  const items = Array.isArray(document) ? document : top.items;
  if (Array.isArray(items) && items.length === 0) return {};
  const object = Array.isArray(items) ? fieldsOf(items.at(-1)) : 'object' in top ? fieldsOf(top.object) : top;
  if (keys.at(-1) === 'object' && !top.type) return { cut: 'the last watch event has no type' };
  const kind = textOf(object.kind) || textOf(top.kind).replace(/List$/, '');
  if (!kind && !object.apiVersion && !top.apiVersion) return {};
  if (kind === 'Status') return {};

  const cut = whatIsMissing(kind, object) ?? (lastLine === undefined ? undefined : whatIsHalfWritten(lastLine));
  if (cut) return { cut };
  if (lastLine !== undefined) return { doubt: 'its last line has no line break' };
  const isSaved = Boolean(fieldsOf(object.metadata).uid);
  return isSaved && /Job|Workload/.test(kind) && !object.status ? { doubt: `its last ${kind} has no status` } : {};
}

function whatIsMissing(kind: string, object: Fields): string | undefined {
  const metadata = fieldsOf(object.metadata);
  if (!kind || !metadata.name) return 'the last object has no kind or no name';
  if (Object.keys(object).every((key) => ENVELOPE.includes(key)) && /Job|Pod|Set$/.test(kind))
    return `the last ${kind} stops at its metadata`;
  // The API server gives every pod a phase.
  const hasPhase = POD_PHASES.includes(textOf(fieldsOf(object.status).phase));
  return kind === 'Pod' && metadata.uid && !hasPhase ? 'the last Pod stops before its phase' : undefined;
}

function whatIsHalfWritten(line: string): string | undefined {
  const [, key = '', value] = /^[\s-]*(\w+):\s*(.*)$/.exec(line) ?? [];
  const isPartOfTime = isTimeField(key) && /^\d/.test(value ?? '') && !/:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(value ?? '');
  return value === '' || isPartOfTime ? `"${key}" stops before the end of its value` : undefined;
}
