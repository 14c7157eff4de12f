// A verdict as a row of the list.
import { severityOf } from '@/lib/api/findings';
import {
  BEING_DELETED,
  type FindingSummary,
  type JobCondition,
  type JobSummary,
  type PodPhase,
  type ReplicaSummary,
} from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import { sampledSummary } from '../diagnosis/views';
import type { DatedFinding } from '../findings/candidate';
import { nodesOf } from '../findings/candidate';
import { workEndedAt } from '../findings/waste-date';
import { neverThrowing, type Verdict } from '../judge';
import { isFinished, type Replica } from '@/lib/model/job';
import type { Pod } from '@/lib/model/objects/types';
import { rowOffersOf } from '../plans/offers';
import { gpusHeldBy, hasEnded, hasNotEnded, isTerminating, occupiesNode } from '@/lib/model/pods';
import { multiKueuePartOf } from '@/lib/model/queues/multikueue';
import { roleByName } from '@/lib/model/roles';
import { idOf } from '@/lib/model/subject';
import { earliest, iso, MINUTE } from '@/lib/model/time';
import { noteOf } from './note';
import { podNamesOf } from './pod-names';
import { restartFields } from './restarted';

const MAX_LINE_LENGTH = 300;
const PHASES: readonly PodPhase[] = ['Failed', 'Pending', 'Running', 'Succeeded', 'Unknown'];

/** A RayJob has our reason in its message. A Volcano Job has none, as its own controller writes its state. */
const isByTrainwatch = ({ status, reason, message }: JobCondition): boolean =>
  status === 'True' && [reason, message].some((text) => /^Trainwatch(Completed|Failed)/.test(text ?? ''));

/** The job's replica types, and after them any that only its pods name. */
export function replicasOf({ reading, subject }: Verdict): Replica[] {
  const { replicas = [], superseded = [] } = reading?.model ?? {};
  if (replicas.reduce((sum, { pods }) => sum + pods.length, superseded.length) === subject.pods.length) return replicas;
  const placed = new Set([...replicas.flatMap(({ pods }) => pods), ...superseded]);
  const others = groupBy(
    subject.pods.filter((pod) => !placed.has(pod)),
    (pod) => subject.kind.replicaTypeOf(pod),
  );
  return [...replicas, ...[...others].map(([type, pods]) => ({ type, role: roleByName(type), wanted: 0, pods, absent: 0 }))];
}

function replicaSummary({ type, wanted, pods }: Replica): ReplicaSummary {
  const phases: ReplicaSummary['phases'] = {};
  for (const phase of PHASES) {
    const count = pods.reduce((sum, pod) => sum + Number(pod.phase === phase), 0);
    if (count > 0) phases[phase] = count;
  }
  return { type, wanted, phases, terminating: pods.filter(isTerminating).length || undefined };
}

export function findingSummary({ code, since, message, nodes, unconfirmed, lastSeenAt }: DatedFinding): FindingSummary {
  const line = message.replace(/\s+/g, ' ');
  return {
    code,
    severity: severityOf(code),
    since: iso(since),
    message: line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line,
    nodes: nodes?.length ? nodes : undefined,
    unconfirmed,
    lastSeenAt: iso(lastSeenAt),
  };
}

function placesOf({ subject: { pods }, reading }: Verdict): Pick<JobSummary, 'nodes' | 'nodesLeft'> {
  const nodes = nodesOf(pods);
  const mayHaveLeft = !(reading && isFinished(reading.model.state)) && pods.some(hasEnded);
  const inUse = new Set(mayHaveLeft ? nodesOf(pods.filter(hasNotEnded)) : []);
  const left = mayHaveLeft ? nodes.filter((node) => !inUse.has(node)) : [];
  return { nodes: nodes.length > 0 ? nodes : undefined, nodesLeft: left.length > 0 ? left : undefined };
}

/** The pods that did no work, have been told to stop, and have not stopped yet. */
function podsBeingFreed({ subject, reading, wastedPods }: Verdict): Pod[] {
  const stopping = subject.pods.filter((pod) => isTerminating(pod) && occupiesNode(pod));
  // A single read has no memory of a finding, but the times show that the pods outlived their job.
  const endedAt = stopping.length > 0 && reading && isFinished(reading.model.state) ? workEndedAt(reading) : undefined;
  return stopping.filter(
    ({ uid, deletionAskedAt = 0 }) => wastedPods?.has(uid) || deletionAskedAt - (endedAt ?? Infinity) > MINUTE,
  );
}

/** After a Clean Up no finding is left, but the GPUs are held until the pods have stopped. */
export function wastedPodsOf({ subject, findings, wastedPods }: Verdict): Pod[] {
  const stopping = subject.pods.filter((pod) => isTerminating(pod) && wastedPods?.has(pod.uid));
  return [...new Set([...stopping, ...findings.flatMap(({ idle = [] }) => idle)])];
}

export const summaryOf = neverThrowing((verdict): JobSummary => {
  const { subject, reading, findings, error } = verdict;
  const { kind, job, namespace, name, pods } = subject;
  const wasting = findings.filter(({ idle = [] }) => gpusHeldBy(idle) > 0);
  const beingFreed = podsBeingFreed(verdict);
  const gpusWasted = gpusHeldBy(wastedPodsOf(verdict));
  return {
    id: idOf(subject),
    apiVersion: job?.apiVersion ?? kind.apiVersion,
    kind: kind.kind,
    kindLabel: kind.label,
    resource: kind.resource,
    knownByPods: kind.knownByPods,
    operator: reading?.model.operator ?? kind.operator,
    namespace,
    name,
    owner: job?.ownership.owner,
    team: job?.ownership.team,
    labels: job?.allLabels,
    sweep: job?.ownership.sweep ?? pods[0]?.sweep ?? job?.owner?.name,
    createdAt: iso(job?.createdAt),
    state: reading?.model.state ?? (job ? 'Unknown' : 'Deleted'),
    phase: job?.deletionAt === undefined ? reading?.model.phase : BEING_DELETED,
    deletionAt: iso(job?.deletionAt),
    stateSince: iso(reading?.model.stateSince),
    stateByTrainwatch: reading?.model.conditions.some(isByTrainwatch) || undefined,
    disagrees: findings.some(({ code }) => severityOf(code) === 'disagreement'),
    gpusHeld: gpusHeldBy(pods),
    gpusWasted,
    wastedSince: gpusWasted > 0 ? iso(earliest([verdict.wastedSince, ...wasting.map(({ since }) => since)])) : undefined,
    beingFreed: beingFreed.length > 0 ? { pods: beingFreed.length, gpus: gpusHeldBy(beingFreed) } : undefined,
    replicas: replicasOf(verdict).map(replicaSummary),
    findings: findings.map(findingSummary),
    actions: rowOffersOf(verdict),
    reclaim: reading?.context.signals?.reclaim?.value,
    error,
    note: noteOf(verdict),
    multiKueue: reading && multiKueuePartOf(reading),
    podNames: podNamesOf(pods),
    ...placesOf(verdict),
    ...sampledSummary(verdict),
    ...restartFields(verdict),
  };
});
