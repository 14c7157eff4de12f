// Trimmed objects, indexed so that a job's family is found in time proportional to its size.
import type { Catalog } from '@/lib/model/catalog';
import type { Claim, Family, JobKind, Members } from '@/lib/model/job';
import { PODS, QUEUE_TYPES, VOLCANO_QUEUES } from '@/lib/model/objects/resources';
import type { ClusterEvent, KubeObject, Member, Pod, Trimmed, VolcanoQueue } from '@/lib/model/objects/types';
import { hasNotEnded } from '@/lib/model/pods';
import { podGroupIn } from '@/lib/model/queues/volcano-queue';
import type { Subject } from '@/lib/model/subject';
import { eventsOfTop } from '@/lib/model/workloads/outline';
import { kindOfTop } from '@/lib/model/workloads/kind';
import { byName } from '@/lib/util/words';
import { GonePodEvents, type EventFacts } from './gone-pod-events';
import { Hardware } from './hardware';
import { OtherWorkloads } from './other-workloads';
import { MultiMap } from '@/lib/util/multi-map';

/** `NAMESPACE/RESOURCE/NAME`. It stands for up to two rows: the job of that name, and the orphans of an earlier one. */
export type Key = string;

export type IsListed = (resource: string, namespace: string) => boolean;

/** The top of a pod's owner chain, as far as it is known. */
export interface Holder {
  kind: string;
  namespace: string;
  name: string;
}

type Placement = { adopter: KubeObject } | { orphanOf: Key } | { ownRow: Key } | { unseenOwner: string } | undefined;

type Gathered = Members & Pick<Subject, 'unhealthyNodes'>;

const MAX_DEPTH = 8;

const byTime = (a: ClusterEvent, b: ClusterEvent): number => (a.lastAt ?? 0) - (b.lastAt ?? 0) || (a.name < b.name ? -1 : 1);

export const keyOf = (namespace: string, { resource, name }: Claim): Key => `${namespace}/${resource}/${name}`;

export class Graph {
  private readonly byUid = new Map<string, Trimmed>();
  private readonly byOwner = new MultiMap<Member>();
  private readonly byClaim = new MultiMap<Member>();
  /** By uid, and those about a job also by its key. */
  private readonly eventsAbout = new MultiMap<ClusterEvent>();
  /** Jobs, under their own keys and their aliases. */
  private readonly jobs = new MultiMap<KubeObject>();
  private readonly gonePodEvents: GonePodEvents;
  /** By name. Subjects hold it, so a change replaces it. */
  private queues: ReadonlyMap<string, VolcanoQueue> = new Map();
  readonly hardware = new Hardware();
  readonly others: OtherWorkloads;

  constructor(
    private readonly isListed: IsListed,
    private readonly showsEveryJob: boolean,
    private readonly catalog: Catalog,
    /** A job that is there, and is not kept. */
    readonly isBystander: (uid: string) => boolean,
  ) {
    this.gonePodEvents = new GonePodEvents(catalog, (uid) => this.byUid.has(uid));
    this.others = new OtherWorkloads(this, catalog);
  }

  get(uid: string): Trimmed | undefined {
    return this.byUid.get(uid);
  }

  all(): IterableIterator<Trimmed> {
    return this.byUid.values();
  }

  childrenOf(uid: string): Member[] {
    return [...this.byOwner.get(uid)];
  }

  /**
   * The member whose row an Event belongs in. One about a child that is gone belongs to the job that goes by the child's name, and one
   * about a pod that is gone to the job that names its pods so.
   */
  memberAbout(event: EventFacts): Member | undefined {
    const about = this.byUid.get(event.about.uid);
    if (about) return about.is === 'object' || (about.is === 'pod' && this.mayHaveRow(about)) ? about : undefined;
    const key = this.keyAbout(event);
    const [podOfOther] = this.others.podsAt(key ?? '');
    return podOfOther ?? this.jobOfGone(event);
  }

  private jobOfGone(event: EventFacts): KubeObject | undefined {
    const key = this.jobKeyAbout(event);
    return key ? this.jobAt(key, (job) => keyOf(job.namespace, job) !== key) : this.jobNaming(event);
  }

  /** It has one, or gets one when its job comes. */
  mayHaveRow(pod: Pod): boolean {
    const owner = pod.owner && this.catalog.resourceOfOwner(pod.owner);
    if (this.others.keysOf(pod).length > 0) return true;
    return Boolean((owner && this.catalog.kindOf(owner)) ?? this.catalog.claimOf(pod) ?? this.catalog.wrapperOf(pod));
  }

  /** None where the jobs of two rows give a pod that name. */
  private jobNaming(event: EventFacts): KubeObject | undefined {
    const jobs = this.gonePodEvents.jobsNaming(event);
    return new Set(jobs.flatMap((job) => this.homeKeyOf(job))).size === 1
      ? jobs.find((job) => this.homeKeyOf(job).length > 0)
      : undefined;
  }

  put(object: Trimmed): void {
    this.remove(object.uid, false);
    this.byUid.set(object.uid, object);
    this.index(object, 'add');
    if (object.is === 'pod' || object.is === 'object') this.others.put(object);
  }

  remove(uid: string, isGone = true): void {
    const old = this.byUid.get(uid);
    if (!old) return;
    this.byUid.delete(uid);
    this.index(old, 'delete');
    if (old.is === 'pod' || old.is === 'object') this.others.remove(old, isGone);
  }

  private index(object: Trimmed, change: 'add' | 'delete'): void {
    if (object.is === 'event' || object.is === 'object') this.gonePodEvents.index(object, change);
    if (object.is === 'event') {
      this.eventsAbout[change](object.about.uid, object);
      const key = this.keyAbout(object);
      if (key) this.eventsAbout[change](key, object);
      return;
    }
    if (object.is === 'queue') {
      const others = [...this.queues].filter(([, queue]) => queue !== object);
      this.queues = new Map(change === 'add' ? [...others, [object.name, object]] : others);
      return;
    }
    if (object.is !== 'object') this.hardware.index(object, change);
    if (object.is === 'node' || object.is === 'claim') return;
    if (object.owner) this.byOwner[change](object.owner.uid, object);
    for (const claim of [this.catalog.claimOf(object), this.catalog.wrapperOf(object)])
      if (claim) this.byClaim[change](keyOf(object.namespace, claim), object);
    if (object.is === 'object') for (const key of this.namesOf(object)) this.jobs[change](key, object);
  }

  private keyAbout(event: Pick<ClusterEvent, 'about' | 'namespace'>): Key | undefined {
    return this.jobKeyAbout(event) ?? this.others.keyAbout(event.namespace, event.about);
  }

  private jobKeyAbout({ about, namespace }: Pick<ClusterEvent, 'about' | 'namespace'>): Key | undefined {
    const resource = about.kind === PODS.kind ? undefined : this.catalog.resourceOfOwner(about);
    return resource && this.catalog.kindOf(resource) && keyOf(namespace, { resource, name: about.name });
  }

  private eventsOf(member: Member): ClusterEvent[] {
    const about = this.eventsAbout.get(member.uid);
    const own = about.size > 0 ? [...about].filter(({ namespace }) => namespace === member.namespace) : [];
    if (member.is === 'pod') return own;
    const ofGoneChildren = [...new Set(this.namesOf(member).flatMap((key) => [...this.eventsAbout.get(key)]))].filter(
      (event) =>
        event.about.uid !== member.uid && this.memberAbout(event) === member && (event.lastAt ?? 0) >= (member.createdAt ?? 0),
    );
    return [...own, ...ofGoneChildren];
  }

  private namesOf(object: KubeObject): Key[] {
    const kind = this.catalog.kindOf(object.resource);
    return kind ? [object, ...(kind.aliases?.(object) ?? [])].map((claim) => keyOf(object.namespace, claim)) : [];
  }

  /** The job of that very name before one that only goes by it; of two with one name, as in merged dumps, the newer. */
  private jobAt(key: Key, isEligible: (job: KubeObject) => boolean = () => true): KubeObject | undefined {
    const isAlias = (job: KubeObject): number => Number(keyOf(job.namespace, job) !== key);
    return [...this.jobs.get(key)]
      .filter(isEligible)
      .sort((a, b) => isAlias(a) - isAlias(b) || (b.createdAt ?? 0) - (a.createdAt ?? 0) || (a.uid < b.uid ? -1 : 1))[0];
  }

  /** Only an owner whose row the member is part of. No kind is its own child, so these links form no cycle. */
  private ownerOf({ owner, namespace, resource }: Member): KubeObject | undefined {
    const found = owner && this.byUid.get(owner.uid);
    const isHere = found?.is === 'object' && found.namespace === namespace;
    return isHere && this.catalog.isPartOf(found.resource, resource) ? found : undefined;
  }

  /** Where an object belongs whose owner, if it has one, is not here. */
  private place(top: Member): Placement {
    const placement = this.placeByClaim(top);
    if (placement && ('adopter' in placement || 'ownRow' in placement)) return placement;
    // A wrapper's row has every pod with its label, also when the job between them is gone or of a kind that is not watched.
    const claim = this.catalog.wrapperOf(top);
    const wrapper = claim && this.jobAt(keyOf(top.namespace, claim));
    return wrapper && (top.createdAt ?? Infinity) >= (wrapper.createdAt ?? 0) ? { adopter: wrapper } : placement;
  }

  private placeByClaim(top: Member): Placement {
    const { namespace, owner } = top;
    const claim = this.catalog.claimOf(top);
    if (!claim) {
      const kind = top.is === 'object' ? this.catalog.kindOf(top.resource) : undefined;
      return top.is === 'object' && kind && (this.showsEveryJob || (kind.isTraining?.(top) ?? true))
        ? { ownRow: keyOf(namespace, top) }
        : undefined;
    }
    const key = keyOf(namespace, claim);
    const orphan = this.catalog.kindOf(claim.resource) && { orphanOf: key };
    const job = this.jobAt(key, (candidate) => this.catalog.kindOf(candidate.resource)?.adopts?.(candidate, top) ?? true);
    // Where the labels name only a child, the job that names that child is all that is left to show the pod.
    if (!owner) return orphan ?? (job && { adopter: job });
    const ownerResource = this.catalog.resourceOfOwner(owner);
    if (!ownerResource || this.isBystander(owner.uid)) return undefined;
    // The link between a job and its pod is gone or unseen. The labels bridge it, unless the pod is older than the job.
    if (job && this.catalog.hasChildType(job.resource, ownerResource) && (top.createdAt ?? Infinity) >= (job.createdAt ?? 0))
      return { adopter: job };
    // Labels get copied. An owner that is neither the job that they name nor a child of such a job is another's.
    const isClaimed = ownerResource === claim.resource && owner.name === claim.name;
    if (!isClaimed && !this.catalog.hasChildType(claim.resource, ownerResource)) return undefined;
    const isGone = this.isListed(ownerResource, namespace) || this.isListed(claim.resource, namespace);
    return isGone ? orphan : orphan && { unseenOwner: claim.resource };
  }

  private homeOf(member: Member, depth = 0): Placement {
    if (depth > MAX_DEPTH) return undefined;
    const owner = this.ownerOf(member);
    const placement = owner ? { adopter: owner } : this.place(member);
    return placement && 'adopter' in placement ? this.homeOf(placement.adopter, depth + 1) : placement;
  }

  homeKeyOf(member: Member): Key[] {
    const home = this.homeOf(member);
    if (home && 'ownRow' in home) return [home.ownRow];
    if (!home) return this.others.keysOf(member);
    return 'orphanOf' in home ? [home.orphanOf] : [];
  }

  /** For a pod that is in no row. `homeKeyOf` gives the row of any other. */
  holderOf(pod: Pod): Holder {
    const { kind, name } = this.others.topOf(pod);
    return { kind, namespace: pod.namespace, name };
  }

  /** The keys whose rows may change when this object does, other than through a node. Ask both before and after the change. */
  keysTouchedBy(object: Trimmed): Key[] {
    if (object.is === 'event') {
      const about = this.memberAbout(object);
      return about ? [...this.homeKeyOf(about), ...this.others.keysAbout(object)] : [];
    }
    if (object.is === 'node') return [];
    // What is kept of a Queue changes seldom, and bears on the jobs of its relatives too.
    if (object.is === 'queue') return this.keys();
    if (object.is === 'pod') return [...this.homeKeyOf(object), ...this.others.keysBelow(object)];
    if (object.is === 'claim') return [...this.hardware.podsUsing(object)].flatMap((pod) => this.homeKeyOf(pod));
    const labelled = this.catalog.kindOf(object.resource)?.wrapperLabel
      ? this.topsClaimedBy(keyOf(object.namespace, object))
      : [];
    const below = [...this.childrenOf(object.uid), ...labelled].flatMap((child) => {
      const claim = this.catalog.claimOf(child) ?? (this.catalog.kindOf(child.resource) && child);
      return claim ? [keyOf(child.namespace, claim)] : [];
    });
    const mayAdopt = this.catalog.kindOf(object.resource)?.aliases && this.namesOf(object);
    const ofOthers = (mayAdopt ?? []).flatMap((key) => this.topsClaimedBy(key)).flatMap((top) => this.others.keysOf(top));
    return [...this.homeKeyOf(object), ...this.namesOf(object), ...below, ...ofOthers, ...this.others.keysBelow(object)];
  }

  keys(): Key[] {
    return [...new Set([...this.jobs.keys(), ...this.byClaim.keys(), ...this.others.keys()])];
  }

  /** What points to a job of a kind that was not listed, and so has no row. */
  unplaced(): { member: Member; jobResource: string }[] {
    return [...this.byClaim.keys()]
      .flatMap((key) => this.topsClaimedBy(key))
      .flatMap((member) => {
        const home = this.place(member);
        return home && 'unseenOwner' in home ? [{ member, jobResource: home.unseenOwner }] : [];
      });
  }

  private topsClaimedBy(key: Key): Member[] {
    return [...this.byClaim.get(key)].filter((member) => !this.ownerOf(member));
  }

  private gather(tops: Member[], job?: KubeObject): Gathered {
    const found = new Set<Member>(tops);
    for (const member of found) {
      if (member.is === 'pod') continue;
      for (const child of this.byOwner.get(member.uid)) if (this.ownerOf(child) === member) found.add(child);
      for (const top of this.namesOf(member).flatMap((key) => this.topsClaimedBy(key))) {
        const placement = this.place(top);
        if (placement && 'adopter' in placement && placement.adopter === member) found.add(top);
      }
    }
    const members = [...found].sort((a, b) => byName(a, b) || (a.uid < b.uid ? -1 : 1));
    const objects = members.filter((member) => member.is === 'object');
    const isOfGonePod = (event: ClusterEvent): boolean => {
      const namer = this.jobNaming(event);
      return namer !== undefined && found.has(namer);
    };
    const events = [
      ...members.flatMap((member) => this.eventsOf(member)),
      ...(job ? this.gonePodEvents.of(objects, job.createdAt ?? 0, isOfGonePod) : []),
    ];
    const pods = members.filter((member) => member.is === 'pod').map((pod) => this.hardware.withClaims(pod));
    return {
      children: objects.filter((object) => object !== job),
      pods,
      unhealthyNodes: this.hardware.unhealthyNodesUnder(pods),
      events: events.sort(byTime),
    };
  }

  subjectsAt(key: Key): Subject[] {
    const [namespace = '', resource = '', ...rest] = key.split('/');
    const kind = this.catalog.kindOf(resource);
    if (!kind) return this.otherAt(key);
    const name = rest.join('/');
    const job = this.jobAt(key);
    const placement = job && !this.ownerOf(job) ? this.place(job) : undefined;
    const own = job && placement && 'ownRow' in placement && placement.ownRow === key ? [this.subjectOf(job, kind)] : [];
    const orphans = this.orphansAt(key, kind);
    const namesakeKind = job && this.catalog.kindOf(job.resource);
    return orphans ? [...own, { kind, namespace, name, namesake: job, namesakeKind, ...orphans }] : own;
  }

  private otherAt(key: Key): Subject[] {
    const pods = [...this.others.podsAt(key)].filter((pod) => !this.homeOf(pod));
    const members = this.gather([...pods, ...this.others.queueEntriesOf(pods)]);
    const job = this.others.outlineAt(key, members.pods, (pod) => pod.gpus > 0 || this.hardware.hasClaimOf(pod));
    if (!job) return [];
    const events = eventsOfTop(job, pods, [...this.eventsAbout.get(key)].sort(byTime));
    const { namespace, name } = job;
    const subject = { kind: kindOfTop(job), namespace, name, job, ...members };
    return [this.withQueues({ ...subject, events: [...members.events, ...events].sort(byTime) })];
  }

  private withQueues<Own extends Subject>(subject: Own): Own {
    const isKnown = podGroupIn(subject) && this.isListed(VOLCANO_QUEUES.resource, subject.namespace);
    return isKnown ? { ...subject, queues: this.queues } : subject;
  }

  private subjectOf(job: KubeObject, kind: JobKind): Subject & Family {
    const { catalog } = this;
    const ownerKind = job.owner && catalog.kindOf(catalog.resourceOfOwner(job.owner) ?? '');
    const subject = this.withQueues<Subject & Family>({
      kind,
      namespace: job.namespace,
      name: job.name,
      job,
      ownerKind,
      ...this.gather([job], job),
    });
    if (!kind.wrapperLabel) return subject;
    const wrapped = subject.children.flatMap((child) => {
      const childKind = child.owner?.uid === job.uid ? catalog.kindOf(child.resource) : undefined;
      if (!childKind) return [];
      const part = this.subjectOf(child, childKind);
      // Rules tell pods apart by identity, so these must be the wrapper's own copies.
      const uids = new Set(part.pods.map(({ uid }) => uid));
      return [{ ...part, pods: subject.pods.filter(({ uid }) => uids.has(uid)) }];
    });
    return { ...subject, wrapped };
  }

  private orphansAt(key: Key, kind: JobKind): Gathered | undefined {
    const tops = this.topsClaimedBy(key).filter((top) => {
      const placement = this.place(top);
      return (
        placement &&
        'orphanOf' in placement &&
        placement.orphanOf === key &&
        !QUEUE_TYPES.some(({ resource }) => resource === top.resource)
      );
    });
    if (tops.length === 0) return undefined;
    const members = this.gather(tops);
    const isWorthShowing = members.pods.some((pod) => hasNotEnded(pod) && (kind.isOrphanWorthShowing?.(pod) ?? true));
    return isWorthShowing ? members : undefined;
  }
}
