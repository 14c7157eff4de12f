// Which logs a record should hold, and the reading of their last lines.
import pLimit from 'p-limit';
import { membersOf } from '@/lib/judge/diagnosis/members';
import type { LogTarget } from '@/lib/model/samples';
import { messageOf } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { Container, Exit, Ms, Pod } from '@/lib/model/objects/types';
import { iso, SECOND } from '@/lib/model/time';
import { runNumber } from '@/lib/api/log-choice';
import { narrower, type Range, type ReadLog } from '@/lib/sources/logs/read-log';
import type { LogReader } from '@/lib/sources/logs/log-reader';
import { requestsFor } from '@/lib/fleet/samples/survey';
import type { RecordedLog } from '@/lib/sources/dumps/record';

export const LONG_TAIL: Range = { lines: 1000, bytes: 256 * 1024 };
const SHORT_TAIL: Range = { lines: 200, bytes: 64 * 1024 };
const MAX_ORPHANS = 64;
const READS_AT_ONCE = 16;
/** Someone waits for these, and the node of a pod may be down. */
const DEADLINE_MS = 10 * SECOND;

const containerOf = ({ pod, container }: LogTarget): Container | undefined =>
  pod.containers.find(({ name }) => name === container);

export function runOf(target: LogTarget): number {
  const container = containerOf(target);
  return container ? runNumber(container, target.previous) : 0;
}

/** Undefined until that run ends. */
export function exitOf(target: LogTarget): Exit | undefined {
  const container = containerOf(target);
  return target.previous || container?.state === 'waiting' ? container?.previousExit : container?.exit;
}

/** It changes when the run ends, as there are then more lines. */
export const keyOf = (target: LogTarget): string => `${target.pod.uid}/${target.container}/${runOf(target)}/${!!exitOf(target)}`;

/** The log of each container that has run, and of its run before a restart. Init containers count only if they failed. */
export function logsOf(pod: Pod): LogTarget[] {
  return pod.containers
    .filter(({ init, exit, state }) => !init || state !== 'terminated' || exit?.code !== 0)
    .flatMap(({ name: container, state, previousExit }) => [
      ...(state === 'waiting' ? [] : [{ pod, container, previous: false }]),
      ...(previousExit ? [{ pod, container, previous: true }] : []),
    ]);
}

/** The most relevant first. */
export function logsThatMatter({ subject, reading, diagnosis }: Verdict): LogTarget[] {
  if (!reading || !subject.job) return subject.pods.slice(0, MAX_ORPHANS).flatMap(logsOf);
  return requestsFor(membersOf(reading), reading, [diagnosis?.pod]).map(({ target }) => target);
}

export function recorded(target: LogTarget, text: string, readAt: Ms): RecordedLog {
  const { pod, container } = target;
  return { pod: pod.name, podUid: pod.uid, container, run: runOf(target), ended: !!exitOf(target), readAt: iso(readAt), text };
}

/** As much of its end as a record takes. */
export function endOf(text: string): string {
  const start = text.length > LONG_TAIL.bytes ? text.indexOf('\n', text.length - LONG_TAIL.bytes) + 1 : 0;
  return text
    .slice(start)
    .split('\n')
    .slice(-LONG_TAIL.lines - 1)
    .join('\n')
    .slice(-LONG_TAIL.bytes);
}

/** A reply that the limit on bytes has cut lacks the end, so fewer lines are asked for. */
export async function readTail(readLog: ReadLog, target: LogTarget, range: Range): Promise<string> {
  const reply = await readLog(target, range);
  if (!reply.isCut) return reply.text;
  const shorter = narrower(range, reply);
  if (!shorter) throw new Error('its lines are too long');
  return readTail(readLog, target, shorter);
}

export interface Tails {
  logs: RecordedLog[];
  /** Why the first of those that are missing could not be read. */
  problem?: string;
}

/** Reads several at once, and gives what it has at the deadline. Those that matter go first and get more lines. */
export async function readTails(reader: LogReader, verdict: Verdict, targets: LogTarget[], now: () => Ms): Promise<Tails> {
  const telling = new Set(logsThatMatter(verdict).map(keyOf));
  const matters = (target: LogTarget): boolean => telling.has(keyOf(target));
  const logs: RecordedLog[] = [];
  let problem: string | undefined;
  const limit = pLimit(READS_AT_ONCE);
  const reads = limit.map(
    targets.toSorted((a, b) => Number(matters(b)) - Number(matters(a))),
    (target) =>
      readTail(reader.read, target, matters(target) ? LONG_TAIL : SHORT_TAIL).then(
        (text) => void logs.push(recorded(target, text, now())),
        (error: unknown) =>
          void (problem ??= `The log of ${target.pod.name} could not be read: ${messageOf(error).replace(/\.$/, '')}.`),
      ),
  );
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<'late'>((resolve) => (timer = setTimeout(resolve, DEADLINE_MS, 'late')));
  if ((await Promise.race([reads, deadline])) === 'late') problem ??= `They were not all read in ${DEADLINE_MS / SECOND} s.`;
  clearTimeout(timer);
  limit.clearQueue();
  return { logs: [...logs], problem };
}
