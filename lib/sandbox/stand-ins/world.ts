import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '@/lib/util/errors';
import { type Admin, statusOf } from '../admin';
import type { KubeObject, Pod } from '../objects';
import { inParallel } from '../waiting';
import { Mirror } from './mirror';

const PACE_MS = 100;
const IDLE_PASS_MS = 500;

type PodListener = (now: Pod | undefined, before: Pod | undefined) => void;

/** What the stand-ins share: copies of the cluster's objects, and a loop for each that runs when those change. */
export class World {
  readonly pods: Mirror<Pod>;
  private readonly stopping = new AbortController();
  private readonly listings: Promise<void>[] = [];
  private readonly podListeners: PodListener[] = [];
  private readonly reported = new Set<string>();
  private changes = 0;
  private pauses = 0;

  constructor(
    readonly admin: Admin,
    private readonly report: (problem: string) => void,
  ) {
    this.pods = this.mirror<Pod>('/api/v1/pods', (now, before) => this.podListeners.forEach((listener) => listener(now, before)));
  }

  onPodChange(listener: PodListener): void {
    this.podListeners.push(listener);
  }

  mirror<T extends KubeObject>(path: string, onChange?: (now: T | undefined, before: T | undefined) => void): Mirror<T> {
    const mirror = new Mirror<T>(this.admin, path, this.stopping.signal, (now, before) => {
      this.changes++;
      onChange?.(now, before);
    });
    this.listings.push(mirror.firstListed);
    return mirror;
  }

  async listed(): Promise<void> {
    await Promise.all(this.listings);
  }

  podsOf(owner: KubeObject): Pod[] {
    return this.pods.all().filter((pod) => pod.metadata.ownerReferences?.[0]?.uid === owner.metadata.uid);
  }

  /** Writes it only if it differs. */
  async setStatus(object: KubeObject, status: object | undefined): Promise<void> {
    if (status && !isDeepStrictEqual(JSON.parse(JSON.stringify(status)), object.status))
      await this.admin.writeStatus(object, status);
  }

  /** Looks at each item after every change, and now and then. What fails is tried again on the next pass. */
  reconcile<T>(items: () => T[], look: (item: T) => Promise<unknown>): void {
    const loop = async (): Promise<void> => {
      await this.listed();
      let seen = -1;
      let lastPass = 0;
      while (!this.stopping.signal.aborted) {
        if (this.pauses === 0 && (seen !== this.changes || Date.now() - lastPass > IDLE_PASS_MS)) {
          seen = this.changes;
          lastPass = Date.now();
          await inParallel(items(), (item) => look(item).catch((error: unknown) => this.note(error)));
        }
        await sleep(PACE_MS, undefined, { ref: false });
      }
    };
    void loop();
  }

  /** No stand-in starts anything new while this work is half done. */
  async pausedFor(work: () => Promise<void>): Promise<void> {
    this.pauses++;
    await work().finally(() => this.pauses--);
  }

  stop(): void {
    this.stopping.abort();
    this.admin.disconnect();
  }

  /** Conflicts and a server that is down are expected. A malformed object or request is reported, once. */
  private note(error: unknown): void {
    const isFault = error instanceof TypeError || statusOf(error) === 400 || statusOf(error) === 422;
    if (!isFault || this.reported.has(messageOf(error))) return;
    this.reported.add(messageOf(error));
    this.report(`A stand-in failed: ${messageOf(error)}`);
  }
}
