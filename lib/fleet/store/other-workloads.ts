// The rows of workloads that are no job kind. Each is made of the pods that have one top owner.
import type { Catalog } from '@/lib/model/catalog';
import { isOfType, QUEUE_TYPES, WORKLOADS } from '@/lib/model/objects/resources';
import type { ClusterEvent, KubeObject, Member, Owner, Pod, Trimmed } from '@/lib/model/objects/types';
import { isTerminating } from '@/lib/model/pods';
import { earliest } from '@/lib/model/time';
import { GENERATED_SUFFIX, LABELS as RAY, RAY_CLUSTERS } from '@/lib/model/kinds/ray/job';
import { mayBeOtherResource, typeOfTop } from '@/lib/model/workloads/kind';
import { outlineOf, type Birth } from '@/lib/model/workloads/outline';
import { BARE_POD, isPod, POD_GROUP_NAME, RECORDED_TOP, topAt, topOf, type Top } from '@/lib/model/workloads/top';
import { MultiMap } from '@/lib/util/multi-map';

const MAX_DEPTH = 4;
/** Anything can be written into an owner reference, and a row's name goes into ids and addresses. */
const NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/i;

interface Objects {
  get(uid: string): Trimmed | undefined;
  childrenOf(uid: string): Member[];
}

const isQueueEntry = ({ resource }: Member): boolean => QUEUE_TYPES.some((type) => type.resource === resource);
const keyAt = (namespace: string, top: Omit<Top, 'uid'>): string => `${namespace}/${typeOfTop(top).resource}/${top.name}`;
const groupKeyOf = ({ namespace, labels }: Pod): string[] =>
  labels[POD_GROUP_NAME] ? [`${namespace}/${labels[POD_GROUP_NAME]}`] : [];

export class OtherWorkloads {
  private readonly pods = new MultiMap<Pod>();
  /** By the pod's uid. */
  private readonly places = new Map<string, { key: string; pod: Pod }>();
  /** Both are by `NAMESPACE/NAME` of the Kueue Workload, which a pod group names and which has no controller. */
  private readonly groupPods = new MultiMap<Pod>();
  private readonly groupEntries = new MultiMap<KubeObject>();
  /** Of those that have a row, which then lasts until their last pod has gone. */
  private readonly births = new Map<string, Birth>();
  private readonly keysByUid = new Map<string, string>();

  constructor(
    private readonly objects: Objects,
    private readonly catalog: Catalog,
  ) {}

  /** Also through the owners that are here: a RayCluster, and a pod that starts others. */
  topOf(pod: Pod, depth = 0): Top {
    const top = topOf(pod);
    const above = pod.owner && top.uid === pod.owner.uid && depth < MAX_DEPTH ? this.memberAt(pod.owner, pod) : undefined;
    if (!above || pod.labels[RECORDED_TOP]) return top;
    if (above.is === 'object') return above.owner ? topAt(above.owner) : top;
    // A job's pod may start pods that are not the job's.
    const higher = this.topOf(above, depth + 1);
    return this.catalog.claimOf(above) || this.catalog.kindOf(typeOfTop(higher).resource) ? top : higher;
  }

  /** Undefined for a pod that cannot be in such a row, whatever it asks for. */
  keyFor(pod: Pod): string | undefined {
    const { catalog } = this;
    const { owner, namespace } = pod;
    const isOfJob = owner ? catalog.kindOf(catalog.resourceOfOwner(owner) ?? '') : catalog.claimOf(pod);
    if (isOfJob || catalog.wrapperOf(pod) || this.mayBeOfRayJob(pod)) return undefined;
    const top = this.shownTopOf(pod);
    return top.isService || catalog.kindOf(typeOfTop(top).resource) ? undefined : keyAt(namespace, top);
  }

  put(member: Member): void {
    if (member.is === 'pod') this.place(member.uid, member);
    else if (member.resource === WORKLOADS.resource) this.groupEntries.add(`${member.namespace}/${member.name}`, member);
    this.placeBelow(member);
  }

  /** A pod that is only being replaced by its next version keeps its place, and so its workload's birth. */
  remove(member: Member, isGone: boolean): void {
    if (member.is === 'object') this.groupEntries.delete(`${member.namespace}/${member.name}`, member);
    if (!isGone) return;
    this.place(member.uid, undefined);
    this.placeBelow(member);
  }

  get hasRows(): boolean {
    for (const { pod } of this.places.values()) if (pod.gpus > 0) return true;
    return this.births.size > 0;
  }

  keys(): IterableIterator<string> {
    return this.pods.keys();
  }

  podsAt(key: string): ReadonlySet<Pod> {
    return this.pods.get(key);
  }

  has(uid: string): boolean {
    return this.keysByUid.has(uid);
  }

  /** The rows that a pod, or a Workload or PodGroup, is in. */
  keysOf(member: Member): string[] {
    if (member.is === 'pod') return this.keysOfAll([member]);
    if (!isQueueEntry(member)) return [];
    const owned = member.owner ? [member.owner, ...this.objects.childrenOf(member.owner.uid)] : [];
    return this.keysOfAll([...owned, ...this.groupPods.get(`${member.namespace}/${member.name}`)]);
  }

  /** The rows of the pods that it owns. Ask both before and after it changes. */
  keysBelow(member: Member): string[] {
    return this.keysOfAll(this.podsBelow(member));
  }

  /** The row of the workload that an Event is about, which is not itself here. */
  keyAbout(namespace: string, about: Owner): string | undefined {
    return isPod(about) ? undefined : keyAt(namespace, about);
  }

  /** As `keyAbout`, if there is such a row. */
  keysAbout({ namespace, about }: ClusterEvent): string[] {
    const key = this.keyAbout(namespace, about);
    return key && this.pods.get(key).size > 0 ? [key] : [];
  }

  queueEntriesOf(pods: readonly Pod[]): KubeObject[] {
    const owners = new Set(pods.flatMap(({ uid, owner }) => (owner ? [uid, owner.uid] : uid)));
    const found = [
      ...[...owners].flatMap((uid) => this.objects.childrenOf(uid)),
      ...[...new Set(pods.flatMap(groupKeyOf))].flatMap((key) => [...this.groupEntries.get(key)]),
    ];
    const entries = found.filter((one) => one.is === 'object').filter(isQueueEntry);
    return [...new Set(entries)].filter(({ namespace }) => namespace === pods[0]?.namespace);
  }

  /** Undefined until one of its pods is known to ask for an accelerator. `pods` have their claims counted in. */
  outlineAt(key: string, pods: readonly Pod[], asks: (pod: Pod) => boolean): KubeObject | undefined {
    const known = this.births.get(key);
    if (!known && !pods.some((pod) => asks(pod) || pod.labels[RECORDED_TOP])) return undefined;
    const byAge = pods.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
    const tops = byAge.map((pod) => this.shownTopOf(pod));
    const top = tops.findLast(({ uid }) => uid) ?? tops[0];
    const [oldest] = byAge;
    if (!top || !oldest) return undefined;
    const uid = top.uid || known?.uid || `with-${oldest.uid}`;
    const first = byAge.find((_, place) => (tops[place]?.uid ?? uid) === uid);
    const birth = { uid, createdAt: earliest([known?.uid === uid ? known.createdAt : undefined, first?.createdAt]) };
    this.forget(key);
    this.births.set(key, birth);
    this.keysByUid.set(uid, key);
    return outlineOf(top, oldest.namespace, birth, pods);
  }

  private shownTopOf(pod: Pod): Top {
    const top = this.topOf(pod);
    const isFit = top.isService || (NAME.test(top.name) && mayBeOtherResource(typeOfTop(top).resource));
    return isFit ? top : { ...BARE_POD, name: pod.name, uid: pod.uid };
  }

  /** Its pods do not name a RayJob. Without their RayCluster, only its name tells. */
  private mayBeOfRayJob(pod: Pod): boolean {
    const { owner, labels } = pod;
    if (!owner || !isOfType(owner, RAY_CLUSTERS) || labels[RECORDED_TOP]) return false;
    const cluster = this.memberAt(owner, pod);
    return cluster ? cluster.labels[RAY.originKind] !== undefined : GENERATED_SUFFIX.test(owner.name) || isTerminating(pod);
  }

  private memberAt({ uid }: Owner, { namespace }: Pod): Member | undefined {
    const found = this.objects.get(uid);
    return (found?.is === 'pod' || found?.is === 'object') && found.namespace === namespace ? found : undefined;
  }

  private keysOfAll(members: readonly { uid: string }[]): string[] {
    return [...new Set(members.flatMap(({ uid }) => this.places.get(uid)?.key ?? []))];
  }

  /** Those whose top is found through it. */
  private podsBelow(member: Member, depth = 0): Pod[] {
    if (depth >= MAX_DEPTH || (member.is === 'object' && member.resource !== RAY_CLUSTERS.resource)) return [];
    return this.objects
      .childrenOf(member.uid)
      .flatMap((one) => (one.is === 'pod' ? [one, ...this.podsBelow(one, depth + 1)] : []));
  }

  private placeBelow(member: Member): void {
    for (const pod of this.podsBelow(member)) this.place(pod.uid, pod);
  }

  private place(uid: string, pod: Pod | undefined): void {
    const old = this.places.get(uid);
    const key = pod && this.keyFor(pod);
    if (old) this.index(old.key, old.pod, 'delete');
    if (key) this.index(key, pod, 'add');
    if (old && this.pods.get(old.key).size === 0) this.forget(old.key);
  }

  private index(key: string, pod: Pod, change: 'add' | 'delete'): void {
    this.pods[change](key, pod);
    for (const group of groupKeyOf(pod)) this.groupPods[change](group, pod);
    if (change === 'add') this.places.set(pod.uid, { key, pod });
    else this.places.delete(pod.uid);
  }

  private forget(key: string): void {
    this.keysByUid.delete(this.births.get(key)?.uid ?? '');
    this.births.delete(key);
  }
}
