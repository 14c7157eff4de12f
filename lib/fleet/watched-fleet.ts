// A cluster that is followed: its rows change by themselves.
import type { Sync } from '@/lib/api/stream';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { LogReader } from '@/lib/sources/logs/log-reader';
import type { Log } from '@/lib/util/log';
import { Fleet } from './fleet';
import { startSamplers, type Samplers } from './samples/samplers';
import type { SignalSettings } from './samples/settings';
import { ClusterSource, type ClusterScope } from './store/cluster-source';

/** Changes within this time are judged together. */
const BATCH_MS = 80;
/** Judging stops after this long, so that requests and the watches get their turn. */
const SLICE_MS = 25;
/** How often to look whether a grace period has ended. No request is made for it. */
const TICK_MS = 250;

export interface WatchSettings extends ClusterScope, SignalSettings {
  graceMs: number;
  /** What the first judgement finds is known to be old, as in the sandbox. */
  startsOld?: boolean;
}

export class WatchedFleet extends Fleet {
  declare readonly source: ClusterSource;
  declare readonly logs: LogReader;
  readonly samplers: Samplers;
  /** Whether someone has the job's own view open. Its logs then go first. */
  isOpen: (id: string) => boolean = () => false;
  /** Why automatic clean-up has stopped. Every viewer is told. */
  reclaimStopped?: string;
  private gpuNote?: string;
  private batch?: NodeJS.Timeout;
  private readonly ticks = setInterval(() => this.batch ?? this.judgeSome(SLICE_MS), TICK_MS).unref();

  constructor(
    readonly connection: ClusterConnection,
    settings: WatchSettings,
    log: Log = () => {},
  ) {
    const source = new ClusterSource(connection, settings, CATALOG);
    super(
      source,
      { graceMs: settings.graceMs, startsOld: settings.startsOld, confirm: source.confirm.bind(source) },
      new LogReader(connection.client),
    );
    this.store.onTouched = () => this.updateSoon();
    // At once, so that no one is told that the data is live while the rows are still those from before.
    source.onChange = () => this.judgeSome(this.isReady ? Infinity : SLICE_MS);
    this.samplers = startSamplers(settings, {
      board: this.board,
      client: connection.client,
      isOpen: (id) => this.isOpen(id),
      log,
      onGpuNote: (note) => (this.gpuNote = note),
    });
  }

  /** False with `--logs off`. */
  get samplesLogs(): boolean {
    return this.samplers.logs !== undefined;
  }

  override sync(hidesNamespaces = false): Sync {
    const sync = super.sync(hidesNamespaces);
    if (sync.state === 'live' && !this.isReady) return { state: 'syncing', notes: [] };
    return { ...sync, notes: this.gpuNote ? [...sync.notes, this.gpuNote] : sync.notes, reclaimStopped: this.reclaimStopped };
  }

  /** Resolves once there are rows, or a reason why there are none. */
  async firstAnswer(): Promise<void> {
    await this.source.firstAnswer();
    this.judgeSome(Infinity);
  }

  close(): void {
    clearInterval(this.ticks);
    clearTimeout(this.batch);
    this.samplers.stop();
    this.source.stop();
  }

  private judgeSome(limitMs: number): void {
    clearTimeout(this.batch);
    this.batch = undefined;
    if (!this.source.isSettled || !this.board.update(limitMs)) return;
    clearTimeout(this.batch);
    this.batch = setTimeout(() => this.judgeSome(SLICE_MS));
  }

  private updateSoon(): void {
    this.batch ??= setTimeout(() => this.judgeSome(SLICE_MS), BATCH_MS);
  }
}
