// Cuts a log into lines and each line into what its carriage returns redraw.
import type { Ms } from '@/lib/model/objects/types';

const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)(?: |$)/;
const INVISIBLE = /\x1b\[[0-9;?]{0,30}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]/g;
const CURSOR_UP = '\x1b[A';
/** Of a longer part, only this much of its start and of its end is read. */
const MAX_PART_LENGTH = 1500;
const MAX_QUOTE_LENGTH = 1000;

export interface Part {
  text: string;
  bytes: number;
  /** It is drawn below another bar. */
  isNested: boolean;
}

export interface Line {
  /** In UTC with nine decimals, so that text order is time order. */
  stamp?: string;
  at?: Ms;
  /** Without its stamp. */
  body: string;
  /** It has its newline. */
  isEnded: boolean;
}

/** A line as it is shown to a person. */
export interface Quote {
  stamp?: string;
  text: string;
}

export function quoteOf({ stamp }: Line, text: string): Quote {
  const trimmed = text.trim();
  return { stamp, text: trimmed.length > MAX_QUOTE_LENGTH ? `${trimmed.slice(0, MAX_QUOTE_LENGTH - 1)}…` : trimmed };
}

function partOf(raw: string, bytes: number): Part {
  return { text: raw.replace(INVISIBLE, '').trimEnd(), bytes, isNested: raw.endsWith(CURSOR_UP) };
}

/** One at a time, as a line may hold millions. A part with nothing in it has no bytes. */
export function* partsOf({ body }: Line): Generator<Part> {
  for (let start = 0, end = 0; start < body.length; start = end + 1) {
    end = body.indexOf('\r', start);
    if (end < 0) end = body.length;
    const raw = body.slice(start, end);
    const bytes = raw === '' ? 0 : Buffer.byteLength(raw) + 1;
    if (raw.length <= 2 * MAX_PART_LENGTH) yield partOf(raw, bytes);
    else for (const half of [raw.slice(0, MAX_PART_LENGTH), raw.slice(-MAX_PART_LENGTH)]) yield partOf(half, bytes / 2);
  }
}

/** A stamp after `readAt` counts as `readAt`, so a forged one cannot hide the lines after it. */
export function* linesOf(log: string, readAt: Ms): Generator<Line> {
  let previous: Pick<Line, 'stamp' | 'at'> = {};
  for (let start = 0, end = 0; start < log.length; start = end + 1) {
    end = log.indexOf('\n', start);
    if (end < 0) end = log.length;
    const raw = log.slice(start, end);
    const [head = '', seconds, fraction = '', zone] = STAMP.exec(raw) ?? [];
    const whole = head ? Date.parse(`${seconds}${zone}`) : NaN;
    if (!Number.isNaN(whole)) {
      const utc = zone === 'Z' ? seconds : new Date(whole).toISOString().slice(0, 19);
      previous = { stamp: `${utc}.${fraction.padEnd(9, '0')}Z`, at: Math.min(readAt, whole + Number(`0.${fraction}`) * 1000) };
    }
    yield { stamp: previous.stamp, at: previous.at, body: raw.slice(head.length), isEnded: end < log.length };
  }
}
