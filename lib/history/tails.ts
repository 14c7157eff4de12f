// Which logs a record should hold, and the reading of their last lines.
import { once } from 'node:events';
import type { LogTarget } from '@/lib/model/samples';
import { messageOf } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { Container, Exit, Ms, Pod } from '@/lib/model/objects/types';
import { trainingContainer } from '@/lib/model/pods';
import { iso, SECOND } from '@/lib/model/time';
import { runNumber } from '@/lib/api/log-choice';
import type { LogReader, Range } from '@/lib/sources/logs/log-reader';
import { tailsToRead } from '@/lib/fleet/samples/which-logs';
import type { RecordedLog } from '@/lib/sources/dumps/record';

export const LONG_TAIL: Range = { lines: 1000, bytes: 256 * 1024 };
const SHORT_TAIL: Range = { lines: 200, bytes: 64 * 1024 };
const MAX_ORPHANS = 64;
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
export function logsThatMatter(verdict: Verdict): LogTarget[] {
  const { subject, reading } = verdict;
  if (!reading || !subject.job) return subject.pods.slice(0, MAX_ORPHANS).flatMap(logsOf);
  return tailsToRead(verdict).map(({ target }) => target);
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

export interface Tails {
  logs: RecordedLog[];
  /** Why the first of those that are missing could not be read. */
  problem?: string;
}

/** Reads several at once, and gives what it has at the deadline. Those that matter go first and get more lines. */
export async function readTails(reader: LogReader, verdict: Verdict, targets: LogTarget[], now: () => Ms): Promise<Tails> {
  const telling = new Set(logsThatMatter(verdict).map(keyOf));
  const matters = (target: LogTarget): boolean => telling.has(keyOf(target));
  const trainers = new Set(verdict.reading?.model.replicas.map(({ container }) => container));
  const isSidecar = ({ pod, container }: LogTarget): boolean =>
    !trainers.has(container) && container !== trainingContainer(pod, undefined)?.name;
  const requests = targets
    .toSorted((a, b) => Number(matters(b)) - Number(matters(a)))
    .map((target) => ({ target, range: matters(target) ? LONG_TAIL : SHORT_TAIL }));
  const logs: RecordedLog[] = [];
  let problem: string | undefined;
  const deadline = new AbortController();
  const timer = setTimeout(() => {
    problem ??= `They were not all read in ${DEADLINE_MS / SECOND} s.`;
    deadline.abort();
  }, DEADLINE_MS);
  const reads = Array.from(reader.readNow(requests, deadline.signal), ([{ target }, tail]) =>
    tail.then(
      ({ text }) => {
        // The node may just have rotated it, so it is not known to be saved. A sidecar often has nothing to say.
        if (text !== '' || isSidecar(target)) logs.push(recorded(target, text, now()));
        else
          problem ??= `The log of ${target.pod.name} is empty: it has printed nothing, or nothing since its node rotated the log.`;
      },
      (error: unknown) =>
        (problem ??= `The log of ${target.pod.name} could not be read: ${messageOf(error).replace(/\.$/, '')}.`),
    ),
  );
  await Promise.race([Promise.all(reads), once(deadline.signal, 'abort')]);
  clearTimeout(timer);
  return { logs: [...logs], problem };
}
