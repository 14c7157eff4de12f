// All that a server builds on its clusters. Routes have their own copy of each module, so whatever they share must be held here.
import { AggregatorRegistry, Gauge, Registry } from 'prom-client';
import type { Session } from '@/lib/api/stream';
import { tellsOf } from '@/lib/notify/settings';
import { messageOf } from '@/lib/util/errors';
import type { Log } from '@/lib/util/log';
import type { Asked } from './asked';
import { ClusterRuntime } from './cluster-runtime';
import { FailedCopies } from './multikueue';
import type { Opened } from './origin';
import type { ServerSettings } from './settings';
import { Hub } from './stream/hub';

export class Runtime {
  readonly clusters: readonly ClusterRuntime[];
  readonly hub: Hub;
  isClosed = false;

  /** The metrics that belong to no cluster. */
  private readonly registry = new Registry();
  private readonly streams = new Gauge({
    name: 'trainwatch_streams',
    help: 'Open streams to viewers.',
    registers: [this.registry],
  });

  constructor(
    opened: readonly Opened[],
    readonly settings: ServerSettings,
    readonly log: Log,
  ) {
    const failedCopies = new FailedCopies(
      opened
        .map(({ fleet }) => fleet)
        .filter(({ place }) => place.isOneOfSeveral && tellsOf(settings.notify ?? {}, place.cluster)),
    );
    this.clusters = opened.map((one) => new ClusterRuntime(one, settings, (job) => failedCopies.hasCopyOf(job)));
    this.hub = new Hub(this.clusters, settings.maxStreams, (error) => log('error', { message: messageOf(error) }));
  }

  get isLimited(): boolean {
    return this.settings.identity !== undefined || this.settings.namespaces.length > 0;
  }

  sessionOf([{ cluster, viewer }]: readonly [Asked, ...Asked[]]): Session {
    const { settings } = this;
    const { now, connected } = this.hub.times;
    return {
      cluster: connected?.[0]?.name ?? cluster.place.cluster,
      connected,
      source: settings.origin.source,
      readOnly: cluster.readOnlyBecause !== undefined,
      auth: viewer.person ? 'header' : settings.token ? 'token' : 'none',
      user: viewer.person?.user ?? cluster.ownName,
      links: settings.links,
      clusters: settings.clusters,
      limited: this.isLimited || undefined,
      graceSeconds: settings.graceMs / 1000,
      now: cluster.connection ? now : new Date().toISOString(),
    };
  }

  async metricsOf(clusters: readonly ClusterRuntime[]): Promise<Response> {
    this.streams.set(this.hub.openStreams);
    const parts = await Promise.all([...clusters.map(({ metrics }) => metrics.read()), this.registry.getMetricsAsJSON()]);
    const all = AggregatorRegistry.aggregate(parts);
    return new Response(await all.metrics(), { headers: { 'Content-Type': all.contentType, 'Cache-Control': 'no-store' } });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.hub.closeAll();
    await Promise.all(this.clusters.map((cluster) => cluster.close()));
  }
}
