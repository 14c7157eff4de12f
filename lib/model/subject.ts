// What a row is about, and its reading: the input of every finding and every plan.
import { jobId } from '@/lib/api/paths';
import { groupBy } from '@/lib/util/collections';
import { isFinished, isLive, type Context, type Family, type JobKind, type JobModel } from './job';
import { NODES, PODS, VOLCANO_QUEUES } from './objects/resources';
import { timesWithin } from './objects/loose';
import type { KubeObject, Member, Ms, UnhealthyNode } from './objects/types';
import { deleteObject, type Recipe } from './steps';
import { hasNotEnded, indexInName, newestTimeOn } from './pods';
import { workloadOf, type Workload } from './queues/kueue';
import { queueBarOf, type Queued } from './queues/volcano-queue';
import { roleByName } from './roles';
import { latest } from './time';

export interface Subject extends Queued {
  kind: JobKind;
  namespace: string;
  name: string;
  /** Undefined for orphans. */
  job?: KubeObject;
  /** For orphans: a job that now has their job's name. */
  namesake?: KubeObject;
  namesakeKind?: JobKind;
  /** Set if a job of a known kind owns this one. */
  ownerKind?: JobKind;
  /** Other jobs that run on this one's pods. Only a fresh read for a plan has them. */
  guests?: KubeObject[];
  /** For a wrapper: the jobs that it has created. Their pods and Events are its own too. */
  wrapped?: (Subject & Family)[];
  /** Of the nodes that its pods are or were on. Their text is only for those who may list Nodes. */
  unhealthyNodes?: UnhealthyNode[];
}

export interface Reading<Known extends Context = Context> {
  subject: Subject;
  model: JobModel;
  context: Known;
  workload?: Workload;
  /** Neither finished, finishing, suspended nor being deleted. */
  live: boolean;
  /** Its pods run here and can be seen, so that the absence of one means something. */
  seesPods: boolean;
}

/** A pod would be recreated, so the topmost owner that still exists is deleted. */
function removeOrphans({ children }: Subject, pods: Member[]): Recipe {
  const byUid = new Map(children.map((child) => [child.uid, child]));
  const topOf = (member: Member, depth = 0): Member => {
    const owner = byUid.get(member.owner?.uid ?? '');
    return owner && depth < children.length ? topOf(owner, depth + 1) : member;
  };
  const steps = [...new Set(pods.map((pod) => topOf(pod)))].map((top) => ({
    ...deleteObject(top, top.is === 'pod' ? '' : ' with its pods, because a deleted pod would be recreated'),
    // It keeps what a new job has adopted meanwhile.
    resourceVersion: top.resourceVersion,
  }));
  return { steps, warnings: ['These pods have no job, but they may still be training.'] };
}

function namesakeHasFinished({ namesake, namesakeKind: kind }: Subject, context: Context): boolean {
  try {
    return !namesake || !kind || isFinished(kind.read({ job: namesake, children: [], pods: [], events: [] }, context).state);
  } catch {
    return false;
  }
}

function orphansModel(subject: Subject, context: Context): JobModel {
  const { kind, pods } = subject;
  const rule = 'The job is gone.';
  const besideLive = 'A live job has the same name, and may be counting these pods as its own.';
  const unseenOwner = (removed: Member[]): string | undefined =>
    removed.find(({ owner }) => owner && isOwnerUnseen(owner.kind))?.owner?.kind;
  const isOwnerUnseen = (ownerKind: string): boolean =>
    kind.childTypes.some((type) => type.kind === ownerKind && context.lacks(type.resource));
  return {
    operator: kind.operator,
    state: 'Deleted',
    hasStatus: false,
    conditions: [],
    replicas: [...groupBy(pods, (pod) => kind.replicaTypeOf(pod))].map(([type, own]) => ({
      type,
      role: roleByName(type),
      wanted: 0,
      pods: own,
      absent: 0,
    })),
    indexOf: indexInName,
    deciders: [],
    successRule: rule,
    failureRule: rule,
    policy: [{ topic: 'No policy', text: 'The job is gone, so nothing will ever remove these pods.' }],
    removal: {
      pods: pods.filter(hasNotEnded),
      policy: 'no job is left to keep any pod running',
      optional: [],
      overrideBecause: namesakeHasFinished(subject, context) ? undefined : besideLive,
    },
    counts: [],
    writes: {
      complete: () => ({ refusal: rule }),
      remove: (removed) => {
        const unseen = unseenOwner(removed);
        return unseen ? { refusal: `Their ${unseen} cannot be seen, and would recreate them.` } : removeOrphans(subject, removed);
      },
    },
  };
}

/** Throws if the job is malformed. */
export function readSubject<Known extends Context>(subject: Subject, context: Known): Reading<Known> {
  const { job, kind } = subject;
  const model = job ? kind.read({ ...subject, job } satisfies Family, context) : orphansModel(subject, context);
  return {
    subject,
    model,
    context,
    workload: workloadOf(subject, context.clock.now),
    live: isLive(model.state) && !model.isDormant && job?.deletionAt === undefined,
    seesPods: model.managedBy === undefined && !context.lacks(PODS.resource),
  };
}

/** The optional resources whose hiding takes something out of the row. A claim adds only a number, which anyone may see. */
export function optionalResourcesIn(subject: Subject): string[] {
  return [...(subject.unhealthyNodes?.length ? [NODES.resource] : []), ...(queueBarOf(subject) ? [VOLCANO_QUEUES.resource] : [])];
}

/** What a one-shot judgement dates an absence from. */
export function newestTimeIn({ job, pods }: Subject, now: Ms): Ms | undefined {
  return latest(
    [job?.createdAt, ...timesWithin(job?.status), ...pods.map(newestTimeOn)].filter(
      (moment) => moment !== undefined && moment <= now,
    ),
  );
}

export function idOf({ namespace, kind, name, job }: Subject): string {
  return jobId({ namespace, resource: kind.resource, name, orphans: !job });
}
