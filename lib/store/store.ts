// Holds the objects that bear on a training job, drops all others, and notes which rows a change touches.
import type { RawObject } from '@/lib/cluster/list';
import { claimOf, kindOf, trimRules } from '@/lib/jobs/catalog';
import { fields, list, text } from '@/lib/jobs/objects/loose';
import { EVENTS, PODS } from '@/lib/jobs/objects/resources';
import { trim, uidOf, type TrimRules } from '@/lib/jobs/objects/trim';
import type { ClusterEvent, ResourceType, Trimmed } from '@/lib/jobs/objects/types';
import { Graph, resourceOfOwner, type IsListed, type Key } from './graph';

/** An Event can arrive before the object that it is about. This many wait for theirs. */
const MAX_EARLY_EVENTS = 1000;

export interface Selection {
  accelerators: readonly string[];
  /** Gives a row to every job, also to a batch Job with no sign of training. */
  showsEveryJob: boolean;
}

/** A job that is not training. Its uid alone is kept, so that its pods can be dropped. */
interface Bystander {
  is: 'bystander';
  uid: string;
  resource: string;
  namespace: string;
}

export type Item = Trimmed | Bystander;

export class Store {
  readonly graph: Graph;
  /** A job whose pods were dropped has become one to show. */
  onPodsNeeded = (): void => {};
  onTouched = (): void => {};

  private readonly rules: TrimRules;
  private readonly bystanders = new Map<string, Bystander>();
  private readonly earlyEvents = new Map<string, ClusterEvent>();
  private touched = new Set<Key>();

  constructor(
    isListed: IsListed,
    private readonly selection: Selection,
  ) {
    this.graph = new Graph(isListed, selection.showsEveryJob);
    this.rules = trimRules(selection.accelerators);
  }

  /** Trims an object, or returns undefined for one that no job needs. */
  admit(raw: RawObject, type: ResourceType, apiVersion: string): Item | undefined {
    const controller = list(fields(raw.metadata).ownerReferences).find((owner) => owner.controller === true);
    const ownerResource =
      controller && resourceOfOwner({ apiVersion: text(controller.apiVersion) ?? '', kind: text(controller.kind) ?? '' });
    const isForeign = controller && (!ownerResource || this.bystanders.has(text(controller.uid) ?? ''));
    if (type.resource === PODS.resource && isForeign) return undefined;

    const item = trim(raw, type, apiVersion, this.rules);
    if (item.is === 'event' || kindOf(ownerResource ?? '') || claimOf(item)) return item;
    const kind = kindOf(item.resource);
    if (!kind || item.is === 'pod') return undefined;
    const isShown = this.selection.showsEveryJob || (kind.isTraining?.(item) ?? true);
    return isShown ? item : { is: 'bystander', uid: item.uid, resource: item.resource, namespace: item.namespace };
  }

  /** For a list of Events, which is read once all that they can be about is here. */
  admitIfAboutKnown(raw: RawObject): Item | undefined {
    return this.graph.get(text(fields(raw.involvedObject).uid) ?? '') && this.admit(raw, EVENTS, 'v1');
  }

  put(item: Item): void {
    if (item.is === 'bystander') {
      this.bystanders.set(item.uid, item);
      for (const { uid } of [...this.graph.childrenOf(item.uid), item]) this.drop(uid);
      return;
    }
    if (item.is === 'event' && !this.graph.get(item.about.uid) && !this.graph.get(item.uid)) {
      this.earlyEvents.set(item.uid, item);
      if (this.earlyEvents.size > MAX_EARLY_EVENTS) this.earlyEvents.delete(this.earlyEvents.keys().next().value ?? '');
      return;
    }
    if (this.bystanders.delete(item.uid)) this.onPodsNeeded();
    const old = this.graph.get(item.uid);
    // After a CRD's upgrade, the same stored object comes in another version.
    const isSameShape = item.is === 'event' || (old?.is !== 'event' && old?.apiVersion === item.apiVersion);
    if (isSameShape && old?.resourceVersion !== undefined && old.resourceVersion === item.resourceVersion) return;
    if (old) this.touch(old);
    this.graph.put(item);
    this.touch(item);
  }

  remove(raw: RawObject, type: ResourceType): void {
    const uid = uidOf(raw, type);
    this.bystanders.delete(uid);
    this.earlyEvents.delete(uid);
    this.drop(uid);
  }

  /** Makes `items` all that there is of a resource, in one namespace or in all. */
  replace(resource: string, namespace: string | undefined, items: Item[]): void {
    const listed = new Set(items.map(({ uid }) => uid));
    const isGone = (item: Item): boolean =>
      item.resource === resource && (namespace ?? item.namespace) === item.namespace && !listed.has(item.uid);
    for (const held of [this.bystanders, this.earlyEvents])
      for (const item of held.values()) if (isGone(item)) held.delete(item.uid);
    for (const item of this.graph.all()) if (isGone(item)) this.drop(item.uid);
    for (const item of items) this.put(item);
  }

  touchAll(): void {
    for (const key of this.graph.keys()) this.touched.add(key);
    this.onTouched();
  }

  takeTouched(): Set<Key> {
    for (const event of this.earlyEvents.values()) {
      if (this.graph.get(event.about.uid) && this.earlyEvents.delete(event.uid)) this.put(event);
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
