// Which objects the store keeps, and how much of each: those related to a training job, and the pods that ask for accelerators.
import type { Entry, Identified } from '@/lib/model/capacity/entries';
import { readEntry } from '@/lib/model/capacity/read-entry';
import type { Catalog } from '@/lib/model/catalog';
import { RAY_CLUSTERS } from '@/lib/model/kinds/ray/job';
import { acceleratorsOf } from '@/lib/model/objects/accelerators';
import { fields, list, text } from '@/lib/model/objects/loose';
import { asksForAcceleratorClass } from '@/lib/model/objects/resource-claims';
import { LEDGER_TYPES, PODS } from '@/lib/model/objects/resources';
import { trim, type TrimRules } from '@/lib/model/objects/trim';
import type { Pod, ResourceType, Trimmed } from '@/lib/model/objects/types';
import { mayHoldAccelerators } from '@/lib/model/pods';
import { profileOf } from '@/lib/model/workloads/outline';
import { topAt } from '@/lib/model/workloads/top';
import type { RawObject } from '@/lib/sources/cluster/list';
import { sharing } from '@/lib/util/sharing';
import { mayServeOthers } from './early-pods';
import type { Graph } from './graph';

/** A job that is not training. Its uid alone is kept, so that its pods can be dropped, and are no orphans. */
export interface Bystander {
  is: 'bystander';
  uid: string;
  resource: string;
  namespace: string;
}

/** An object that capacity or a queue needs, and what the jobs need of it. */
interface Entered extends Omit<Identified, 'name'> {
  is: 'entered';
  entry: Entry;
  forJobs?: Trimmed | Bystander;
}

export type Item = Trimmed | Bystander | Entered;

export class Admission {
  /** By resource. A job's pods are listed together and are much alike, so each shares what it can with the one before. */
  private readonly lastAdmitted = new Map<string, Trimmed>();

  constructor(
    private readonly graph: Graph,
    private readonly catalog: Catalog,
    private readonly rules: TrimRules,
    private readonly showsEveryJob: boolean,
  ) {}

  /** Trims an object, or returns undefined for one that nothing needs. */
  admit(raw: RawObject, type: ResourceType, apiVersion: string): Item | undefined {
    const entry = readEntry(raw, type, this.rules.accelerators);
    const queuesForGpus = entry?.is === 'ticket' && entry.gpus > 0;
    const forJobs = LEDGER_TYPES.includes(type) ? undefined : this.admitForJobs(raw, type, apiVersion, queuesForGpus);
    // Volcano gives every pod that it schedules a PodGroup.
    if (!entry || (entry.is === 'ticket' && entry.admission && entry.gpus === 0 && !forJobs)) return forJobs;
    return { is: 'entered', uid: entry.uid, resource: entry.resource, namespace: entry.namespace, entry, forJobs };
  }

  private admitForJobs(
    raw: RawObject,
    type: ResourceType,
    apiVersion: string,
    queuesForGpus: boolean,
  ): Trimmed | Bystander | undefined {
    const { catalog } = this;
    const controller = list(fields(raw.metadata).ownerReferences).find((owner) => owner.controller === true);
    const ownerResource =
      controller && catalog.resourceOfOwner({ apiVersion: text(controller.apiVersion) ?? '', kind: text(controller.kind) ?? '' });
    const isForeign = controller && (!ownerResource || this.graph.isBystander(text(controller.uid) ?? ''));
    const labels = fields(fields(raw.metadata).labels);
    const isWrapped = catalog.wrapperIn(labels) !== undefined;
    const isOfUse = (): boolean => isWrapped || mayServeOthers(labels) || this.asksForAccelerators(raw);
    if (type.resource === PODS.resource && isForeign && !isOfUse()) return undefined;

    const item = trim(raw, type, apiVersion, this.rules);
    const isForOther = item.is === 'pod' && this.mayBeOfOther(item);
    if (isForOther) item.profile = profileOf(raw, this.rules);
    if (!this.graph.get(item.uid)) this.lastAdmitted.set(type.resource, sharing(this.lastAdmitted.get(type.resource), item));
    if (item.is === 'event' || item.is === 'node' || item.is === 'queue') return item;
    if (item.is === 'claim') return item.gpus > 0 || asksForAcceleratorClass(raw, this.rules.accelerators) ? item : undefined;
    const isPartOfJob = ownerResource && catalog.kindOf(ownerResource) && catalog.isPartOf(ownerResource, item.resource);
    if (isPartOfJob || isWrapped || catalog.claimOf(item)) return item;
    if (item.is === 'pod') return isForOther || mayHoldAccelerators(item) ? item : undefined;
    const kind = catalog.kindOf(item.resource);
    // These say whose some pods are, and why they wait.
    const isAboutPods =
      item.resource === RAY_CLUSTERS.resource || (queuesForGpus && !(item.owner && topAt(item.owner).isService));
    if (!kind) return isAboutPods ? item : undefined;
    const isShown = this.showsEveryJob || (kind.isTraining?.(item) ?? true);
    return isShown ? item : { is: 'bystander', uid: item.uid, resource: item.resource, namespace: item.namespace };
  }

  /** Whose a RayCluster's pod is may show only later. */
  private mayBeOfOther(pod: Pod): boolean {
    if (pod.owner?.kind === RAY_CLUSTERS.kind && this.catalog.claimOf(pod)) return true;
    return (mayHoldAccelerators(pod) || mayServeOthers(pod.labels)) && this.graph.others.keyFor(pod) !== undefined;
  }

  /** As `mayHoldAccelerators`, without the cost of trimming. */
  private asksForAccelerators(pod: RawObject): boolean {
    const spec = fields(pod.spec);
    return acceleratorsOf(spec, this.rules.accelerators).gpus > 0 || list(spec.resourceClaims).length > 0;
  }
}
