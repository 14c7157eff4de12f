// One fleet, and all that a server builds on it. No part of it is shared with another cluster.
import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { personFrom } from '@/lib/access/identity';
import { Projections } from './seen/projection';
import { RbacWatch } from '@/lib/access/rbac-watch';
import { startReviewer } from '@/lib/access/reviewer';
import { Viewer, type Policy } from '@/lib/access/viewer';
import { Actions } from '@/lib/actions/actions';
import type { NamedCluster } from '@/lib/api/clusters';
import type { JobSummary } from '@/lib/api/jobs';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import type { History } from '@/lib/history/history';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { POD_LOGS } from '@/lib/judge/signals';
import type { Log } from '@/lib/util/log';
import { Reclaimer } from '@/lib/actions/reclaim/reclaimer';
import type { Notifier } from '@/lib/notify/notifier';
import { startHistory, type HistoryParts } from './history';
import { Metrics } from './metrics';
import { startNotifications } from './notifications';
import type { Opened } from './origin';
import type { ServerSettings } from './settings';

export class ClusterRuntime {
  readonly fleet: WatchedFleet | DumpFleet;
  readonly log: Log;
  readonly tell: Opened['tell'];
  readonly projections: Projections;
  readonly metrics: Metrics;
  readonly place: NamedCluster;
  readonly records: HistoryParts;
  /** These are undefined for a snapshot. */
  readonly connection?: ClusterConnection;
  readonly watched?: WatchedFleet;
  readonly actions?: Actions;
  readonly reclaimer?: Reclaimer;

  /** Trainwatch's own name in this cluster. */
  ownName = '';

  private readonly policy: Policy;
  private readonly rbac?: RbacWatch;
  private readonly notifier?: Notifier;

  constructor(
    opened: Opened,
    private readonly settings: ServerSettings,
    /** Another cluster tells of this job's failure. */
    isToldElsewhere: (job: JobSummary) => boolean,
  ) {
    const { fleet, log } = opened;
    [this.fleet, this.log, this.tell] = [fleet, log, opened.tell];
    this.place = fleet.place;
    if ('connection' in fleet) {
      const { connection, source } = fleet;
      this.connection = connection;
      this.watched = fleet;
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
      this.policy = { readOnlyBecause: 'This is a snapshot, and so is read-only.', isInstalled: () => true };
    }
    this.records = startHistory(settings, opened);
    this.projections = new Projections(fleet, fleet.logs.isEmpty ? [POD_LOGS] : [], this.records.pastOf);
    if (this.watched) this.watched.openJobs = () => this.projections.openIds();
    this.actions = this.connection && new Actions(this.connection, settings, this.place, log, this.records.writer, fleet);
    this.metrics = new Metrics(this);
    this.reclaimer = this.startReclaimer();
    this.notifier =
      this.watched &&
      startNotifications(settings.notify, { ...opened, fleet: this.watched, registry: this.metrics.registry, isToldElsewhere });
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

  private startReclaimer(): Reclaimer | undefined {
    const { settings, actions, connection, watched, log } = this;
    if (!settings.reclaim || !actions || !connection || !watched) return undefined;
    return new Reclaimer(settings.reclaim, {
      fleet: watched,
      actions,
      log,
      client: connection.client,
      ownNamespace: connection.config.namespace ?? 'default',
      viewer: new Viewer(this.policy),
      onConclusion: (request, conclusion) => this.metrics.countAction(request, conclusion),
      onStop: (cause) => (watched.reclaimStopped = cause),
    });
  }

  async close(): Promise<void> {
    this.reclaimer?.close();
    const notified = this.notifier?.close();
    this.watched?.close();
    this.rbac?.stop();
    await this.actions?.close();
    await Promise.all([this.records.recorder?.close(), this.records.runs?.close(), notified]);
  }
}
