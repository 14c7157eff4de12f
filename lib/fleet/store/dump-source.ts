import type { Sync } from '@/lib/api/stream';
import type { RawObject } from '@/lib/sources/cluster/list';
import { groupBy } from '@/lib/util/collections';
import type { Catalog } from '@/lib/model/catalog';
import { fields, text } from '@/lib/model/objects/loose';
import { EVENTS, KUEUE_QUEUE_LABEL, PODS, RESOURCE_CLAIMS, WORKLOADS } from '@/lib/model/objects/resources';
import { iso } from '@/lib/model/time';
import { joined } from '@/lib/util/words';
import type { Source } from './source';
import { Store, type Selection } from './store';

export interface DumpContents {
  objects: RawObject[];
  listedKinds?: { apiVersion: string; kind: string }[];
  warnings?: string[];
}

export interface DumpReading {
  now: number;
  /** The person named the time, so the dump is taken as complete: one with no pods means that there were none. */
  isWhole: boolean;
  namespaces: readonly string[];
}

/** A dump is often partial. A kind counts as listed in a namespace only if the dump shows that it was asked for. */
export class DumpSource implements Source {
  readonly store: Store;
  readonly isSnapshot = true;
  private readonly listed = new Set<string>();
  private readonly notes: string[];

  constructor(
    { objects, listedKinds = [], warnings = [] }: DumpContents,
    private readonly reading: DumpReading,
    selection: Selection,
    catalog: Catalog,
  ) {
    this.store = new Store((resource, namespace) => this.isListed(resource, namespace), selection, catalog);
    for (const kind of listedKinds) this.listed.add(catalog.watchedTypeOf(kind)?.resource ?? '');
    const typed = objects.flatMap((raw) => {
      const apiVersion = text(raw.apiVersion) ?? '';
      const type = catalog.watchedTypeOf({ apiVersion, kind: text(raw.kind) ?? '' });
      return type ? [{ raw, type, apiVersion, namespace: text(fields(raw.metadata).namespace) ?? 'default' }] : [];
    });
    for (const { type, namespace } of typed)
      this.listed.add(type === PODS || type.isClusterScoped ? type.resource : `${namespace}/${type.resource}`);
    // Owners before pods before Events, as each decides which of the next are kept.
    const order = (type: unknown): number => Number(type === PODS) + 2 * Number(type === EVENTS);
    for (const { raw, type, apiVersion, namespace } of typed.sort((a, b) => order(a.type) - order(b.type))) {
      const isWanted = type.isClusterScoped || reading.namespaces.length === 0 || reading.namespaces.includes(namespace);
      const item = isWanted ? this.store.admit(raw, type, apiVersion) : undefined;
      if (item) this.store.put(item);
    }
    if (reading.isWhole) this.recognizeDeletions();
    this.notes = [...warnings, ...this.describeGaps(typed.some(({ type }) => type === EVENTS))];
    if (reading.isWhole) this.listed.add(PODS.resource);
  }

  /** The last job of a kind leaves no object of that kind behind. Its deletion shows in that all it owned is being deleted. */
  private recognizeDeletions(): void {
    const unplaced = groupBy(this.store.graph.unplaced(), ({ member, jobResource }) => `${member.namespace}/${jobResource}`);
    for (const [place, left] of unplaced) if (left.every(({ member }) => member.deletionAt !== undefined)) this.listed.add(place);
  }

  private describeGaps(hasEvents: boolean): string[] {
    const { graph, catalog } = this.store;
    const unseenJobs = [...new Set(graph.unplaced().map(({ jobResource }) => jobResource))].sort();
    const owners = new Set<string>();
    let isQueued = false;
    let usesClaims = false;
    let count = 0;
    for (const object of graph.all()) {
      if (object.is === 'node' || object.is === 'claim' || object.is === 'queue') continue;
      if (object.is === 'pod' && !graph.mayHaveRow(object)) continue;
      count += 1;
      if (object.is === 'event') continue;
      const resource = graph.others.keysOf(object).length === 0 && object.owner && catalog.resourceOfOwner(object.owner);
      const isLinked = resource && catalog.isPartOf(resource, object.resource) && !catalog.kindOf(resource)?.wrapperLabel;
      if (isLinked && !this.isListed(resource, object.namespace) && !unseenJobs.includes(resource)) owners.add(resource);
      isQueued ||= object.labels[KUEUE_QUEUE_LABEL] !== undefined && !this.isListed(WORKLOADS.resource, object.namespace);
      const claimNames = object.is === 'pod' ? (object.claimNames ?? []) : [];
      usesClaims ||= claimNames.length > 0 && !this.isListed(RESOURCE_CLAIMS.resource, object.namespace);
    }
    if (count === 0) return [];
    const lacksPods = !this.listed.has(PODS.resource) && !this.reading.isWhole;
    return [
      lacksPods && 'The dump has no pods, so no job was compared with its pods and none is flagged as missing.',
      unseenJobs.length > 0 && `The dump lacks ${joined(unseenJobs)}, so the pods that belong to them were not judged.`,
      owners.size > 0 && `The dump lacks ${joined([...owners].sort())}, so what they own was linked by its labels.`,
      isQueued && `The dump lacks ${WORKLOADS.resource}, which say why a queued job waits.`,
      usesClaims && `The dump lacks ${RESOURCE_CLAIMS.resource}, so GPUs that pods get through them are not counted.`,
      !hasEvents && 'The dump has no Events, which some findings need.',
    ].filter((note) => note !== false);
  }

  isListed(resource: string, namespace: string): boolean {
    return this.listed.has(resource) || this.listed.has(`${namespace}/${resource}`);
  }

  isWithheld = (): boolean => false;
  hasStatusSubresource = (): undefined => undefined;
  serverMinor = (): undefined => undefined;

  now(): number {
    return this.reading.now;
  }

  sync(): Sync {
    return { state: 'snapshot', since: iso(this.reading.now), notes: this.notes };
  }
}
