// Reads one job and all that belongs to it straight from the API server. No plan that is run rests on the watches.
import { Fleet } from '@/lib/fleet/fleet';
import { missingJob, noSuchJob } from './missing-job';
import type { JobRef } from '@/lib/api/jobs';
import { discover, type Discovery } from '@/lib/sources/cluster/discovery';
import { unless } from '@/lib/sources/cluster/errors';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import type { JobKind } from '@/lib/model/job';
import { EVENTS, PODS, QUEUE_TYPES, RESOURCE_CLAIMS, WORKLOADS } from '@/lib/model/objects/resources';
import type { Original } from '@/lib/model/copy/manifest';
import { referencesIn } from '@/lib/model/copy/references';
import type { TrimRules } from '@/lib/model/objects/trim';
import type { KubeObject, Pod, ResourceType, Trimmed } from '@/lib/model/objects/types';
import { selectorsFor } from '@/lib/model/selectors';
import type { Subject } from '@/lib/model/subject';
import { Store, type Selection } from '@/lib/fleet/store/store';
import type { World } from '@/lib/fleet/verdicts';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { RAY_CLUSTERS } from '@/lib/model/kinds/ray/job';
import { findDependents } from './dependents';
import { readOriginal } from './original';
import { Requests, type ReadOptions } from './requests';

/** How a job's objects are found: by their labels and names, or by listing all in its namespace. */
export type Search = 'selective' | 'namespace';

/** What is left of a job that was deleted. */
export interface Remains {
  job?: KubeObject;
  pods: Pod[];
}

export interface FreshRead {
  /** With the job as it was before its pods were read, and after. A plan must hold for both. */
  before: Subject;
  after: Subject;
  /** It holds `after`, and judges either. */
  fleet: Fleet;
  discovery: Discovery;
  /** A selective search needs a job to select by. Without one, the namespace is listed. */
  search: Search;
  /** The resources that we were forbidden to list. */
  refused: string[];
  /** Of every pod that was listed, also those of other jobs. */
  podNames: string[];
  /** Reads the job alone, or all, in the same way once more. Undefined if nothing is left. */
  again(part: 'job' | 'all'): Promise<Subject | undefined>;
  remains(): Promise<Remains>;
}

export class FreshReader {
  private readonly rules: TrimRules;
  private discovery?: Discovery;

  constructor(
    private readonly client: HttpsClient,
    private readonly selection: Selection,
  ) {
    this.rules = CATALOG.trimRules(selection.accelerators, selection.naming);
  }

  async read(ref: JobRef, search: Search, isConfirmed: boolean): Promise<FreshRead> {
    const kind = CATALOG.kindOfRow(ref.resource);
    if (!kind) throw noSuchJob(ref);
    const discovery = await discover(this.client, CATALOG.watchedGroups, this.discovery);
    this.discovery = discovery;
    const newRequests = (options?: ReadOptions): Requests => new Requests(this.client, discovery, this.rules, ref, options);
    const requests = newRequests({ isConfirmed });
    const getJob = async (): Promise<KubeObject | undefined> => (kind.knownByPods ? undefined : requests.get(kind));
    const first = await getJob();
    const searchFor = search === 'selective' && !ref.orphans ? first : undefined;
    await Promise.all([
      this.listFamily(requests, kind, searchFor),
      // By name, which also brings those of a TrainJob's deleted JobSet.
      first && requests.list(EVENTS, [{ fieldSelector: `involvedObject.name=${first.name}` }]),
    ]);
    // These are found by the pods that they go with.
    const usesClaims = requests.objects.some((object) => object.is === 'pod' && object.claimNames);
    await this.listEach(requests, [...(kind.companionTypes ?? []), ...(usesClaims ? [RESOURCE_CLAIMS] : [])], searchFor);
    const guests = await this.possibleGuests(requests.objects, newRequests());
    const second = await getJob();

    const world = this.worldOf(discovery, kind, requests.listed);
    const fleet = this.fleetOf(world, requests.objects, second);
    const [before, after] = [this.fleetOf(world, requests.objects, first), fleet].map((one) => one.subjectOf(ref));
    if (!before || !after) throw missingJob(ref, first && second);
    const again = async (part: 'job' | 'all'): Promise<Subject | undefined> => {
      // Each is read again by its name. The pods of a deleted child are still found by that name, too.
      const later = newRequests({ known: [...after.children, ...after.pods], hasGeneratedNames: requests.hasGeneratedNames });
      if (part === 'all') await this.listFamily(later, kind, searchFor);
      const job = await later.get(kind);
      if (part === 'job') return job && job.uid === after.job?.uid ? { ...after, job } : undefined;
      return this.fleetOf(world, later.objects, job).subjectOf({ ...ref, orphans: !after.job });
    };
    return {
      before: this.withGuests(before, guests),
      after: this.withGuests(after, guests),
      fleet,
      discovery,
      search: searchFor ? 'selective' : 'namespace',
      refused: requests.refused,
      podNames: requests.objects.flatMap((object) => (object.is === 'pod' ? object.name : [])),
      again,
      remains: () => this.remainsOf(after, newRequests()),
    };
  }

  async originalOf({ after, podNames, discovery }: FreshRead, avoidNode?: string): Promise<Original | undefined> {
    const { client, selection } = this;
    const workload = after.children.find(({ resource }) => resource === WORKLOADS.resource);
    const templateHolder = after.children.find(({ resource }) => avoidNode && resource === after.kind.templatesIn?.resource);
    const original = after.job && (await readOriginal(client, after.job, { workload, templateHolder }, podNames));
    if (!original) return undefined;
    const dependents = await findDependents(client, discovery, after, referencesIn(original.job.spec));
    return { ...original, ...dependents, trackingLabels: selection.trackingLabels, avoidNode };
  }

  /** By uid, as a deleted job's pods may have no row. */
  private async remainsOf({ kind, job, children, pods }: Subject, requests: Requests): Promise<Remains> {
    const present = await requests.get(kind);
    await requests.list(PODS);
    const uids = new Set([job, ...children, ...pods].map((member) => member?.uid));
    const isOwn = ({ uid, owner }: Pod): boolean => uids.has(uid) || (owner !== undefined && uids.has(owner.uid));
    return {
      job: present?.uid === job?.uid ? present : undefined,
      pods: requests.objects.filter((object) => object.is === 'pod').filter(isOwn),
    };
  }

  /** The jobs of each kind that could run on one of these pods. */
  private async possibleGuests(objects: readonly Trimmed[], requests: Requests): Promise<KubeObject[]> {
    const kinds = CATALOG.kinds.filter(({ sharing }) => objects.some((one) => one.is === 'pod' && sharing?.hostOf(one)));
    await Promise.all(kinds.map((kind) => requests.list(kind)));
    return requests.objects.filter((object) => object.is === 'object');
  }

  private withGuests(subject: Subject, candidates: readonly KubeObject[]): Subject {
    const own = new Set([subject.job, ...subject.children].map((object) => object?.uid));
    const guests = candidates.filter((other) => {
      const sharing = CATALOG.kindOf(other.resource)?.sharing;
      const host = own.has(other.uid) ? undefined : sharing?.hostUsedBy(other);
      return host !== undefined && subject.pods.some((pod) => sharing?.hostOf(pod) === host);
    });
    return { ...subject, guests };
  }

  private async listFamily(requests: Requests, kind: JobKind, searchFor?: KubeObject): Promise<void> {
    await Promise.all([
      this.getParents(requests, kind),
      this.listEach(requests, [...(kind.knownByPods ? [RAY_CLUSTERS] : kind.childTypes), ...QUEUE_TYPES], searchFor),
    ]);
    await this.listEach(requests, [PODS], searchFor);
  }

  /** Without a job to search for, it lists the whole namespace. */
  private async listEach(requests: Requests, types: ResourceType[], searchFor?: KubeObject): Promise<void> {
    const found = requests.members;
    const kind = searchFor && CATALOG.kindOf(searchFor.resource);
    await Promise.all(types.map((type) => requests.list(type, searchFor && selectorsFor(kind, searchFor, type.resource, found))));
  }

  /** A job of the same name that has this one as its child is the one with the row. */
  private async getParents(requests: Requests, kind: JobKind): Promise<void> {
    const kinds = CATALOG.kinds.filter(
      ({ childTypes, aliases }) => aliases && childTypes.some(({ resource }) => resource === kind.resource),
    );
    const parents = await Promise.all(kinds.map((parent) => requests.get(parent).catch(unless(403))));
    requests.objects.push(...parents.flatMap((parent) => parent ?? []));
  }

  private worldOf(discovery: Discovery, kind: JobKind, listed: ReadonlySet<string>): World {
    return {
      // An API server that has just started leaves its CRDs out of discovery, which must not make a live job's pods orphans.
      isListed: (resource) => (resource === kind.resource ? discovery.resources.has(resource) : listed.has(resource)),
      isWithheld: () => false,
      hasStatusSubresource: (resource) => discovery.resources.get(resource)?.hasStatus,
      serverMinor: () => discovery.serverMinor,
      now: () => this.client.clock.now(),
    };
  }

  private fleetOf(world: World, objects: Trimmed[], job: KubeObject | undefined): Fleet {
    const store = new Store(world.isListed, this.selection, CATALOG);
    for (const object of job ? [...objects, job] : objects) store.graph.put(object);
    return new Fleet({ ...world, store, sync: () => ({ state: 'live', notes: [] }) }, { graceMs: 0 });
  }
}
