// Fans the boards out to viewers as server-sent events.
import type { Viewer } from '@/lib/access/viewer';
import { contextOf } from '@/lib/api/clusters';
import { HEARTBEAT_MS, type Session, type Times } from '@/lib/api/stream';
import { TrainwatchError } from '@/lib/util/errors';
import { Audience, type Part, type Shared } from './audience';
import { Connection } from './connection';
import { Feed, type Streamed } from './feed';
import { frame, type StreamOptions } from './frames';
import { streamJob, type JobStreamParts } from './job-stream';
import { JobsEvent } from './jobs-event';
import { Tab } from './tab';

const CHECK_MS = 250;
const RESET_READERS_MS = 60 * 60_000;
/** A Fleet keeps its own batches this far apart. Those of several clusters are joined, so that they cost a viewer no more writes. */
const BETWEEN_WRITES_MS = 100;

export interface StreamRequest extends StreamOptions {
  asked: readonly { cluster: Streamed; viewer: Viewer }[];
  session: Session;
  namespaces: readonly string[];
  signal: AbortSignal;
}

export class Hub {
  private readonly audiences = new Map<string, Audience>();
  private readonly feeds: Feed<Part>[];
  private readonly shared: Shared;
  private readonly connections = new Set<Connection>();
  private toldAt = -Infinity;
  private telling?: NodeJS.Timeout;

  constructor(
    clusters: readonly Streamed[],
    private readonly maxStreams: number,
    onFailure: (error: unknown) => void,
  ) {
    this.feeds = clusters.map((cluster) => new Feed(cluster));
    this.shared = { onFailure, jobsEvent: new JobsEvent() };
    for (const feed of this.feeds)
      feed.cluster.fleet.subscribe(({ touched, isFirst, isPartial }) => {
        feed.touch(touched);
        // Each write costs every viewer a compression, so the slices of a long batch wait for its end, or for the next check.
        if (isFirst) this.check();
        else if (!isPartial) this.tellSoon();
      });
    setInterval(() => this.check(), CHECK_MS).unref();
    setInterval(() => this.feeds.forEach(({ readers }) => readers.reset()), RESET_READERS_MS).unref();
    setInterval(() => {
      const { times } = this;
      for (const connection of this.connections) connection.keepAlive(times);
    }, HEARTBEAT_MS).unref();
  }

  get openStreams(): number {
    return this.connections.size;
  }

  /** Each cluster's own. */
  get times(): Times {
    const all = this.feeds.map(({ cluster: { fleet } }) => ({
      name: fleet.place.cluster,
      context: contextOf(fleet.place),
      now: new Date(fleet.now()).toISOString(),
    }));
    return { now: all[0]?.now ?? '', connected: all.length > 1 ? all : undefined };
  }

  open({ asked, session, namespaces, signal, ...options }: StreamRequest): Response {
    return this.respond(signal, (connection) => {
      this.tell();
      const wanted = this.feeds.flatMap((feed) =>
        asked.filter(({ cluster }) => cluster === feed.cluster).map(({ viewer }) => ({ feed, viewer })),
      );
      for (const { feed, viewer } of wanted) {
        feed.refreshSyncs();
        viewer.retryDenials(namespaces);
      }
      const key = JSON.stringify([wanted[0]?.viewer.person, wanted.map(({ feed }) => this.feeds.indexOf(feed)), namespaces]);
      const audience = this.audiences.get(key) ?? new Audience(this.shared, wanted, namespaces);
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
  async openJob(job: JobStreamParts, signal: AbortSignal): Promise<Response> {
    const first = await job.read();
    return this.respond(signal, (connection) => streamJob(connection, first, job));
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

  private tellSoon(): void {
    const waitMs = this.feeds.length > 1 ? this.toldAt + BETWEEN_WRITES_MS - performance.now() : 0;
    if (waitMs <= 0) this.tell();
    else this.telling ??= setTimeout(() => this.tell(), waitMs);
  }

  private tell(): void {
    clearTimeout(this.telling);
    this.telling = undefined;
    const shares = new Map<Audience, [Part, string[]][]>();
    for (const feed of this.feeds)
      for (const share of feed.takeShares()) shares.set(share[0].owner, [...(shares.get(share[0].owner) ?? []), share]);
    if (shares.size > 0) this.toldAt = performance.now();
    shares.forEach((own, audience) => audience.take(own));
  }

  private check(): void {
    this.tell();
    if (this.audiences.size === 0) return;
    for (const feed of this.feeds) feed.refreshSyncs();
    this.audiences.forEach((audience) => audience.check());
  }
}
