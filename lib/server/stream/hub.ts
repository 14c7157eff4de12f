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
import { Outlet, type Wishes } from './outlet';
import { Readers } from './readers';

const CHECK_MS = 250;
const RESET_READERS_MS = 60 * 60_000;

export interface StreamRequest extends Wishes {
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
  private streams = 0;

  constructor(
    private readonly fleet: Fleet,
    projections: Projections,
    private readonly maxStreams: number,
    onFailure: (error: unknown) => void,
  ) {
    const { readers } = this;
    this.shared = { projections, readers, onFailure, jobsEvent: new JobsEvent(), sync: (viewer) => this.syncFor(viewer) };
    fleet.subscribe(({ touched, isFirst }) => {
      readers.share(touched).forEach((ids, audience) => audience.take(ids));
      if (isFirst) this.check();
    });
    setInterval(() => this.check(), CHECK_MS).unref();
    setInterval(() => readers.reset(), RESET_READERS_MS).unref();
    setInterval(() => {
      const heartbeat = frame('heartbeat', JSON.stringify({ now: new Date(fleet.now()) }));
      this.audiences.forEach((audience) => audience.broadcast(heartbeat));
    }, HEARTBEAT_MS).unref();
  }

  get openStreams(): number {
    return this.streams;
  }

  open({ viewer, session, namespaces, signal, ...wishes }: StreamRequest): Response {
    if (this.streams >= this.maxStreams) {
      const message = `Trainwatch already serves ${this.maxStreams} streams, which is its limit. Close some tabs, or raise --max-streams.`;
      throw new TrainwatchError('too-many-streams', message, 503);
    }
    this.refreshSyncs();
    viewer.retryDenials(namespaces);
    const key = JSON.stringify([viewer.person, namespaces]);
    const audience = this.audiences.get(key) ?? new Audience(this.shared, viewer, namespaces);
    const outlet = new Outlet(wishes, () => {
      this.streams -= 1;
      audience.outlets.delete(outlet);
      if (audience.outlets.size === 0 && this.audiences.delete(key)) audience.close();
    });
    this.streams += 1;
    this.audiences.set(key, audience);
    // Headers leave only with the first chunk.
    outlet.send(frame('session', JSON.stringify(session)));
    audience.add(outlet);
    if (signal.aborted) outlet.close();
    signal.addEventListener('abort', () => outlet.close(), { once: true });
    return new Response(outlet.body, {
      headers: { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-cache, no-store', 'X-Accel-Buffering': 'no' },
    });
  }

  closeAll(): void {
    for (const { outlets } of this.audiences.values()) for (const outlet of outlets) outlet.close();
  }

  private check(): void {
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
