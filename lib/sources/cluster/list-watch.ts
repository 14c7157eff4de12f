// One resource kept current. The library's informer does not page, back off, or notice a frozen server.
import { setTimeout as delay } from 'node:timers/promises';
import { backoffMs } from '@/lib/util/backoff';
import { TrainwatchError } from '@/lib/util/errors';
import { Backlog } from './backlog';
import { SLACK_MS, type CollectionReader, type WatchEvent } from './collection-reader';
import { ApiServerError, isStatus } from './errors';
import type { RawObject } from './list';
import type { Collection } from './paths';

/** Only a watch that ends on time shows that it was alive, so its length sets how soon a stall shows. */
const WATCH_SECONDS = 15;
/** To confirm at once that nothing was missed. */
const CATCH_UP_SECONDS = 1;
/** Cutting a watch short costs a new connection, so they stay short for a while after that was last asked for. */
const KEEP_CATCH_UP_MS = 3000;
const BACKOFF = { firstMs: 200, maxMs: 8000 };
const REFUSED_RETRY_MS = 60_000;
/** etcd keeps old versions for five minutes, and a probe's version is first used a watch or two later. */
const QUIET_PROBE_MS = 180_000;

export interface Sink<T> {
  /** Awaited before each list. */
  ready?(): Promise<void>;
  /** What to hold of a listed object until the list is whole. */
  keep(raw: RawObject): T | undefined;
  replace(items: T[]): void;
  change(raw: RawObject, isGone: boolean): void;
  /** The cluster's versions have gone back, so what any watch has brought may be undone. */
  rewound(): void;
  /** Its standing, or whether it is behind, has changed. */
  notify?(): void;
}

export interface LoopOptions {
  /** It ends after the first list, or the first failure. */
  listsOnce?: boolean;
  /** Resolves when a refused list may be tried again. By default that is after a minute. */
  waitForRetry?(collection: Collection, lostAt: number | undefined, signal: AbortSignal): Promise<void>;
  /** Resolves after that time, or on abort. */
  sleep?(ms: number, signal: AbortSignal): Promise<void>;
}

const sleep = (ms: number, signal: AbortSignal): Promise<void> => delay(ms, undefined, { signal }).catch(() => {});

export class ListWatch<T> {
  readonly collection: Collection;
  /** `failed`: it has no data, and the last list did not work. */
  standing: 'syncing' | 'listed' | 'forbidden' | 'failed' = 'syncing';
  /** All changes up to this time have been received. An event does not prove that, as it may have been delayed. */
  confirmedAt = 0;
  /** When it last seemed current. */
  currentAt = 0;
  behindSince?: number;
  error?: TrainwatchError;

  private resourceVersion?: string;
  private readonly life = new AbortController();
  private catchUpUntil = 0;
  private watch?: { stop: AbortController; seconds: number };
  /** When a list or a watch last came to its end. */
  private endedAt = 0;
  private wantsCatchUp = false;
  private wantsList = false;
  /** While the link was broken, etcd may have been restored from a backup. */
  private isVersionInDoubt = false;
  private failures = 0;
  /** When the right to list was lost, as `performance.now()` has it. */
  private lostAt?: number;
  private getsBookmarks = false;
  private probe: { at: number; resourceVersion?: string } = { at: 0 };
  private readonly backlog = new Backlog(
    () => this.now(),
    () => this.reader.presentVersion(this.life.signal, SLACK_MS),
  );

  constructor(
    private readonly reader: CollectionReader,
    private readonly sink: Sink<T>,
    private readonly options: LoopOptions = {},
  ) {
    this.collection = reader.collection;
    void this.run();
  }

  /** No request has failed, yet no watch has ended on time, as when one stalls or only trickles. */
  get isSilent(): boolean {
    const silentMs = this.reader.clock.latestPossible() - this.endedAt;
    return this.standing === 'listed' && !this.options.listsOnce && silentMs > WATCH_SECONDS * 1000 + 2 * SLACK_MS;
  }

  /** All of a loop's times are on the API server's clock, as are the times that jobs are judged at. */
  now(): number {
    return this.reader.clock.now();
  }

  stop(): void {
    this.life.abort();
    this.watch?.stop.abort();
  }

  /** Swaps the watch for one of a second, whose end shows that nothing was missed. */
  confirm(): void {
    this.catchUpUntil = this.now() + KEEP_CATCH_UP_MS;
    if (!this.watch || this.watch.seconds === CATCH_UP_SECONDS || this.behindSince !== undefined) return;
    this.wantsCatchUp = true;
    // Hundreds of findings can ask at once, and each call to `abort` builds an error with a stack.
    if (!this.watch.stop.signal.aborted) this.watch.stop.abort();
  }

  relist(): void {
    this.wantsList = true;
    this.watch?.stop.abort();
  }

  private async run(): Promise<void> {
    const { signal } = this.life;
    while (!signal.aborted) {
      const isListing = this.resourceVersion === undefined || this.wantsList;
      try {
        await (isListing ? this.list() : this.isVersionInDoubt ? this.checkVersion() : this.watchOnce());
        if (this.options.listsOnce) return;
      } catch (error) {
        if (signal.aborted) return;
        const failure = this.reader.failure(error);
        if (isListing && isStatus(failure, 403)) this.noteRefusal(failure);
        else this.noteFailure(failure);
        if (this.options.listsOnce && this.standing !== 'syncing') return;
        await this.backOff(failure);
      }
    }
  }

  private async list(): Promise<void> {
    if (this.standing === 'listed') this.behindSince ??= this.now();
    this.resourceVersion = undefined;
    await this.sink.ready?.();
    this.wantsList = this.isVersionInDoubt = false;
    const startedAt = this.now();
    const { items, resourceVersion } = await this.reader.list((raw) => this.sink.keep(raw), this.life.signal);
    if (this.life.signal.aborted) return;
    this.resourceVersion = resourceVersion;
    this.currentAt = this.confirmedAt = startedAt;
    this.probe = { at: startedAt };
    this.backlog.forget();
    if (this.options.listsOnce) this.behindSince = this.error = undefined;
    this.wantsCatchUp = this.behindSince !== undefined;
    this.endedAt = this.now();
    this.standing = 'listed';
    this.sink.replace(items);
    this.sink.notify?.();
    // Judging a large fleet takes long, and that is not the server's silence.
    this.endedAt = this.now();
  }

  private async watchOnce(): Promise<void> {
    const startedAt = this.now();
    const timerAtStart = performance.now();
    const seconds = this.wantsCatchUp || startedAt < this.catchUpUntil ? CATCH_UP_SECONDS : WATCH_SECONDS;
    const stop = new AbortController();
    this.watch = { stop, seconds };
    const { received, failure } = await this.receive(seconds, stop.signal);
    this.watch = undefined;
    if (stop.signal.aborted) return;
    if (failure) throw failure;
    if (performance.now() - timerAtStart < seconds * 1000 - 100)
      throw new TrainwatchError('unreachable', 'The API server ended a watch early.', 503);
    if (this.backlog.isLongAfter(received, seconds)) return this.noteBacklog();
    this.noteProgress(startedAt + seconds * 1000);
    if (received === 0 && seconds > CATCH_UP_SECONDS) await this.checkSilence();
  }

  private async receive(seconds: number, signal: AbortSignal): Promise<{ received: number; failure?: TrainwatchError }> {
    let received = 0;
    try {
      for await (const events of this.reader.watch(this.resourceVersion, seconds, signal)) {
        if (this.life.signal.aborted) break;
        for (const event of events) this.apply(event);
        received += events.length;
        // While it catches up, what arrives is old.
        if (seconds > CATCH_UP_SECONDS && events.length > 0) this.currentAt = this.now();
      }
      return { received };
    } catch (error) {
      return { received, failure: signal.aborted ? undefined : this.reader.failure(error) };
    }
  }

  private apply({ type, object }: WatchEvent): void {
    if (type === 'ERROR') throw new ApiServerError(object.code ?? 500, object.message ?? 'The watch failed.');
    if (type === 'BOOKMARK') this.getsBookmarks = true;
    else this.sink.change(object, type === 'DELETED');
    this.resourceVersion = object.metadata?.resourceVersion ?? this.resourceVersion;
    this.probe.resourceVersion = undefined;
    this.backlog.noteVersion(this.resourceVersion);
  }

  /**
   * A watch from a version in the future, as after an etcd restore, is silent and ends cleanly. So does a quiet watch on Events,
   * which get no bookmarks. The server's present version tells them apart, and serves as a bookmark after one more silent watch.
   */
  private async checkSilence(): Promise<void> {
    this.resourceVersion = this.probe.resourceVersion ?? this.resourceVersion;
    if (!this.getsBookmarks && this.now() - this.probe.at < QUIET_PROBE_MS) return;
    const present = await this.checkVersion(SLACK_MS);
    this.probe = { at: this.now(), resourceVersion: present };
  }

  /** Returns the server's present version. */
  private async checkVersion(idleMs?: number): Promise<string | undefined> {
    const present = await this.reader.presentVersion(this.life.signal, idleMs);
    this.isVersionInDoubt = false;
    if (Number(present) < Number(this.resourceVersion) && !this.wantsList) this.sink.rewound();
    return present;
  }

  private noteProgress(at: number): void {
    const wasBehind = this.behindSince !== undefined;
    this.currentAt = Math.max(this.currentAt, at);
    this.confirmedAt = at;
    this.endedAt = this.now();
    this.wantsCatchUp = false;
    this.failures = 0;
    this.behindSince = undefined;
    this.error = undefined;
    if (wasBehind) this.sink.notify?.();
  }

  private noteBacklog(): void {
    this.currentAt = this.confirmedAt;
    this.endedAt = this.now();
    this.wantsCatchUp = true;
    if (this.behindSince !== undefined) return;
    this.behindSince = this.now();
    this.sink.notify?.();
  }

  private noteRefusal(error: TrainwatchError): void {
    const wasRefused = this.standing === 'forbidden';
    if (this.standing === 'listed') this.lostAt = performance.now();
    this.standing = 'forbidden';
    this.resourceVersion = this.behindSince = undefined;
    this.error = error;
    if (wasRefused) return;
    this.sink.replace([]);
    this.sink.notify?.();
  }

  private noteFailure(error: TrainwatchError): void {
    this.wantsCatchUp = this.isVersionInDoubt = true;
    if (isStatus(error, 403, 404, 410, 504)) this.resourceVersion = undefined;
    const isPassing = isStatus(error, 410, 429) && this.failures < 2;
    if (this.standing === 'syncing' && !isPassing) this.standing = 'failed';
    if (this.standing !== 'forbidden') {
      this.behindSince ??= this.now();
      this.error = error;
    }
    this.sink.notify?.();
  }

  private backOff(error: TrainwatchError): Promise<void> {
    if (this.standing === 'forbidden')
      return this.options.waitForRetry?.(this.collection, this.lostAt, this.life.signal) ?? this.pause(REFUSED_RETRY_MS);
    const askedMs = error instanceof ApiServerError ? (error.retryAfterMs ?? 0) : 0;
    return this.pause(Math.max(backoffMs(this.failures++, BACKOFF), askedMs));
  }

  private pause(ms: number): Promise<void> {
    return (this.options.sleep ?? sleep)(ms, this.life.signal);
  }
}
