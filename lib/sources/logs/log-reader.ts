// Every read of a cluster's logs. What a person waits for is read at once, and all else takes turns within one budget.
import pLimit from 'p-limit';
import type { PodView } from '@/lib/api/jobs';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { nodeLossOf } from '@/lib/model/pods';
import { PIECE_BYTES, type LogTarget } from '@/lib/model/samples';
import { MINUTE, SECOND } from '@/lib/model/time';
import { TrainwatchError } from '@/lib/util/errors';
import { isStatus } from '../cluster/errors';
import type { HttpsClient } from '../cluster/https-client';
import { LogBudget } from './budget';
import type { LogSource, OpenLog } from './log-source';
import { LogQueue, type Priority } from './queue';
import { nodeUnreachable, requestLog } from './request';

/** Automatic clean-up reads logs even with `--logs off`. */
export const DEFAULT_LOG_RATE = 5;
/** The API server would wait far longer for the kubelet of a lost node. */
const OPEN_TIMEOUT_MS = 15 * SECOND;
const TAIL_TIMEOUT_MS = 10 * SECOND;
/** A refusal holds for a whole namespace, and each one is an entry in the cluster's audit log. */
const REFUSED_FOR = 5 * MINUTE;
const TAILS_AT_ONCE = 16;

export interface Range {
  /** The kubelet counts each piece of a long line as a line. */
  lines: number;
  bytes: number;
  since?: string;
}

export interface TailRequest {
  target: LogTarget;
  range: Range;
}

/** The end of a log, with timestamps. */
export interface Tail {
  text: string;
}

export type ReadTail = (request: TailRequest) => Promise<Tail>;

/** Gets a turn, in which it may call `read` once, at once. Returns the priority of its next turn, if it wants one. */
export type TakeTurn = (read: ReadTail) => Priority | undefined;

interface Options {
  requestsPerSecond?: number;
  /** What the Nodes say, where they can be seen. */
  isNodeLost?(pod: Pod): boolean;
}

const noAnswerIn = (ms: number): string => `no answer in ${ms / SECOND} s`;

export class LogReader implements LogSource {
  readonly isEmpty = false;
  readonly isLive = true;
  readonly streams = new LogBudget();
  readonly requestsPerSecond: number;
  private readonly queue: LogQueue<TakeTurn>;
  private readonly refusals = new Map<string, { error: Error; until: number }>();
  private isTurnSpent = false;

  constructor(
    private readonly client: HttpsClient,
    private readonly options: Options = {},
  ) {
    this.requestsPerSecond = options.requestsPerSecond ?? DEFAULT_LOG_RATE;
    this.queue = new LogQueue(this.requestsPerSecond, (take) => {
      this.isTurnSpent = false;
      this.queue.set(take, take(this.readInTurn));
      return this.isTurnSpent;
    });
  }

  /** A request for its log would wait in vain. */
  isOnLostNode(pod: Pod): boolean {
    return nodeLossOf(pod) !== undefined || (this.options.isNodeLost?.(pod) ?? false);
  }

  opener(namespace: string, _: readonly PodView[], signal: AbortSignal): OpenLog {
    return async (name, options) => {
      const patience = new AbortController();
      const timer = setTimeout(() => patience.abort(), OPEN_TIMEOUT_MS);
      try {
        return await requestLog(this.client, namespace, name, options, AbortSignal.any([signal, patience.signal]));
      } catch (error) {
        throw patience.signal.aborted ? nodeUnreachable(name.pod, noAnswerIn(OPEN_TIMEOUT_MS)) : error;
      } finally {
        clearTimeout(timer);
      }
    };
  }

  /** For someone who waits: several at once, outside the budget. None is begun after the signal, or after a refusal. */
  readNow(requests: readonly TailRequest[], signal: AbortSignal): Map<TailRequest, Promise<Tail>> {
    const limit = pLimit(TAILS_AT_ONCE);
    let refusal: unknown;
    const read = async (request: TailRequest): Promise<Tail> => {
      signal.throwIfAborted();
      if (refusal) throw refusal;
      return this.readTail(request, async () => signal.throwIfAborted()).catch((error: unknown) => {
        if (error instanceof TrainwatchError && error.status === 403) refusal = error;
        throw error;
      });
    };
    const isLost = ({ target }: TailRequest): number => Number(this.isOnLostNode(target.pod));
    return new Map(requests.toSorted((a, b) => isLost(a) - isLost(b)).map((request) => [request, limit(read, request)]));
  }

  /** Puts it in the queue, moves it, or with no priority takes it out. */
  setPriority(take: TakeTurn, priority: Priority | undefined, gpus?: number): void {
    this.queue.set(take, priority, gpus);
  }

  /** Undefined if the log is empty. The last piece of a bar, asked for alone, has its own timestamp and not its line's. */
  async lastWrittenAt(target: LogTarget): Promise<Ms | undefined> {
    await this.turn('cleanUp');
    const [stamp] = (await this.request({ target, range: { lines: 1, bytes: 1024 } })).toString().split(' ', 1);
    return stamp ? Date.parse(stamp) || Infinity : undefined;
  }

  close(): void {
    this.queue.close();
  }

  private readonly readInTurn: ReadTail = async (request) => {
    const refusal = this.refusals.get(request.target.pod.namespace);
    if (refusal && Date.now() < refusal.until) throw refusal.error;
    this.isTurnSpent = true;
    return this.readTail(request, () => this.turn('begun'));
  };

  private turn(priority: Priority): Promise<void> {
    return new Promise((resolve) => {
      const take = (): undefined => {
        this.isTurnSpent = true;
        resolve();
      };
      this.queue.set(take, priority);
    });
  }

  /** A reply that the limit on bytes has cut lacks the end, so fewer lines are asked for. */
  private async readTail({ target, range }: TailRequest, beforeAskingAgain: () => Promise<void>): Promise<Tail> {
    const reply = await this.request({ target, range });
    const text = reply.toString();
    if (reply.length < range.bytes) return { text };
    const lines = text.split('\n').length - 1;
    const sureToFit = Math.max(1, Math.floor(range.bytes / (PIECE_BYTES + 64)));
    if (range.lines <= sureToFit) throw new Error('its lines are too long');
    await beforeAskingAgain();
    const fewer = Math.max(sureToFit, Math.floor(Math.min(lines, range.lines) / 2));
    return this.readTail({ target, range: { ...range, lines: fewer } }, beforeAskingAgain);
  }

  private async request({ target, range: { lines, bytes, since } }: TailRequest): Promise<Buffer> {
    const { namespace, name: pod } = target.pod;
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), TAIL_TIMEOUT_MS);
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      const options = { tail: lines, bytes, since, timestamps: true };
      for await (const chunk of await requestLog(this.client, namespace, { ...target, pod }, options, patience.signal)) {
        chunks.push(chunk);
        if ((size += chunk.length) >= bytes) break;
      }
      return Buffer.concat(chunks);
    } catch (error) {
      if (!isStatus(error, 403)) throw patience.signal.aborted ? new Error(noAnswerIn(TAIL_TIMEOUT_MS)) : error;
      const refused = new TrainwatchError('forbidden', `Trainwatch's account may not get pods/log in ${namespace}`, 403);
      this.refusals.set(namespace, { error: refused, until: Date.now() + REFUSED_FOR });
      throw refused;
    } finally {
      clearTimeout(timer);
    }
  }
}
