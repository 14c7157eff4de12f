// One reading of the ends of many pods' logs, after a failure or a long pause.
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { LogTarget } from '@/lib/model/samples';
import type { TailRequest } from '@/lib/sources/logs/log-reader';
import { messageOf } from '@/lib/util/errors';

/** After this many have failed, the job's next log no longer goes before other jobs' second. */
const TRIES_FOR_A_FIRST_LOG = 2;

export const ON_LOST_NODE = 'its node has stopped reporting';

export interface Pods {
  isOnLostNode(pod: Pod): boolean;
  /** It has not changed or gone. */
  isCurrent(pod: Pod): boolean;
}

export class TailReading {
  readonly logs: PodLog[] = [];
  readonly failures: { target: LogTarget; problem: string }[] = [];
  private requests: TailRequest[] = [];
  private readonly seen = new Set<string>();
  private made = 0;
  private underWay = 0;

  constructor(
    readonly purpose: 'failure' | 'pause',
    readonly startedAt: Ms,
    private readonly pods: Pods,
    /** The logs that are wanted as things are now, the most relevant first. */
    private readonly wanted: () => TailRequest[],
    private readonly mostPods: number,
  ) {
    this.plan();
  }

  get hasRequests(): boolean {
    return this.requests.length > 0;
  }

  get lacksFirstLog(): boolean {
    return this.logs.length + this.underWay === 0 && this.made < TRIES_FOR_A_FIRST_LOG;
  }

  get isDone(): boolean {
    return !this.hasRequests && this.underWay === 0;
  }

  /** Chooses the rest again. */
  plan(): void {
    const unseen = this.wanted().filter(({ target }) => !this.seen.has(target.pod.uid));
    for (const { target } of unseen.filter(({ target }) => this.pods.isOnLostNode(target.pod))) {
      this.seen.add(target.pod.uid);
      this.failures.push({ target, problem: ON_LOST_NODE });
    }
    this.requests = unseen.filter(({ target }) => !this.seen.has(target.pod.uid)).slice(0, this.mostPods - this.made);
  }

  /** Makes one request at most. */
  async readNext(read: (request: TailRequest) => Promise<PodLog>): Promise<void> {
    // A turn can be minutes away, and another pod may have taken the name.
    if (this.requests[0] && !this.pods.isCurrent(this.requests[0].target.pod)) this.plan();
    const request = this.requests.shift();
    if (!request) return;
    this.seen.add(request.target.pod.uid);
    this.made += 1;
    this.underWay += 1;
    try {
      this.logs.push(await read(request));
    } catch (error) {
      this.failures.push({ target: request.target, problem: messageOf(error) });
    }
    this.underWay -= 1;
  }
}
