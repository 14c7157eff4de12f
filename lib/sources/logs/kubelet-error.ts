// A kubelet sends status 200 before it opens a log. So its errors come in the body: last, with no stamp and no newline.
import { TrainwatchError } from '@/lib/util/errors';

/** How they begin when the container or its file has been removed. */
const GONE = [
  'unable to retrieve container logs for ',
  'Unable to retrieve container logs for ',
  'failed to try resolving symlinks in path "',
  'failed to open log file "',
  'rpc error: code = NotFound desc = ',
];
const OPENINGS = [
  ...GONE,
  'failed to get parse function: ',
  'failed to create fsnotify watcher: ',
  'failed to watch file "',
  'failed to watch directory "',
  'failed to read log file "',
  'failed to reset seek in log file "',
  'failed to tail # lines of log file "',
  'failed to seek # in log file "',
];
const OPENING = new RegExp(OPENINGS.join('|').replaceAll('#', '-?\\d{1,19}'));
/** A shell may have added a newline to a saved error. */
const WHOLE_LOG = new RegExp(`^(?:${OPENING.source}).*\r?\n$`);
const LONGEST_OPENING = 60;
/** One of them quotes a line of the file. */
const LONGEST_ERROR = 64 * 1024;

export function logIsGone(pod: string, cause: string): TrainwatchError {
  return new TrainwatchError('log-gone', `The node of ${pod} no longer has this log (${cause}).`, 404);
}

function errorOf(pod: string, bytes: Buffer): TrainwatchError {
  const words = bytes.toString().trim().slice(0, 500);
  if (GONE.some((opening) => words.startsWith(opening))) return logIsGone(pod, words);
  return new TrainwatchError('log-unreadable', `The node of ${pod} could not read this log (${words}).`, 502);
}

/** Where the error begins, if these bytes end a reply. It may be glued to a piece of a line. */
function startOfError(bytes: Buffer, isWhole: boolean): number | undefined {
  if (isWhole && bytes.length <= LONGEST_ERROR && WHOLE_LOG.test(bytes.toString('latin1'))) return 0;
  const from = Math.max(bytes.lastIndexOf('\n') + 1, bytes.lastIndexOf('\r') + 1, bytes.length - LONGEST_ERROR);
  const index = bytes.toString('latin1', from).search(OPENING);
  return index < 0 ? undefined : from + index;
}

/** Where the first words of one may begin, of which the next chunk has the rest. */
function startOfOpening(bytes: Buffer): number | undefined {
  const end = /[^\r\n]*$/.exec(bytes.subarray(-LONGEST_OPENING).toString('latin1'))?.[0] ?? '';
  for (let index = 0; index < end.length; index++) {
    const words = end.slice(index).replace(/-?\d+|-$/, '#');
    if (OPENINGS.some((opening) => opening.startsWith(words))) return bytes.length - end.length + index;
  }
  return undefined;
}

/** What the program wrote, and the kubelet's error after it, if there is one. */
export function splitKubeletError(body: Buffer, pod: string): { output: Buffer; error?: TrainwatchError } {
  const start = startOfError(body, true);
  return start === undefined ? { output: body } : { output: body.subarray(0, start), error: errorOf(pod, body.subarray(start)) };
}

/** Gives what the program wrote, and then throws the error. A program may print the same words, so they count only if nothing follows. */
export async function* untilKubeletError(body: AsyncIterable<Buffer>, pod: string): AsyncGenerator<Buffer> {
  let held: Buffer = Buffer.alloc(0);
  let isWhole = true;
  for await (const chunk of body) {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    const start = startOfError(bytes, isWhole) ?? startOfOpening(bytes) ?? bytes.length;
    held = bytes.subarray(start);
    if (start === 0) continue;
    isWhole = false;
    yield bytes.subarray(0, start);
  }
  if (startOfError(held, isWhole) !== undefined) throw errorOf(pod, held);
  if (held.length > 0) yield held;
}
