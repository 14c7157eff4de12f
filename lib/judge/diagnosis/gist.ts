// Picks the part of an error that decides, for the one line of a row.
import type { Clue } from './log/clue';
import { LIKENESS, likenessToError } from './log/error-words';
import { adviceFor, withoutPrefixes } from './log/match';
import { lastErrorOf } from './log/messages';

const MAX_LENGTH = 200;
const HEAD_LENGTH = 50;
const LENGTH_BESIDE_ORIGIN = 140;

/** Each is cut from a line, in this order. */
const PADDING = [
  /^.{0,80}\d%\|[█-▏ ]{0,300}(?=[A-Z[])/,
  /^.*(?:terminated with exception|what\(\)|start container process|container process caused|during container init|absl::Status): +/,
  /^\[?[IWEF]\d{3,4} [^\]]{1,200}\] +/,
  /^(?:\[[^\]]{1,80}\] ?){1,4}(?:[\w./-]{1,80}:\d+ +(?=\w))?/,
  /^[\d/-]{8,10}[ T][\d:]{8}(?:[.,]\d{1,9})?Z?(?:: [IWEF] \S{1,200}\]| [-|])? */,
  /^.{0,200}thread: \[[\d,]{1,20}\] /,
  /^.{0,200}NCCL WARN /,
  /^\w{1,60} \(\S{1,200}\.c:\d+\): |^\S{1,200}\.py:\d+: \w{1,40}Warning: /,
  /(?<=Error: )\[[\d:]{8}\] \S{1,200}:\d+: (?:- \[\S{1,80}\]: )?/,
  /Did you run some cuda functions [^?]{1,100}\? | \(Triggered internally at \S{1,200}\)| localGid .{1,200}/g,
  /^(?:[a-z_]\w{0,40}\.){1,8}(?=\w{1,100}(?:Error|Exception): )/,
  /(?<=NCCL error) in: \S{1,200}(?=,)/,
  / \(run with NCCL_DEBUG=\w{1,5} for details\)|, NCCL version [\d.]{1,12}|: unknown$/g,
];

const ANNOUNCES = /\b(?:the following \w{1,20}|(?:see|details) below)[.:]?$/i;
/** Open MPI's boxes end in fields, after a text that is always the same. */
const TELLING_FIELD = /^(?:Executable|Application name|Error): /;

const plain = (text: string): string => PADDING.reduce((rest, padding) => rest.replace(padding, ''), text.trim()) || text;

/** Whole sentences if they fit. Of one long sentence its two ends, as a chain of errors ends in the cause. */
export function clipped(text: string, length = MAX_LENGTH): string {
  const line = plain(text.replace(/\s+/g, ' '));
  if (line.length <= length) return line.replace(/[.:]$/, '');
  const [opening = '', ...rest] = line.split(/(?<=[^.]{2}\.) (?=[A-Z])/);
  if (opening.length > length)
    return `${opening.slice(0, HEAD_LENGTH)}…${opening.slice(HEAD_LENGTH - length).replace(/\.$/, '')}`;
  const telling = rest.find((sentence) => adviceFor(sentence));
  const both = `${opening} ${telling ?? rest[0]}`;
  return (both.length <= length ? both : telling && !adviceFor(opening) ? clipped(telling, length) : opening).replace(
    /[.:]$/,
    '',
  );
}

/** All that belongs to the error, its own line first. */
export function wholeTextOf({ quote, more = [], reason, origin }: Clue): string {
  return [quote.text, ...more, reason?.text, origin?.text].filter(Boolean).join('\n');
}

const bare = (text: string): string => withoutPrefixes(text).text;

/** A further or an earlier line that says more than the error's own. */
function decidingLineOf(clue: Clue): string | undefined {
  const { quote, more = [], reason } = clue;
  const announced = ANNOUNCES.test(quote.text) ? more.find((line) => likenessToError(line) >= LIKENESS.stated) : undefined;
  // TensorFlow gives the error after the node's stack, and before its name.
  const ofNode = more[more.findIndex((line) => line.includes('[[{{node ')) - 1];
  return lastErrorOf(clue) ?? (reason && bare(reason.text)) ?? ofNode ?? announced;
}

/** Python prints the first error of a chain first. Java and Rust print it last. */
function originOf({ origin, more = [] }: Clue): string | undefined {
  if (origin) return bare(origin.text);
  if (more.includes('Caused by:')) return more.findLast((line) => line.startsWith('    '))?.replace(/^ +\d+: /, '');
  return more.findLast((line) => line.startsWith('Caused by: '))?.replace('Caused by: ', '');
}

export function gistOf(clue: Clue): string {
  const { quote, more = [], isWrapped } = clue;
  const deciding = decidingLineOf(clue);
  if (deciding) return clipped(deciding);
  // Wrapped text goes on in the next line, and so does a line that only announces the error.
  const lines = [bare(quote.text), ...more].map((text) => text.trim());
  const last = lines.findIndex((text, place) =>
    isWrapped ? /[.!]$/.test(text) || lines[place - 1]?.endsWith(':') : !/:$|^\S{1,200}$/.test(text),
  );
  const own = lines.slice(0, last < 0 ? undefined : last + 1).join(' ');
  const fields = isWrapped ? lines.slice(1).filter((text) => TELLING_FIELD.test(text)) : [];
  if (fields.length > 0) return `${clipped(own.split('. ', 1).join())} (${clipped(fields.join(', '))})`;
  const origin = originOf(clue);
  if (!origin) return clipped(own);
  const outer = clipped(own, LENGTH_BESIDE_ORIGIN);
  return `${outer}, from ${clipped(origin, MAX_LENGTH + HEAD_LENGTH - outer.length)}`;
}
