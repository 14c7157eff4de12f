// Watches each resource once, whatever the number of viewers, and follows CRDs and rights as they come and go.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sync } from '@/lib/api/stream';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { discover, type Discovery } from '@/lib/sources/cluster/discovery';
import { isStatus } from '@/lib/sources/cluster/errors';
import { NamespaceSearch } from '@/lib/sources/cluster/namespaces';
import { RefusedLists, TURN_MS } from '@/lib/sources/cluster/refused-lists';
import { messageOf } from '@/lib/util/errors';
import type { Catalog } from '@/lib/model/catalog';
import { EVENTS, PODS } from '@/lib/model/objects/resources';
import type { ResourceType } from '@/lib/model/objects/types';
import { clockNote } from './clock-note';
import { ResourceLoops, type Loop } from './resource-loops';
import type { Source } from './source';
import { Store, type Selection } from './store';
import { syncOf } from './sync';

const REDISCOVER_MS = 20_000;
const RETRY_DISCOVERY_MS = 2000;
const RECHECK_NAMESPACES_MS = 30_000;
const POD_REPLACED_WITHIN_MS = 3000;

export interface ClusterScope extends Selection {
  /** Empty is all that may be read. */
  namespaces: readonly string[];
  listsOnce?: boolean;
}

export class ClusterSource implements Source {
  readonly store: Store;
  /** Every resource has been listed, refused, or has failed. */
  isSettled = false;
  discovery?: Discovery;
  discoveryProblem?: string;
  onChange = (): void => {};

  private readonly timerAtStart = performance.now();
  private readonly resources: ReadonlyMap<string, ResourceLoops>;
  private readonly refused = new RefusedLists(() => performance.now());
  private readonly turns = setInterval(() => this.refused.giveTurn(), TURN_MS).unref();
  private readonly life = new AbortController();
  private pause = new AbortController();
  private readonly waiters: (() => void)[] = [];
  /** The namespaces to list one by one, where a list across the cluster is refused. */
  private fallback?: { namespaces: string[]; at: number };
  /** What is served or listed has changed, which may change any verdict. */
  private hasCoverageChanged = false;
  /** Since when a watch may have lacked objects that Events were about. */
  private gapSince?: number;

  constructor(
    private readonly connection: ClusterConnection,
    private readonly scope: ClusterScope,
    catalog: Catalog,
  ) {
    this.store = new Store((resource, namespace) => this.isListed(resource, namespace), scope, catalog);
    this.resources = new Map(this.store.catalog.watchedTypes.map((type) => [type.resource, this.loopsFor(type)]));
    this.store.onPodsNeeded = () => {
      this.gapSince = -Infinity;
      this.relist(PODS);
    };
    this.store.soon = (task) => void setTimeout(task, POD_REPLACED_WITHIN_MS).unref();
    void this.follow();
  }

  stop(): void {
    this.life.abort();
    this.pause.abort();
    clearInterval(this.turns);
    for (const loop of this.allLoops()) loop.stop();
  }

  /** Resolves once there is something to report: the first lists, or why there are none. */
  firstAnswer(): Promise<void> {
    return this.until(() => this.isSettled || this.discoveryProblem !== undefined);
  }

  allLoops(): Loop[] {
    return [...this.resources.values()].flatMap(({ all }) => all);
  }

  isListed(resource: string, namespace: string): boolean {
    return this.resources.get(resource)?.listedIn(namespace) !== undefined;
  }

  isWatched(resource: string): boolean {
    return this.resources.get(resource)?.isWatched ?? false;
  }

  isWithheld(resource: string, namespace: string): boolean {
    return this.isWatched(resource) && !this.isListed(resource, namespace);
  }

  hasStatusSubresource(resource: string): boolean | undefined {
    return this.discovery?.resources.get(resource)?.hasStatus;
  }

  serverMinor(): number | undefined {
    return this.discovery?.serverMinor;
  }

  now(): number {
    return this.connection.client.clock.now();
  }

  sync(hidesNamespaces = false): Sync {
    const { isSettled, discovery, discoveryProblem, store } = this;
    const { clock } = this.connection.client;
    const startedAt = clock.at(this.timerAtStart);
    const problem = discovery ? undefined : discoveryProblem;
    // A refused optional resource is reported on the jobs that it affects.
    const loops = [...this.resources.values()].flatMap(({ type, all }) =>
      type.isOptional ? all.filter(({ standing }) => standing !== 'forbidden') : all,
    );
    const hasOtherWorkloads = store.graph.others.hasRows;
    const sync = syncOf({ loops, catalog: store.catalog, hasOtherWorkloads, isSettled, startedAt, problem, hidesNamespaces });
    const notes = [clockNote(clock), ...sync.notes].filter((note) => note !== undefined);
    return { ...sync, notes };
  }

  /** Whether each of these watches has shown progress past a time. Those that have not are asked to. */
  confirm(resources: readonly string[], namespace: string, time: number): boolean {
    const lagging = resources.flatMap((resource) => this.resources.get(resource)?.lagging(namespace, time) ?? []);
    for (const loop of lagging) loop.confirm();
    return lagging.length === 0;
  }

  private relist({ resource }: ResourceType): void {
    this.resources.get(resource)?.all.forEach((loop) => loop.relist());
  }

  private async until(condition: () => boolean): Promise<void> {
    while (!condition()) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }

  private needsFallback(): boolean {
    return [...this.resources.values()].some(({ type, isRefusedAcrossCluster }) => isRefusedAcrossCluster && !type.isOptional);
  }

  private haveAnswered(test: (type: ResourceType) => boolean): boolean {
    const isPending = [...this.resources.values()].some(({ type, hasAnswered }) => !hasAnswered && test(type));
    return !isPending && (this.fallback !== undefined || !this.needsFallback());
  }

  private async follow(): Promise<void> {
    const search = new NamespaceSearch(this.connection);
    while (!this.life.signal.aborted) {
      this.pause = new AbortController();
      try {
        const discovery = await discover(this.connection.client, this.store.catalog.watchedGroups, this.discovery);
        this.hasCoverageChanged ||= discovery.etag !== this.discovery?.etag;
        this.discovery = discovery;
        if (this.needsFallback() && this.now() - (this.fallback?.at ?? 0) > RECHECK_NAMESPACES_MS)
          this.fallback = { namespaces: await search.readableNamespaces(), at: this.now() };
        this.discoveryProblem = undefined;
      } catch (error) {
        this.discoveryProblem = messageOf(error);
      }
      if (this.life.signal.aborted) return;
      this.resources.forEach((loops) => this.arrange(loops));
      this.review();
      const pauseMs = this.discoveryProblem ? RETRY_DISCOVERY_MS : REDISCOVER_MS;
      await sleep(pauseMs, undefined, { signal: this.pause.signal }).catch(() => {});
    }
  }

  /** Makes the loops of a resource match what is served and allowed. */
  private arrange(loops: ResourceLoops): void {
    const { resource, isClusterScoped, onlyWith } = loops.type;
    if (onlyWith && !loops.isWatched && !this.discovery?.resources.has(onlyWith)) return;
    // An API server that has just started leaves its CRDs out of discovery. One is gone only when its own address says so too.
    const apiVersion = this.discovery?.resources.get(resource)?.apiVersion ?? loops.answeringVersion;
    const everywhere = [undefined, ...((loops.isRefusedAcrossCluster && this.fallback?.namespaces) || [])];
    const namespaces = isClusterScoped ? [undefined] : this.scope.namespaces.length > 0 ? this.scope.namespaces : everywhere;
    if (loops.arrange(apiVersion, namespaces)) this.hasCoverageChanged = true;
  }

  private loopsFor(type: ResourceType): ResourceLoops {
    // Pods are kept or dropped by what their jobs are, and Events by what they are about.
    const comesFirst = (other: ResourceType): boolean =>
      type === EVENTS ? other !== EVENTS : type === PODS && this.store.catalog.kindOf(other.resource)?.isTraining !== undefined;
    let gate: Promise<void> | undefined;
    const loops: ResourceLoops = new ResourceLoops(type, {
      client: this.connection.client,
      store: this.store,
      options: {
        listsOnce: this.scope.listsOnce,
        waitForRetry: (...args) => this.refused.waitForTurn(...args),
      },
      // The first wait lets all loops of one round be made.
      ready: () =>
        (gate ??= Promise.resolve()
          .then(() => this.until(() => this.haveAnswered(comesFirst)))
          .finally(() => (gate = undefined))),
      listed: (isNew) => {
        if (type === EVENTS) this.store.earlyEvents.droppedUntil = this.now();
        else if (isNew && this.isSettled && !type.isOptional) this.gapSince = -Infinity;
      },
      rewound: () => this.allLoops().forEach((loop) => loop.relist()),
      notify: ({ standing, collection, error }, formerStanding) => {
        if (this.life.signal.aborted) return;
        if (formerStanding === 'forbidden' && standing === 'listed') this.refused.noteAllowed(collection);
        this.hasCoverageChanged ||= standing !== formerStanding;
        // A 404 may mean that the CRD has gone.
        if (isStatus(error, 404)) this.pause.abort();
        if (isStatus(error, 404) || collection.namespace === undefined) this.arrange(loops);
        this.review();
      },
    });
    return loops;
  }

  /** It runs after every list, so until all have answered it must not look at every loop. */
  private review(): void {
    if (!this.discoveryProblem && this.needsFallback() && !this.fallback) this.pause.abort();
    if (this.isSettled) this.recoverEvents();
    this.isSettled ||= this.discovery !== undefined && this.haveAnswered(() => true);
    if (this.isSettled && this.hasCoverageChanged) {
      this.hasCoverageChanged = false;
      this.store.touchAll();
    }
    for (const wake of this.waiters.splice(0)) wake();
    this.onChange();
  }

  /** Lists Events again only if some were dropped while another watch had not yet brought the objects that they are about. */
  private recoverEvents(): void {
    const behind = [...this.resources.values()]
      .flatMap(({ type, all }) => (type === EVENTS || type.isOptional ? [] : all))
      .filter(({ behindSince }) => behindSince !== undefined);
    for (const { confirmedAt } of behind) this.gapSince = Math.min(this.gapSince ?? Infinity, confirmedAt);
    if (behind.length > 0 || this.gapSince === undefined) return;
    if (this.store.earlyEvents.droppedUntil >= this.gapSince) this.relist(EVENTS);
    this.gapSince = undefined;
  }
}
