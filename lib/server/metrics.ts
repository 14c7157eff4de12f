import type { Fleet } from '@/lib/fleet/fleet';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { Counter, Gauge, Registry, type MetricObjectWithValues, type MetricValue } from 'prom-client';
import type { ActionRequest } from '@/lib/actions/planner';
import type { Conclusion } from '@/lib/actions/runner';
import { ACTION_NAMES, ACTIONS } from '@/lib/api/actions';
import { groupBy } from '@/lib/util/collections';
import { PODS } from '@/lib/model/objects/resources';
import type { Loop } from '@/lib/fleet/store/resource-loops';
import { isBehind } from '@/lib/fleet/store/sync';
import { Accounting } from './accounting';
import type { HistoryParts } from './history';
import { RunCounters } from './run-counters';

const OUTCOMES = ['done', 'unconfirmed', 'failed', 'changed', 'not-offered', 'denied'] as const;

interface Measured {
  fleet: Fleet;
  watched?: WatchedFleet;
  records: HistoryParts;
}

export class Metrics {
  readonly registry = new Registry();
  private readonly findings = this.gauge('findings', 'Jobs that have a finding.', ['code', 'kind', 'namespace']);
  private readonly wasted = this.gauge('wasted_gpus', 'Accelerators held by pods that, by the findings, do no work.', [
    'namespace',
  ]);
  private readonly unjudged = this.gauge('unjudged_jobs', 'Jobs that are malformed, or whose pods cannot be listed.', [
    'namespace',
  ]);
  private readonly live = this.gauge('live', '1 while the data is live.', []);
  private readonly healthy = this.gauge('watch_healthy', '1 while the watch on a resource is current.', ['resource']);
  private readonly age = this.gauge('watch_age_seconds', 'Time since the watch on a resource last showed progress.', [
    'resource',
  ]);
  private readonly forbidden = this.gauge('watch_forbidden', '1 while Trainwatch may not list a resource anywhere.', [
    'resource',
  ]);
  private readonly recordsWaiting = this.gauge('history_records_waiting', 'Deleted jobs whose record is not written yet.', []);
  private readonly recordsLost = this.gauge('history_records_lost', 'Deleted jobs whose record could not be written.', []);
  private readonly reclaimStopped = this.gauge('reclaim_stopped', '1 once automatic clean-up has stopped itself.', []);
  private readonly actions = new Counter({
    name: 'trainwatch_actions_total',
    help: 'Actions that were asked for, by outcome.',
    labelNames: ['action', 'outcome'],
    registers: [this.registry],
  });
  private readonly accounting: Accounting;
  private readonly runCounters?: RunCounters;

  constructor(private readonly runtime: Measured) {
    const { cluster, isOneOfSeveral } = runtime.fleet.place;
    if (isOneOfSeveral) this.registry.setDefaultLabels({ cluster });
    this.accounting = new Accounting(runtime.fleet, this.registry);
    this.runCounters = runtime.records.runs && new RunCounters(runtime.records.runs, this.registry);
    // Start each series at 0, or Prometheus would miss its first increase.
    for (const action of ACTION_NAMES)
      for (const outcome of OUTCOMES) this.actions.inc({ action: ACTIONS[action].slug, outcome }, 0);
  }

  private gauge<Label extends string>(name: string, help: string, labelNames: Label[]): Gauge<Label> {
    return new Gauge({ name: `trainwatch_${name}`, help, labelNames, registers: [this.registry] });
  }

  countAction({ action, ref, policy }: Pick<ActionRequest, 'action' | 'ref' | 'policy'>, conclusion: Conclusion): void {
    if (conclusion.is === 'ran' && conclusion.isRepeat) return;
    this.actions.inc({
      action: ACTIONS[action].slug,
      outcome: conclusion.is === 'ran' ? conclusion.result.outcome : conclusion.is,
    });
    if (conclusion.is === 'ran')
      this.accounting.countFreed(ref.namespace, policy ? 'policy' : 'person', conclusion.result.gpusFreed);
  }

  private measureWatches(everyLoop: Loop[]): void {
    const { source, store } = this.runtime.fleet;
    const isKind = (resource: string): boolean => store.catalog.kindOf(resource) !== undefined;
    const seesJobs = everyLoop.some(({ collection, standing }) => isKind(collection.resource) && standing !== 'forbidden');
    for (const [resource, all] of groupBy(everyLoop, ({ collection }) => collection.resource)) {
      const isForbidden = all.every(({ standing }) => standing === 'forbidden');
      this.forbidden.set({ resource }, Number(isForbidden));
      const isNeeded = resource === PODS.resource || (isKind(resource) && !seesJobs);
      if (isForbidden && !isNeeded) continue;
      const loops = all.filter(({ standing }) => standing === 'listed');
      this.healthy.set({ resource }, Number(loops.length > 0 && !all.some(isBehind)));
      if (loops.length > 0)
        this.age.set({ resource }, Math.max(0, source.now() - Math.min(...loops.map(({ currentAt }) => currentAt))) / 1000);
    }
  }

  async read(): Promise<MetricObjectWithValues<MetricValue<string>>[]> {
    const { fleet, watched, records } = this.runtime;
    await this.runCounters?.update();
    for (const gauge of [this.findings, this.wasted, this.unjudged, this.healthy, this.age, this.forbidden]) gauge.reset();
    for (const { summary } of fleet.rows.values()) {
      const { namespace, kindLabel: kind } = summary;
      for (const { code } of summary.findings) this.findings.inc({ code, kind, namespace });
      this.wasted.inc({ namespace }, summary.gpusWasted);
      if (summary.error) this.unjudged.inc({ namespace });
    }
    this.measureWatches(watched?.source.allLoops() ?? []);
    this.recordsWaiting.set(records.losses?.waiting ?? 0);
    this.recordsLost.set(records.losses?.count ?? 0);
    this.live.set(Number(fleet.sync().state === 'live'));
    this.reclaimStopped.set(Number(watched?.reclaimStopped !== undefined));
    return this.registry.getMetricsAsJSON();
  }
}
