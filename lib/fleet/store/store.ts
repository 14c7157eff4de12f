// Holds what was admitted of a source's objects, as they come, change and go.
import type { RawObject } from '@/lib/sources/cluster/list';
import type { Identified } from '@/lib/model/capacity/entries';
import type { Catalog } from '@/lib/model/catalog';
import { fields, text, textOrEmpty } from '@/lib/model/objects/loose';
import { EVENTS } from '@/lib/model/objects/resources';
import { reference, uidOf, type TrimRules } from '@/lib/model/objects/trim';
import type { KubeObject, Pod, ResourceType, Trimmed } from '@/lib/model/objects/types';
import type { Naming } from '@/lib/model/objects/ownership';
import { mayHoldAccelerators } from '@/lib/model/pods';
import { RECORDED_TOP } from '@/lib/model/workloads/top';
import { sharing } from '@/lib/util/sharing';
import { Admission, type Bystander, type Item } from './admission';
import { EarlyEvents } from './early-events';
import { EarlyPods } from './early-pods';
import { Graph, type IsListed } from './graph';
import { Ledger } from './ledger';
import { Subjects, type Changes } from './subjects';

export interface Selection {
  accelerators: readonly string[];
  /** Gives a row to every job, also to a batch Job with no sign of training. */
  showsEveryJob: boolean;
  naming?: Naming;
  /** Labels by which a deployment tool marks its own objects. A copy leaves them out. */
  trackingLabels?: readonly string[];
}

export class Store {
  readonly graph: Graph;
  readonly subjects: Subjects;
  readonly ledger = new Ledger();
  readonly rules: TrimRules;
  readonly earlyEvents = new EarlyEvents();
  /** A job whose pods were dropped has become one to show. */
  onPodsNeeded = (): void => {};
  onTouched = (): void => {};
  /** A watch has reported a deletion. The object is still here. */
  onDeleted: (uid: string) => void = () => {};
  /** This is about to be removed, or marked as being deleted. */
  beforeDeletion: (object: KubeObject) => void = () => {};
  /** Runs a task in a moment. Without it, a workload's row goes at once with its last pod. */
  soon?: (task: () => void) => void;

  private readonly admission: Admission;
  private readonly bystanders = new Map<string, Bystander>();
  private readonly earlyPods = new EarlyPods();
  /** By key: the uid of a workload's last pod, which is gone. Its controller may be replacing it. */
  private readonly lingering = new Map<string, string>();
  /** An early Event may be about it. */
  private hasNewObject = false;

  constructor(
    isListed: IsListed,
    selection: Selection,
    readonly catalog: Catalog,
  ) {
    this.graph = new Graph(isListed, selection.showsEveryJob, catalog, (uid) => this.bystanders.has(uid));
    this.subjects = new Subjects(this.graph, catalog);
    this.rules = catalog.trimRules(selection.accelerators, selection.naming);
    this.admission = new Admission(this.graph, catalog, this.rules, selection.showsEveryJob);
  }

  admit(raw: RawObject, type: ResourceType, apiVersion: string): Item | undefined {
    return this.admission.admit(raw, type, apiVersion);
  }

  /** For a list of Events, which is read once all that they can be about is here. */
  admitIfAboutKnown(raw: RawObject): Item | undefined {
    const namespace = text(fields(raw.metadata).namespace) ?? 'default';
    const [type, reason, message] = [textOrEmpty(raw.type), textOrEmpty(raw.reason), textOrEmpty(raw.message)];
    const about = reference(fields(raw.involvedObject));
    return this.graph.memberAbout({ about, namespace, type, reason, message }) && this.admit(raw, EVENTS, 'v1');
  }

  has(uid: string): boolean {
    return this.graph.get(uid) !== undefined || this.bystanders.has(uid) || this.graph.others.has(uid);
  }

  put(item: Item): void {
    if (item.is === 'entered') this.ledger.put(item.entry);
    else this.ledger.remove(item.uid);
    const forJobs = item.is === 'entered' ? item.forJobs : item;
    if (forJobs?.is === 'pod' && forJobs.profile) this.putPodOfOther(forJobs);
    else if (forJobs) this.putForJobs(forJobs);
    else this.drop(item.uid);
  }

  private putPodOfOther(pod: Pod): void {
    const { others } = this.graph;
    const key = others.keyFor(pod);
    if (key === undefined) return this.putForJobs(pod);
    const isFirst = others.podsAt(key).size === 0;
    const isKeptAnyway = mayHoldAccelerators(pod) || pod.labels[RECORDED_TOP] || this.catalog.claimOf(pod);
    if (isFirst && !isKeptAnyway) {
      this.drop(pod.uid);
      return this.earlyPods.add(key, pod);
    }
    for (const one of [...(isFirst ? this.earlyPods.take(key) : []), pod]) this.putForJobs(one);
    this.endLingering(key);
  }

  private endLingering(key: string): void {
    this.drop(this.lingering.get(key) ?? '');
    this.lingering.delete(key);
  }

  /** Returns whether the pod stays for a moment, as the last of its row. */
  private lingers(pod: Pod): boolean {
    const [key] = this.graph.others.keysOf(pod);
    if (key === undefined || this.graph.others.podsAt(key).size > 1) return false;
    const job = this.subjects.at(key)[0]?.job;
    if (job) this.beforeDeletion(job);
    if (!job || job.uid === pod.uid || !this.soon) return false;
    this.lingering.set(key, pod.uid);
    this.soon(() => this.lingering.get(key) === pod.uid && this.endLingering(key));
    return true;
  }

  private putForJobs(item: Trimmed | Bystander): void {
    if (item.is === 'bystander') {
      const parts = this.graph.childrenOf(item.uid).filter(({ resource }) => this.catalog.isPartOf(item.resource, resource));
      for (const { uid } of [...parts, item]) this.drop(uid);
      this.bystanders.set(item.uid, item);
      for (const part of parts) if (part.is === 'pod' && mayHoldAccelerators(part)) this.putForJobs(part);
      return;
    }
    if (item.is === 'event' && !this.graph.memberAbout(item) && !this.graph.get(item.uid)) {
      const canBeOurs = this.catalog.watchedTypes.some(({ kind }) => kind === item.about.kind);
      if (canBeOurs) this.earlyEvents.add(item);
      return;
    }
    if (this.bystanders.delete(item.uid)) this.onPodsNeeded();
    const old = this.graph.get(item.uid);
    const { resourceVersion } = item;
    // Most writes, such as a Node's heartbeat, change nothing that is kept.
    if (old && sharing(old, Object.assign(item, { resourceVersion: old.resourceVersion })) === old) {
      if (old.resourceVersion === resourceVersion) return;
      if (old.is === 'pod' || old.is === 'object') this.subjects.noteRewritten(old);
      old.resourceVersion = resourceVersion;
    } else {
      if (old?.is === 'object' && item.is === 'object' && item.deletionAt !== old.deletionAt) this.beforeDeletion(old);
      this.subjects.put(Object.assign(item, { resourceVersion }), old);
      this.hasNewObject ||= item.is === 'object' || (item.is === 'pod' && !old);
    }
    this.onTouched();
  }

  remove(raw: RawObject, type: ResourceType): void {
    const uid = uidOf(raw, type);
    const old = this.graph.get(uid);
    if (old?.is === 'object') this.beforeDeletion(old);
    const stays = old?.is === 'pod' && this.lingers(old);
    if (old) this.onDeleted(uid);
    if (this.bystanders.delete(uid)) for (const left of this.graph.childrenOf(uid)) this.subjects.put(left, undefined);
    this.earlyEvents.byUid.delete(uid);
    this.earlyPods.byUid.delete(uid);
    this.ledger.remove(uid);
    if (!stays) this.drop(uid);
  }

  /** Makes `items` all that there is of a resource, in one namespace or in all. */
  replace(resource: string, namespace: string | undefined, items: Item[]): void {
    const listed = new Set(items.map(({ uid }) => uid));
    const isGone = (item: Omit<Identified, 'name'>): boolean =>
      item.resource === resource && (namespace ?? item.namespace) === item.namespace && !listed.has(item.uid);
    for (const held of [this.bystanders, this.earlyEvents.byUid, this.earlyPods.byUid])
      for (const item of held.values()) if (isGone(item)) held.delete(item.uid);
    this.ledger.removeWhere(isGone);
    for (const item of this.graph.all()) if (isGone(item)) this.drop(item.uid);
    for (const item of items) this.put(item);
  }

  touchAll(): void {
    this.subjects.touchAll();
    this.onTouched();
  }

  takeChanges(): Changes {
    for (const event of this.hasNewObject ? this.earlyEvents.byUid.values() : []) {
      if (this.graph.memberAbout(event) && this.earlyEvents.byUid.delete(event.uid)) this.put(event);
    }
    this.hasNewObject = false;
    return this.subjects.takeChanges();
  }

  private drop(uid: string): void {
    const old = this.graph.get(uid);
    if (!old) return;
    this.subjects.remove(old);
    this.onTouched();
  }
}
