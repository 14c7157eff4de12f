// Fans the board out to viewers as server-sent events.
import { isDeepStrictEqual } from 'node:util';
import type { Projections } from '../seen/projection';
import type { Viewer } from '@/lib/access/viewer';
import { HEARTBEAT_MS, type Session, type Sync } from '@/lib/api/stream';
import { TrainwatchError } from '@/lib/util/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { Audience, type Shared } from './audience';
import { frame } from './frames';
import { JobsEvent } from './jobs-event';
import { Connection } from './connection';
import { streamJob } from './job-stream';
import { Tab, type StreamOptions } from './tab';
import type { JobRef } from '@/lib/api/jobs';
import { Readers } from './readers';

const CHECK_MS = 250;
const RESET_READERS_MS = 60 * 60_000;

export interface StreamRequest extends StreamOptions {
  viewer: Viewer;
  session: Session;
  namespaces: readonly string[];
  signal: AbortSignal;
}

export class Hub {
  private readonly audiences = new Map<string, Audience>();
  private readonly readers = new Readers<Audience>();
  private readonly shared: Shared;
  /** By whether it leaves out the names of namespaces. */
  private readonly syncs = new Map<boolean, Sync>();
  private readonly connections = new Set<Connection>();
  /** The ids of rows that were touched, of which the viewers have not been told. */
  private untold = new Set<string>();

  constructor(
    private readonly fleet: Fleet,
    projections: Projections,
    private readonly maxStreams: number,
    onFailure: (error: unknown) => void,
  ) {
    const { readers } = this;
    this.shared = { projections, readers, onFailure, jobsEvent: new JobsEvent(), sync: (viewer) => this.syncFor(viewer) };
    fleet.subscribe(({ touched, isFirst, isPartial }) => {
      for (const id of touched) this.untold.add(id);
      // Each write costs every viewer a compression, so the slices of a long batch wait for its end, or for the next check.
      if (isFirst) this.check();
      else if (!isPartial) this.tell();
    });
    setInterval(() => this.check(), CHECK_MS).unref();
    setInterval(() => readers.reset(), RESET_READERS_MS).unref();
    setInterval(() => {
      const heartbeat = frame('heartbeat', JSON.stringify({ now: new Date(fleet.now()) }));
      for (const connection of this.connections) connection.keepAlive(heartbeat);
    }, HEARTBEAT_MS).unref();
  }

  get openStreams(): number {
    return this.connections.size;
  }

  open({ viewer, session, namespaces, signal, ...options }: StreamRequest): Response {
    return this.respond(signal, (connection) => {
      this.tell();
      this.refreshSyncs();
      viewer.retryDenials(namespaces);
      const key = JSON.stringify([viewer.person, namespaces]);
      const audience = this.audiences.get(key) ?? new Audience(this.shared, viewer, namespaces);
      const tab = new Tab(connection, options);
      connection.onClose(() => {
        audience.tabs.delete(tab);
        if (audience.tabs.size === 0 && this.audiences.delete(key)) audience.close();
      });
      this.audiences.set(key, audience);
      // Headers leave only with the first chunk.
      connection.send(frame('session', JSON.stringify(session)));
      audience.add(tab);
    });
  }

  /** It is refused as a read of the job would be. */
  async openJob(viewer: Viewer, ref: JobRef, signal: AbortSignal): Promise<Response> {
    const { projections } = this.shared;
    const first = await projections.detail(viewer, ref);
    return this.respond(signal, (connection) => streamJob(connection, first, { fleet: this.fleet, projections, viewer, ref }));
  }

  closeAll(): void {
    for (const connection of this.connections) connection.close();
  }

  private respond(signal: AbortSignal, start: (connection: Connection) => void): Response {
    if (this.connections.size >= this.maxStreams) {
      const message = `Trainwatch already serves ${this.maxStreams} streams, which is its limit. Close some tabs, or raise --max-streams.`;
      throw new TrainwatchError('too-many-streams', message, 503);
    }
    const connection = new Connection();
    this.connections.add(connection);
    connection.onClose(() => this.connections.delete(connection));
    start(connection);
    if (signal.aborted) connection.close();
    signal.addEventListener('abort', () => connection.close(), { once: true });
    return connection.response;
  }

  private tell(): void {
    const { untold } = this;
    this.untold = new Set();
    this.readers.share(untold).forEach((ids, audience) => audience.take(ids));
  }

  private check(): void {
    this.tell();
    if (this.audiences.size === 0) return;
    this.refreshSyncs();
    this.audiences.forEach((audience) => audience.check());
  }

  private syncFor({ person }: Viewer): Sync {
    const hidesNamespaces = person !== undefined;
    const sync = this.syncs.get(hidesNamespaces) ?? this.fleet.sync(hidesNamespaces);
    this.syncs.set(hidesNamespaces, sync);
    return sync;
  }

  private refreshSyncs(): void {
    for (const [hidesNamespaces, old] of this.syncs) {
      const sync = this.fleet.sync(hidesNamespaces);
      if (!isDeepStrictEqual(sync, old)) this.syncs.set(hidesNamespaces, sync);
    }
  }
}
