// One pod's part of a log view.
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PodView } from '@/lib/api/jobs';
import type { LogLine, LogProblem, LogRun } from '@/lib/api/logs';
import { backoffMs } from '@/lib/util/backoff';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { runNumber } from '@/lib/api/log-choice';
import { LineSplitter } from './lines';
import { Repeats } from '@/lib/api/log-repeats';
import type { LogName } from './log-source';

export type PodMessage = LogLine | LogProblem | LogRun;

export interface Opening {
  target: LogName;
  /** The pod as it was when its log was asked for. */
  pod: PodView;
  body: Promise<AsyncIterable<Buffer>>;
}

const REOPENING = { firstMs: 2000, maxMs: 15_000 };

const containerOf = ({ pod, target }: Omit<Opening, 'body'>) => pod.containers.find(({ name }) => name === target.container);

function runOf(opening: Omit<Opening, 'body'>): LogRun {
  const { pod, target } = opening;
  const container = containerOf(opening);
  const run = container ? runNumber(container, target.previous) : 0;
  return { kind: 'run', pod: pod.name, podCreatedAt: pod.createdAt, container: target.container, run };
}

export async function* readPodLog(opening: Opening, follow: boolean): AsyncGenerator<PodMessage[]> {
  const pod = opening.pod.name;
  const splitter = new LineSplitter(pod);
  const decoder = new StringDecoder();
  const mayGrow = !opening.target.previous && containerOf(opening)?.state === 'running';
  let opened = false;
  try {
    const body = await opening.body;
    opened = true;
    yield [runOf(opening)];
    for await (const chunk of body) {
      yield [...splitter.push(decoder.write(chunk)), ...(follow ? splitter.unfinished() : [])];
    }
    // A bar that is still being drawn has not ended just because this reading has.
    yield mayGrow ? splitter.unfinished() : splitter.end();
  } catch (error) {
    // Node's own word for a broken reply is "aborted", which would read as if the pod had been aborted.
    const hasBroken = opened && !(error instanceof TrainwatchError && error.code.startsWith('log-'));
    const message = hasBroken ? 'The connection to the cluster broke, and cut this log off.' : messageOf(error);
    yield [...splitter.unfinished(), { kind: 'problem', pod, message }];
  }
}

function hasEndedForGood(opening: Opening): boolean {
  return ['Succeeded', 'Failed'].includes(opening.pod.phase) || containerOf(opening)?.exitCode === 0;
}

export interface Reopener {
  /** `since` is the time of the last line that was read. */
  open(target: LogName, since: string | undefined): Promise<AsyncIterable<Buffer>>;
  currentPods(): Promise<PodView[]>;
  signal: AbortSignal;
}

/** Follows a log, and opens it again where it left off if it breaks, or ends while its container may write more. */
export async function* keepFollowing(first: Opening, { open, currentPods, signal }: Reopener): AsyncGenerator<PodMessage[]> {
  const { target } = first;
  const repeats = new Repeats();
  let opening = first;
  let fruitless = 0;
  for (;;) {
    let broke = false;
    for await (const batch of readPodLog(opening, true)) {
      const fresh = batch.filter((message) => message.kind !== 'line' || repeats.isNew(message));
      if (fresh.some((message) => message.kind === 'line' && !message.open)) fruitless = 0;
      broke = batch.some(({ kind }) => kind === 'problem');
      yield fresh;
    }
    if (!broke && hasEndedForGood(opening)) return;

    await sleep(backoffMs(fruitless++, REOPENING), undefined, { signal });
    const pod = (await currentPods()).find(({ name }) => name === target.pod);
    if (!pod) return;
    // A container that has ended meanwhile is read once more, for its last lines.
    repeats.reopen();
    opening = { target, pod, body: open(target, repeats.lastAt || undefined) };
  }
}
