// One fleet, and all that a server builds on it. Routes have their own copy of each module, so whatever they share must be held here.
import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { personFrom } from '@/lib/access/identity';
import { Projections } from './seen/projection';
import { RbacWatch } from '@/lib/access/rbac-watch';
import { startReviewer } from '@/lib/access/reviewer';
import { Viewer, type Policy } from '@/lib/access/viewer';
import { Actions } from '@/lib/actions/actions';
import type { Place } from '@/lib/actions/plan';
import type { Session } from '@/lib/api/stream';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { messageOf } from '@/lib/util/errors';
import type { History } from '@/lib/history/history';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { POD_LOGS } from '@/lib/judge/signals';
import type { Log } from '@/lib/util/log';
import { Reclaimer } from '@/lib/actions/reclaim/reclaimer';
import type { Notifier } from '@/lib/notify/notifier';
import { Hub } from './stream/hub';
import { CapacityReader } from './capacity';
import { startHistory, type HistoryParts } from './history';
import { Metrics } from './metrics';
import { startNotifications } from './notifications';
import type { ServerSettings } from './settings';

export class Runtime {
  readonly projections: Projections;
  readonly hub: Hub;
  readonly capacity: CapacityReader;
  readonly metrics: Metrics;
  readonly place: Place;
  readonly records: HistoryParts;
  /** These are undefined for a snapshot. */
  readonly connection?: ClusterConnection;
  readonly cluster?: WatchedFleet;
  readonly actions?: Actions;
  readonly reclaimer?: Reclaimer;

  isClosed = false;

  private readonly policy: Policy;
  private readonly rbac?: RbacWatch;
  private readonly notifier?: Notifier;
  private ownName = '';

  constructor(
    readonly fleet: WatchedFleet | DumpFleet,
    readonly settings: ServerSettings,
    readonly log: Log,
  ) {
    if ('connection' in fleet) {
      const { connection, source } = fleet;
      // The name of a context means nothing in another person's kubeconfig.
      this.place = {
        cluster: settings.clusterName ?? connection.config.name,
        kubeContext: settings.identity ? undefined : connection.config.context,
      };
      this.connection = connection;
      this.cluster = fleet;
      this.rbac = settings.identity && new RbacWatch(connection.client);
      this.policy = {
        reviewer: startReviewer(connection.client, this.rbac),
        readOnlyBecause: settings.readOnly ? 'This server is read-only.' : undefined,
        refusesToCreate: (resource) => !settings.runsAgainAsServer && CATALOG.kindOf(resource) !== undefined,
        isInstalled: (resource) => !source.isSettled || source.isWatched(resource),
      };
      this.ownName = connection.config.userName;
      void connection.user().then((name) => (this.ownName = name));
    } else {
      this.place = { cluster: settings.clusterName ?? fleet.name };
      this.policy = { readOnlyBecause: 'This is a snapshot, and so is read-only.', isInstalled: () => true };
    }
    this.records = startHistory(settings, {
      fleet,
      cluster: this.place.cluster,
      log,
    });
    this.projections = new Projections(fleet, fleet.logs.isEmpty ? [POD_LOGS] : [], this.records.pastOf);
    if (this.cluster) this.cluster.openJobs = () => this.projections.openIds();
    this.actions = this.connection && new Actions(this.connection, settings, this.place, log, this.records.writer, fleet);
    this.hub = new Hub(fleet, this.projections, settings.maxStreams, (error) => log('error', { message: messageOf(error) }));
    this.capacity = new CapacityReader(this.connection?.client, fleet.store, settings.accelerators);
    this.metrics = new Metrics(this);
    this.reclaimer = this.startReclaimer();
    this.notifier = this.startNotifier();
  }

  get history(): History {
    return this.records.history;
  }

  get readOnlyBecause(): string | undefined {
    return this.policy.readOnlyBecause;
  }

  viewerOf(headers: Headers): Viewer {
    const { identity } = this.settings;
    return new Viewer(this.policy, identity && personFrom((name) => headers.get(name), identity));
  }

  sessionOf({ person }: Viewer): Session {
    return {
      cluster: this.place.cluster,
      source: this.settings.origin.source,
      readOnly: this.readOnlyBecause !== undefined,
      auth: person ? 'header' : this.settings.token ? 'token' : 'none',
      user: person?.user ?? this.ownName,
      links: this.settings.links,
      clusters: this.settings.clusters,
      graceSeconds: this.settings.graceMs / 1000,
      now: new Date(this.cluster?.now() ?? Date.now()).toISOString(),
    };
  }

  private startReclaimer(): Reclaimer | undefined {
    const { settings, actions, connection, cluster, log } = this;
    if (!settings.reclaim || !actions || !connection || !cluster) return undefined;
    return new Reclaimer(settings.reclaim, {
      fleet: cluster,
      actions,
      log,
      client: connection.client,
      ownNamespace: connection.config.namespace ?? 'default',
      viewer: new Viewer(this.policy),
      onConclusion: (request, conclusion) => this.metrics.countAction(request, conclusion),
      onStop: (cause) => (cluster.reclaimStopped = cause),
    });
  }

  private startNotifier(): Notifier | undefined {
    const { settings, cluster: fleet, place, records, metrics, log } = this;
    if (!fleet) return undefined;
    const folder = records.writer?.folder.files.path;
    return startNotifications(settings.notify, { fleet, cluster: place.cluster, folder, registry: metrics.registry, log });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.hub.closeAll();
    this.reclaimer?.close();
    const notified = this.notifier?.close();
    this.cluster?.close();
    this.rbac?.stop();
    await this.actions?.close();
    await Promise.all([this.records.recorder?.close(), this.records.runs?.close(), notified]);
  }
}
