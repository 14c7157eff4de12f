// Holds the objects that are related to a training job, drops all others, and notes which rows a change touches.
import { isDeepStrictEqual } from 'node:util';
import type { RawObject } from '@/lib/sources/cluster/list';
import type { Catalog } from '@/lib/model/catalog';
import { fields, list, text } from '@/lib/model/objects/loose';
import { EVENTS, PODS } from '@/lib/model/objects/resources';
import { reference, trim, uidOf, type TrimRules } from '@/lib/model/objects/trim';
import type { ResourceType, Trimmed } from '@/lib/model/objects/types';
import type { Naming } from '@/lib/model/objects/ownership';
import { EarlyEvents } from './early-events';
import { Graph, type IsListed, type Key } from './graph';

export interface Selection {
  accelerators: readonly string[];
  /** Gives a row to every job, also to a batch Job with no sign of training. */
  showsEveryJob: boolean;
  naming?: Naming;
  /** Labels by which a deployment tool marks its own objects. A copy leaves them out. */
  trackingLabels?: readonly string[];
}

/** A job that is not training. Its uid alone is kept, so that its pods can be dropped. */
interface Bystander {
  is: 'bystander';
  uid: string;
  resource: string;
  namespace: string;
}

export type Item = Trimmed | Bystander;

function isUnchanged(old: Trimmed, item: Trimmed): boolean {
  // Most writes to these, such as a Node's heartbeat, change nothing that is kept.
  if (item.is === 'node' || item.is === 'claim') return isDeepStrictEqual(old, item);
  // After a CRD's upgrade, the same stored object comes in another version.
  const isSameShape = item.is === 'event' || ('apiVersion' in old && old.apiVersion === item.apiVersion);
  return isSameShape && old.resourceVersion !== undefined && old.resourceVersion === item.resourceVersion;
}

export class Store {
  readonly graph: Graph;
  readonly earlyEvents = new EarlyEvents();
  /** A job whose pods were dropped has become one to show. */
  onPodsNeeded = (): void => {};
  onTouched = (): void => {};
  /** A watch has reported a deletion, with the whole object as it last was. */
  onDeleted: (raw: RawObject, held: Trimmed) => void = () => {};

  private readonly rules: TrimRules;
  private readonly bystanders = new Map<string, Bystander>();
  private touched = new Set<Key>();

  constructor(
    isListed: IsListed,
    private readonly selection: Selection,
    readonly catalog: Catalog,
  ) {
    this.graph = new Graph(isListed, selection.showsEveryJob, catalog);
    this.rules = catalog.trimRules(selection.accelerators, selection.naming);
  }

  /** Trims an object, or returns undefined for one that no job needs. */
  admit(raw: RawObject, type: ResourceType, apiVersion: string): Item | undefined {
    const { catalog } = this;
    const controller = list(fields(raw.metadata).ownerReferences).find((owner) => owner.controller === true);
    const ownerResource =
      controller && catalog.resourceOfOwner({ apiVersion: text(controller.apiVersion) ?? '', kind: text(controller.kind) ?? '' });
    const isForeign = controller && (!ownerResource || this.bystanders.has(text(controller.uid) ?? ''));
    const isWrapped = catalog.wrapperIn(fields(fields(raw.metadata).labels)) !== undefined;
    if (type.resource === PODS.resource && isForeign && !isWrapped) return undefined;

    const item = trim(raw, type, apiVersion, this.rules);
    if (item.is === 'event' || item.is === 'node') return item;
    if (item.is === 'claim') return item.gpus > 0 ? item : undefined;
    const isPartOfJob = ownerResource && catalog.kindOf(ownerResource) && catalog.isPartOf(ownerResource, item.resource);
    if (isPartOfJob || isWrapped || catalog.claimOf(item)) return item;
    const kind = catalog.kindOf(item.resource);
    if (!kind || item.is === 'pod') return undefined;
    const isShown = this.selection.showsEveryJob || (kind.isTraining?.(item) ?? true);
    return isShown ? item : { is: 'bystander', uid: item.uid, resource: item.resource, namespace: item.namespace };
  }

  /** For a list of Events, which is read once all that they can be about is here. */
  admitIfAboutKnown(raw: RawObject): Item | undefined {
    const namespace = text(fields(raw.metadata).namespace) ?? 'default';
    return this.graph.memberAbout({ about: reference(fields(raw.involvedObject)), namespace }) && this.admit(raw, EVENTS, 'v1');
  }

  has(uid: string): boolean {
    return this.graph.get(uid) !== undefined || this.bystanders.has(uid);
  }

  put(item: Item): void {
    if (item.is === 'bystander') {
      this.bystanders.set(item.uid, item);
      const parts = this.graph.childrenOf(item.uid).filter(({ resource }) => this.catalog.isPartOf(item.resource, resource));
      for (const { uid } of [...parts, item]) this.drop(uid);
      return;
    }
    if (item.is === 'event' && !this.graph.memberAbout(item) && !this.graph.get(item.uid)) {
      const canBeOurs = this.catalog.watchedTypes.some(({ kind }) => kind === item.about.kind);
      if (canBeOurs) this.earlyEvents.add(item);
      return;
    }
    if (this.bystanders.delete(item.uid)) this.onPodsNeeded();
    const old = this.graph.get(item.uid);
    if (old && isUnchanged(old, item)) return;
    if (old) this.touch(old);
    this.graph.put(item);
    this.touch(item);
  }

  remove(raw: RawObject, type: ResourceType): void {
    const uid = uidOf(raw, type);
    const held = this.graph.get(uid);
    if (held) this.onDeleted(raw, held);
    this.bystanders.delete(uid);
    this.earlyEvents.byUid.delete(uid);
    this.drop(uid);
  }

  /** Makes `items` all that there is of a resource, in one namespace or in all. */
  replace(resource: string, namespace: string | undefined, items: Item[]): void {
    const listed = new Set(items.map(({ uid }) => uid));
    const isGone = (item: Item): boolean =>
      item.resource === resource && (namespace ?? item.namespace) === item.namespace && !listed.has(item.uid);
    for (const held of [this.bystanders, this.earlyEvents.byUid])
      for (const item of held.values()) if (isGone(item)) held.delete(item.uid);
    for (const item of this.graph.all()) if (isGone(item)) this.drop(item.uid);
    for (const item of items) this.put(item);
  }

  touchAll(): void {
    for (const key of this.graph.keys()) this.touched.add(key);
    this.onTouched();
  }

  takeTouched(): Set<Key> {
    for (const event of this.earlyEvents.byUid.values()) {
      if (this.graph.memberAbout(event) && this.earlyEvents.byUid.delete(event.uid)) this.put(event);
    }
    const keys = this.touched;
    this.touched = new Set();
    return keys;
  }

  private drop(uid: string): void {
    const old = this.graph.get(uid);
    if (!old) return;
    this.touch(old);
    this.graph.remove(uid);
    // What it owned may belong to another row now.
    for (const child of this.graph.childrenOf(uid)) this.touch(child);
  }

  private touch(object: Trimmed): void {
    for (const key of this.graph.keysTouchedBy(object)) this.touched.add(key);
    this.onTouched();
  }
}
