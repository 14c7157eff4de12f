// Whether a log that shows no training only repeats itself, with an error or a wait among the repeated lines.
import type { Ms } from '@/lib/model/objects/types';
import type { Quote } from './lines';

export interface Waits {
  /** Of the first line that was read. */
  firstAt?: Ms;
  /** When the log last said something that it had not said before. */
  newsAt?: Ms;
  /** The waits and errors since then. The longest is quoted, as `Retrying in 5 s` says least. */
  repeated?: { since: Ms; at: Ms; count: number; quote: Quote };
  /** The last different lines, from the first wait on. */
  said: string[];
}

const WAIT =
  /\b(?:wait(?:ing)? (?:for|on|in|to|until)|waiting \d+|still waiting|not acquired|has not started|not enough|retry(?:ing)?|trying again|connection (?:refused|reset)|timed out|(?:failed|unable) to|can ?not|can't|could ?n[o']t|no such (?:host|file)|no available|not (?:yet )?(?:found|ready|available|known|reachable)|unreachable|unavailable)\b|[a-z](?:error|exception)(?:: |\()|\(\d+ PENDING\)/i;
const ERROR_LEVEL = /\b(?:ERROR|FATAL)\b/;
/** The training can run while these fail, or must wait for them; or the line shows how far something has come. */
const NO_OBSTACLE =
  /compil|main process|rank 0 to |\d%|\d ?[KMGT]i?B (?:of|\/)|wandb|mlflow|tensorboard|telemetry|sentry|metrics|[\w ]loss\W/i;
const CLOCK_OR_ID = /\d\d:\d\d:[\d.,]+|\b1\d{9}\.\d+|[\da-f][\da-f-]{11,}/g;
const NUMBER_OR_ID = /[\da-f][\da-f-]{7,}|\d+/g;
/** What `set -x` shows of a loop that counts its tries. */
const SHELL_COUNTER = /^\++ (?:'?\[|\(\(|(?:expr|test|let) |\w+=\d+$)/;
const READ_LENGTH = 400;
const COMPARED_LENGTH = 200;
/** A traceback that is printed again and again must fit. */
const LINES_KEPT = 80;

export function tellsOfWait(text: string): boolean {
  const start = text.slice(0, READ_LENGTH);
  return (WAIT.test(start) || ERROR_LEVEL.test(start)) && !NO_OBSTACLE.test(start);
}

export function noteWait(waits: Waits, text: string, at: Ms, quote: () => Quote): void {
  waits.firstAt ??= at;
  if (SHELL_COUNTER.test(text)) return;
  const isWait = tellsOfWait(text);
  if (!isWait && waits.said.length === 0) return void (waits.newsAt = at);
  // Any other line whose numbers change may be progress in a form that no table knows.
  const wording = text
    .slice(0, READ_LENGTH)
    .replace(isWait ? NUMBER_OR_ID : CLOCK_OR_ID, '')
    .slice(0, COMPARED_LENGTH);
  if (!waits.said.includes(wording)) {
    if (waits.said.push(wording) > LINES_KEPT) waits.said.shift();
    waits.newsAt = at;
    waits.repeated = undefined;
  }
  if (!isWait) return;
  const repeated = (waits.repeated ??= { since: at, at, count: 0, quote: quote() });
  repeated.at = at;
  repeated.count += 1;
  if (text.length > repeated.quote.text.length) repeated.quote = quote();
}
