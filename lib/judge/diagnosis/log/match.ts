// Looks one line up in the programs' tables.
import type { Cause } from '@/lib/api/diagnosis';
import { PROGRAMS } from '../../programs';
import type { Advance, Advice, Groups, Signature } from '../../programs/program';

const PREFIXES = PROGRAMS.flatMap(({ prefixes = [] }) => prefixes);
const SIGNATURES = PROGRAMS.flatMap(({ signatures = [] }) => signatures);
const ADVICE = PROGRAMS.flatMap(({ advice = [] }) => advice);
const FORMATS = PROGRAMS.flatMap(({ progress = [] }) => progress);
/** Most lines match no pattern, and one test of them all is several times faster than a test of each. */
function anyOf(entries: readonly { pattern: RegExp }[]): RegExp {
  return new RegExp(entries.map(({ pattern }) => pattern.source.replace(/\(\?<\w+>/g, '(?:')).join('|'));
}

const ANY_PREFIX = anyOf(PREFIXES);
const ANY_SIGNATURE = anyOf(SIGNATURES);
/** As in `worker-1: [1,3]<stderr>:[rank3]: `. */
const MAX_PREFIXES = 4;

/** The process that printed a line, as far as the line's prefixes tell. */
export interface Speaker {
  rank?: string;
  host?: string;
  pid?: string;
}

export function withoutPrefixes(line: string): { speaker: Speaker; text: string } {
  const speaker: Speaker = {};
  let text = line;
  for (let count = 0; count < MAX_PREFIXES && ANY_PREFIX.test(text); count++) {
    const prefix = PREFIXES.find(({ pattern }) => pattern.test(text))?.pattern.exec(text);
    if (!prefix) break;
    Object.assign(speaker, definedIn(prefix.groups));
    text = text.slice(prefix[0].length);
  }
  return { speaker, text };
}

export function definedIn(groups: Groups = {}): Groups {
  return Object.fromEntries(Object.entries(groups).filter(([, value]) => value !== undefined));
}

export function signatureOf(text: string): { signature: Signature; groups: Groups } | undefined {
  const signature = ANY_SIGNATURE.test(text) ? SIGNATURES.find(({ pattern }) => pattern.test(text)) : undefined;
  return signature && { signature, groups: { ...signature.implies, ...definedIn(signature.pattern.exec(text)?.groups) } };
}

export function adviceFor(text: string, cause?: Cause): Advice | undefined {
  return ADVICE.find(({ pattern, causes = ['program-error'] }) => (!cause || causes.includes(cause)) && pattern.test(text));
}

/** `rest` is what follows the match: another line can be glued to a bar. */
export function advanceIn(text: string): { advance: Advance; rest: string } | undefined {
  if (!/\d|nan|inf/i.test(text)) return undefined;
  for (const format of FORMATS) {
    const match = format.pattern.exec(text);
    const advance = match && format.read(match.groups ?? {}, text);
    if (advance) return { advance, rest: text.slice(match.index + match[0].length) };
  }
  return undefined;
}
