// A cluster that is followed: its rows change by themselves.
import type { NamedCluster } from '@/lib/api/clusters';
import type { Sync } from '@/lib/api/stream';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import type { Log } from '@/lib/util/log';
import { CatchUp } from './catch-up';
import { ClusterFleet } from './cluster-fleet';
import type { LogListener } from './samples/log-sampler';
import type { SignalSettings } from './samples/settings';
import { ClusterSource, type ClusterScope } from './store/cluster-source';
import { isBehind } from './store/sync';

/** Changes within this time are judged together. */
const BATCH_MS = 20;
/** Each batch is a write to every viewer, so two are at least this far apart. */
const BETWEEN_BATCHES_MS = 80;
/** Judging stops after this long, so that requests and the watches get their turn. */
const SLICE_MS = 25;
/** How often to look whether a grace period has ended. No request is made for it. */
const TICK_MS = 250;

export interface WatchSettings extends ClusterScope, SignalSettings {
  graceMs: number;
  /** Default: the context's name. */
  place?: NamedCluster;
  /** What the first judgement finds is known to be old, as in the sandbox. */
  startsOld?: boolean;
  /** Logs and GPU use are read only by `readSamples`. */
  samplesOnRequest?: boolean;
}

export class WatchedFleet extends ClusterFleet {
  /** The ids of the jobs whose own view someone has open. Their logs go first. */
  openJobs: () => Iterable<string> = () => [];
  /** Why automatic clean-up has stopped. Every viewer is told. */
  reclaimStopped?: string;
  /** What keeps notifications from their receivers. Every viewer is told. */
  notifyProblems?: string[];
  private batch?: NodeJS.Timeout;
  private nextBatchAt = 0;
  private readonly catchUp = new CatchUp();
  private readonly ticks = setInterval(() => this.batch ?? this.judgeSome(SLICE_MS), TICK_MS).unref();
  private readonly stopSurveying = this.surveyor.keepCurrent(() => this.isReady);

  constructor(connection: ClusterConnection, settings: WatchSettings, log: Log = () => {}) {
    const source = new ClusterSource(connection, settings, CATALOG);
    const { graceMs, startsOld, place = { cluster: connection.config.name } } = settings;
    super(connection, source, { graceMs, startsOld, place, confirm: source.confirm.bind(source) }, settings);
    this.store.onTouched = () => this.updateSoon();
    source.onChange = () => {
      this.catchUp.isUnderWay = true;
      this.judgeSome(SLICE_MS);
    };
    if (settings.samplesOnRequest) return;
    this.logSampler?.follow(() => this.openJobs());
    this.gpuSampler?.follow(log);
  }

  /** False with `--logs off`. */
  get samplesLogs(): boolean {
    return this.logSampler !== undefined;
  }

  onLogRead(listener: LogListener): void {
    this.logSampler?.listeners.add(listener);
  }

  override sync(hidesNamespaces = false): Sync {
    const sync = super.sync(hidesNamespaces);
    if (sync.state === 'syncing' && this.place.isOneOfSeveral && this.connection.client.isLoggingIn)
      return { ...sync, problem: 'Trainwatch is waiting for its login.' };
    if (sync.state === 'live' && !this.isReady) return { state: 'syncing', notes: [] };
    const afterGap = this.catchUp.review(sync);
    if (afterGap) return afterGap;
    const note = this.gpuSampler?.note;
    const { reclaimStopped, notifyProblems } = this;
    return { ...sync, notes: note ? [...sync.notes, note] : sync.notes, reclaimStopped, notifyProblems };
  }

  override staleResources(): string[] | undefined {
    const whenLive = super.staleResources();
    if (this.catchUp.isAfterGap) return undefined;
    if (whenLive || !this.isReady || this.catchUp.isUnderWay) return whenLive;
    const behind = this.source.allLoops().filter((loop) => loop.standing !== 'forbidden' && isBehind(loop));
    return behind.length > 0 ? behind.map(({ collection }) => collection.resource) : undefined;
  }

  /** Resolves once there are rows, or a reason why there are none. */
  async firstAnswer(): Promise<void> {
    await this.source.firstAnswer();
    this.judgeSome(Infinity);
  }

  close(): void {
    clearInterval(this.ticks);
    this.stopSurveying();
    clearTimeout(this.batch);
    this.logSampler?.stop();
    this.gpuSampler?.stop();
    this.logs.close();
    this.source.stop();
  }

  private judgeSome(limitMs: number): void {
    clearTimeout(this.batch);
    this.batch = undefined;
    if (!this.source.isSettled) return;
    if (!this.board.update(limitMs)) return void (this.catchUp.isUnderWay = false);
    clearTimeout(this.batch);
    this.batch = setTimeout(() => this.judgeSome(SLICE_MS));
  }

  private updateSoon(): void {
    if (this.batch) return;
    const waitMs = Math.max(BATCH_MS, this.nextBatchAt - performance.now());
    this.nextBatchAt = performance.now() + waitMs + BETWEEN_BATCHES_MS;
    this.batch = setTimeout(() => this.judgeSome(SLICE_MS), waitMs);
  }
}
