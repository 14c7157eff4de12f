// Warnings about a job before its pods and after them.
import { isFinished, type Observation } from '@/lib/model/job';
import { WORKLOADS } from '@/lib/model/objects/resources';
import { isSuccessPremature } from '../plans/useful-work';
import { gpusHeldBy, isActive, isNotTerminating, occupiesNode, podCondition } from '@/lib/model/pods';
import { KUEUE_POD_GATE } from '@/lib/model/queues/kueue';
import { waitingPodGroup } from '@/lib/model/queues/pod-group';
import { restartMarkOf } from '@/lib/model/restart';
import type { Reading } from '@/lib/model/subject';
import { earliest } from '@/lib/model/time';
import { counted, kubectl, named } from '@/lib/util/words';
import { describeJob, type Rule } from './candidate';
import { isOperatorEvent } from './operator';
import { workEndedAt } from './waste-date';

const podsKeptByPolicy: Rule = (reading) => {
  const { state, removal, writes } = reading.model;
  if (!isFinished(state)) return undefined;
  const removed = new Set(removal.pods);
  const pods = reading.subject.pods.filter((pod) => occupiesNode(pod) && isNotTerminating(pod) && !removed.has(pod));
  if (pods.length === 0) return undefined;
  const gpus = gpusHeldBy(pods);
  const optional = new Set(removal.optional);
  const canCleanUp = pods.some((pod) => optional.has(pod)) && !('refusal' in writes.remove(pods));
  return {
    code: 'pods-kept-by-policy',
    message: `The job has finished, and its policy keeps ${counted(pods.length, 'pod')}${gpus > 0 ? ` with ${counted(gpus, 'GPU')}` : ''}.`,
    since: workEndedAt(reading),
    pods,
    rule: `Its policy: ${removal.policy}.`,
    nextStep: canCleanUp
      ? 'If nobody needs them, Clean Up with an override. Next time, set a policy that removes them.'
      : 'Clean Up cannot remove them. If nobody needs them, delete the job; its pods and logs are deleted with it.',
    idle: removal.stillWorking || isSuccessPremature(reading) ? [] : pods,
  };
};

const notReconciled: Rule = (reading) => {
  const { job, pods, children, events } = reading.subject;
  const { hasStatus, suspendAsked, operator } = reading.model;
  const isUntouched = !hasStatus && pods.length === 0 && children.every(({ resource }) => resource === WORKLOADS.resource);
  if (!job || !reading.live || !reading.seesPods || suspendAsked || !isUntouched) return undefined;
  if (events.some(isOperatorEvent)) return undefined;
  return {
    code: 'not-reconciled',
    message: 'No operator has reconciled this job.',
    since: job.createdAt,
    evidence: ['It has no status, no pods and no children.'],
    rule: 'An operator writes a status when it first reconciles a job.',
    nextStep: `Check that ${operator} is installed, runs and watches this namespace.`,
    command: describeJob(reading),
  };
};

const ttlOverdue: Rule = ({ model, subject }) => {
  if (!isFinished(model.state) || model.expiresAt === undefined || subject.job?.deletionAt !== undefined) return undefined;
  return {
    code: 'ttl-overdue',
    message: 'The job still exists after its ttlSecondsAfterFinished.',
    since: model.expiresAt,
    evidence: ['Its TTL has expired, and nothing has requested its deletion.'],
    rule: 'A finished job is deleted once its TTL has passed.',
    nextStep: `Check that ${model.operator} runs, or delete the job yourself; its pods and logs are deleted with it.`,
    command: kubectl(subject.namespace, 'delete', subject.kind.resource, subject.name),
  };
};

/** Without the Workload, the pods' gate still shows it. */
function heldByKueue({ subject, context }: Reading): Observation | undefined {
  const mayBeHeld = subject.kind.knownByPods && context.lacks(WORKLOADS.resource);
  const pods = mayBeHeld ? subject.pods.filter((pod) => isActive(pod) && pod.schedulingGates.includes(KUEUE_POD_GATE)) : [];
  if (pods.length === 0) return undefined;
  return { what: `Kueue has not admitted ${named(pods)}`, since: earliest(pods.map(({ createdAt }) => createdAt)) };
}

export const waitingInQueue: Rule = (reading) => {
  const { workload, subject, model } = reading;
  // Some operators create the pods at once. Those that a scheduler has refused are `pods-cannot-start`.
  const isUntried = subject.pods.every((pod) => isActive(pod) && !pod.node && !podCondition(pod, 'PodScheduled'));
  const waiting = workload?.waiting ?? (isUntried ? waitingPodGroup(subject) : undefined) ?? heldByKueue(reading);
  // A Workload that a restart has deactivated waits for that restart, not for its queue.
  if (!waiting || isFinished(model.state) || restartMarkOf(reading)) return undefined;
  return {
    code: 'waiting-in-queue',
    rule: 'A queue holds a job until it has room for all of it.',
    ...waiting,
    message: waiting.what,
    nextStep: waiting.nextStep ?? 'It starts when the queue admits it.',
  };
};

export const LIFECYCLE_NOTICES: Rule[] = [podsKeptByPolicy, notReconciled, ttlOverdue];
