// What the pods alone show of a workload.
import type { JobState } from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import type { Family, JobKind, JobModel, Replica } from '../job';
import type { ClusterEvent, Ms, Pod } from '../objects/types';
import { endOf, endsOf, hasEnded, hasFailed, hasNotEnded, isActive, isPending } from '../pods';
import { earliest, iso, latest } from '../time';
import { didFail, didSucceed, type Shape } from './shapes';

export const noActionFor = ({ label }: Pick<JobKind, 'label'>): string =>
  `Trainwatch knows this ${label} only by its pods, and not its rules. So it finds no disagreement, and has no action.`;

/** Failed pods that a later one may be the retry of. */
function supersededIn(pods: Pod[], { sizeOf, taskOf = () => '' }: Shape, size = sizeOf?.(pods)): Pod[] {
  const failed = pods.filter(hasFailed);
  if (size !== undefined) return pods.length - failed.length >= size ? failed : [];
  if (failed.length === 0) return [];
  return [...groupBy(pods, taskOf).values()].flatMap((tries) => {
    const lastMadeAt = latest(tries.map(({ createdAt }) => createdAt)) ?? 0;
    const isEarlier = (pod: Pod): boolean =>
      (pod.createdAt ?? Infinity) < lastMadeAt && (endOf(pod, []) ?? Infinity) <= lastMadeAt;
    return tries.filter(hasFailed).filter(isEarlier);
  });
}

/** Its controller's last word on the result, unless a pod was created since. */
function reportOn({ events, job, pods }: Family, { resultIn }: Shape): ClusterEvent | undefined {
  const report = resultIn && events.findLast((event) => event.about.uid === job.uid && resultIn(event));
  return report && pods.every(({ createdAt = 0 }) => createdAt <= (report.lastAt ?? 0)) ? report : undefined;
}

type Standing = Pick<JobModel, 'phase' | 'isDormant'> & {
  conditions?: JobModel['conditions'];
  state: JobState;
  stateSince: Ms | undefined;
};

function standingOf(current: Pod[], family: Family, shape: Shape): Standing {
  const { events, job } = family;
  const unended = current.filter(hasNotEnded);
  if (unended.length > 0 && unended.every(isPending))
    return { state: 'Pending', stateSince: earliest(unended.map(({ createdAt }) => createdAt)) };
  if (unended.length > 0)
    return { state: 'Running', stateSince: earliest(unended.map(({ startedAt }) => startedAt)) ?? job.createdAt };
  const stateSince = latest(endsOf(current, events));
  const state = shape.ending?.of(current);
  if (state) return { state, stateSince };
  const report = reportOn(family, shape);
  const told = report && shape.resultIn?.(report);
  if (report && told && told !== 'Running') {
    const { reason, message, lastAt } = report;
    return {
      state: told,
      // A failed pod dates the failure with or without the Event, so that it is told once.
      stateSince: told === 'Failed' && current.some(didFail) ? stateSince : lastAt,
      conditions: [{ type: told, status: 'True', reason, message, since: iso(lastAt) }],
    };
  }
  const phase = current.some(didFail) ? 'Pods failed' : current.every(didSucceed) ? 'Pods succeeded' : 'Pods stopped';
  return { state: 'Unknown', phase, stateSince, isDormant: true };
}

/** How many pods it should have is not known, so none is ever absent. */
function replicasOf(current: Pod[], kind: JobKind, shape: Shape): Replica[] {
  const isGang = shape.isGang?.(current) ?? false;
  const goesOn = current.some(hasNotEnded);
  return [...groupBy(current, kind.replicaTypeOf)].map(([type, pods]) => {
    // An earlier step's log says nothing of the one that runs now.
    const isOver = goesOn && !isGang && pods.every(hasEnded);
    return {
      type,
      role: isOver ? 'support' : ((pods[0] && shape.roleOf?.(pods[0])) ?? 'worker'),
      wanted: pods.length,
      pods,
      container: pods.find(({ profile }) => profile?.container)?.profile?.container,
      absent: 0,
      startsFreely: !isGang,
    };
  });
}

export function readByPods(family: Family, kind: JobKind, shape: Shape): JobModel {
  const superseded = new Set(supersededIn(family.pods, shape));
  const current = family.pods.filter((pod) => !superseded.has(pod));
  const standing = standingOf(current, family, shape);
  const refusal = noActionFor(kind);
  const rule =
    shape.ending?.rule ??
    (shape.staysUp ? 'It never finishes: it runs until it is deleted.' : `Only ${kind.operator} knows. Its pods do not show it.`);
  return {
    operator: kind.operator,
    conditions: [],
    ...standing,
    note: standing.isDormant && `Its pods have ended. Only ${kind.operator} knows whether it has finished.`,
    hasStatus: true,
    replicas: replicasOf(current, kind, shape),
    superseded: [...superseded],
    indexOf: (pod) => shape.indexOf?.(pod),
    deciders: shape.ending ? current : [],
    successRule: rule,
    failureRule: rule,
    lostPods: shape.keepsFailedPods && current.some(isActive) ? current.filter(didFail) : undefined,
    policy: [
      { topic: 'Ends', text: rule },
      { topic: 'Pods shown', text: 'A pod that asks for no accelerator may be left out.' },
    ],
    removal: { pods: [], policy: 'it is not known', optional: [] },
    counts: [],
    writes: { complete: () => ({ refusal }), remove: () => ({ refusal }) },
  };
}
