// The fallback for all other rules: a job that has not started, for a cause that no rule knows.
import type { Observation, Replica } from '@/lib/model/job';
import { EVENTS, KUEUE_ELASTIC, KUEUE_QUEUE_LABEL, WORKLOADS } from '@/lib/model/objects/resources';
import type { ClusterEvent, Pod } from '@/lib/model/objects/types';
import {
  eventsAbout,
  hasSucceeded,
  isActive,
  isPending,
  isReady,
  newestTimeOn,
  occupiesNode,
  podCondition,
  restartsOf,
} from '@/lib/model/pods';
import { KUEUE_POD_GATE } from '@/lib/model/queues/kueue';
import { podGroupOf } from '@/lib/model/queues/pod-group';
import { queueBarOf } from '@/lib/model/queues/volcano-queue';
import type { Reading, Subject } from '@/lib/model/subject';
import { earliest, latest, MINUTE } from '@/lib/model/time';
import { counted, joined, named, podsThat } from '@/lib/util/words';
import { aboutPod, describeJob, nodesOf, saidState, type Rule } from './candidate';
import { checkOperator, describeEvent, isTrainwatchEvent, operatorWarning } from './operator';
import { adviceOnScheduling, namesCause } from './scheduling-advice';

export const START_PATIENCE = 15 * MINUTE;
export const RESUME_PATIENCE = 5 * MINUTE;
const REPLACED_WITHIN = 2 * MINUTE;

type Stall = Observation & { patienceMs?: number; warning?: ClusterEvent };

/** Its Ready condition has not changed since its containers started. */
function wasNeverReady(pod: Pod): boolean {
  const ready = podCondition(pod, 'Ready');
  return ready?.holds === false && (ready.since ?? 0) <= (latest(pod.containers.map(({ startedAt }) => startedAt)) ?? 0);
}

const isInInitStep = (pod: Pod): boolean =>
  pod.containers.some(({ name, init, state }) => init && state === 'running' && pod.initContainerNames.includes(name));

function isPulling(pod: Pod, events: readonly ClusterEvent[]): boolean {
  const last = eventsAbout(pod, events).findLast(({ reason }) => /^(Pulling|Pulled|Created|Started|Failed)$/.test(reason));
  return isPending(pod) && last?.reason === 'Pulling';
}

function unstartedIn({ pods, wanted, enough = wanted }: Replica): Pod[] {
  const hasEnough = enough < wanted && pods.filter((pod) => isReady(pod) || hasSucceeded(pod)).length >= enough;
  return hasEnough ? [] : pods.filter((pod) => isActive(pod) && (isPending(pod) || wasNeverReady(pod)));
}

function whatHoldsUnscheduled(first: Pod, pods: Pod[], subject: Subject): Pick<Observation, 'what' | 'nextStep'> {
  const scheduler = first.schedulerName ?? 'default-scheduler';
  // YuniKorn says why it holds a pod in Normal Events, or with a reason of its own.
  const answers = eventsAbout(first, subject.events).filter(({ source }) => source === scheduler);
  const messages = [...answers.map(({ message }) => message), podCondition(first, 'PodScheduled')?.message ?? []].flat();
  const said = messages.findLast(namesCause) ?? messages.at(-1);
  if (said !== undefined)
    return {
      what: `the scheduler ${scheduler} holds ${named(pods)}, and says "${said}"`,
      nextStep: adviceOnScheduling(said, subject.pods),
    };
  if (first.podGroup) {
    const { name, workload } = first.podGroup;
    const group = workload ? `pod group ${name} of Workload ${workload}` : `PodGroup ${name}`;
    const members = subject.pods.filter((pod) => isActive(pod) && pod.podGroup?.name === name);
    return {
      what: `${podsThat(pods, 'waits', 'wait')} in ${group}, whose pods the scheduler holds until it exists and has minCount pods`,
      nextStep: `Check that ${group} exists (scheduling.k8s.io), and compare its minCount with the job's ${counted(members.length, 'pod')} in it.`,
    };
  }
  return {
    what: `the scheduler ${scheduler} has not tried to schedule ${pods.length === 1 ? first.name : `${pods.length} pods`}`,
    nextStep: `Check that a scheduler named ${scheduler} runs, or correct the pod's schedulerName.`,
  };
}

function whatPodsWaitFor(first: Pod, pods: Pod[], { subject, context }: Reading): Pick<Observation, 'what' | 'nextStep'> {
  const gates = first.schedulingGates;
  if (gates.length > 0) {
    const owner = gates.some((gate) => gate.startsWith('kueue.')) ? 'Kueue' : 'the controller that set it';
    return {
      what: `${podsThat(pods, 'is', 'are')} held by the scheduling gate ${joined(gates)}`,
      nextStep: `Only ${owner} should remove the gate. Check that it runs, and read its log for this job.`,
    };
  }
  if (!first.node) return whatHoldsUnscheduled(first, pods, subject);
  if (isPending(first)) {
    const reason = first.containers.find((container) => container.reason)?.reason;
    const mayPull = context.lacks(EVENTS.resource) ? ' A large image may still be downloading.' : '';
    return {
      what: `${podsThat(pods, 'has', 'have')} a node and not started${reason ? ` (${reason})` : ''}`,
      nextStep: `Check the pod's volumes and devices, and the kubelet on ${first.node}.${mayPull}`,
    };
  }
  const said = podCondition(first, 'Ready')?.message;
  return {
    what: `${podsThat(pods, 'has', 'have')} never been ready${said ? ` (${said})` : ''}`,
    nextStep: "Read the pod's log, and check its readiness and startup probes.",
  };
}

/** Unscheduled pods come first, as the others may only wait for them. */
const stageOf = (pod: Pod): number => (pod.schedulingGates.length > 0 ? 0 : !pod.node ? 1 : isPending(pod) ? 2 : 3);

/** What keeps a running pod from being ready. A liveness probe may fail beside it, for the same cause. */
function failingProbeOf(pod: Pod, events: readonly ClusterEvent[]): ClusterEvent | undefined {
  if (isPending(pod)) return undefined;
  return eventsAbout(pod, events).findLast(
    ({ reason, message }) => reason === 'Unhealthy' && /^(Readiness|Startup) probe/.test(message),
  );
}

/** Under `restartPolicy: Never`, KubeRay replaces a pod that its liveness probe stops. This is when the first of them began to fail. */
function probeFailedBefore(
  { createdAt = 0 }: Pod,
  kills: readonly ClusterEvent[],
  events: readonly ClusterEvent[],
): number | undefined {
  if (!kills.some(({ lastAt = 0 }) => lastAt <= createdAt && lastAt >= createdAt - REPLACED_WITHIN)) return undefined;
  return earliest(kills.flatMap(({ about }) => eventsAbout(about, events).find(({ reason }) => reason === 'Unhealthy')?.firstAt));
}

function stalledPods(reading: Reading, unstarted: Pod[], isInitAtWork: boolean): Stall | undefined {
  const { events, pods: all } = reading.subject;
  // The others' init steps wait for the leader to be ready, and not the other way round.
  const leaders = reading.model.replicas.flatMap(({ role, pods }) => (role === 'leader' ? pods : []));
  const holdsUpInit = (pod: Pod): boolean => leaders.includes(pod) && failingProbeOf(pod, events) !== undefined;
  const waiting = unstarted.filter((pod) => !isInInitStep(pod) && (isPending(pod) || !isInitAtWork || holdsUpInit(pod)));
  const [first] = waiting.sort((a, b) => stageOf(a) - stageOf(b));
  if (!first) return undefined;
  const pods = waiting.filter((pod) => stageOf(pod) === stageOf(first));
  const lastStepOf = (pod: Pod): number | undefined =>
    latest([newestTimeOn(pod), eventsAbout(pod, events).findLast(({ reason }) => reason === 'Pulled')?.lastAt]);
  const warnings = pods.flatMap((pod) => eventsAbout(pod, events).findLast(({ type }) => type === 'Warning') ?? []);
  const [probe] = pods.flatMap((pod) => failingProbeOf(pod, events) ?? []);
  const kills = probe ? events.filter(({ reason, message }) => reason === 'Killing' && /failed \w+ probe/.test(message)) : [];
  // A liveness probe may restart it every few minutes, which is no new start.
  const startOf = (pod: Pod): number | undefined => {
    const own = failingProbeOf(pod, events);
    if (own && restartsOf([pod]) > 0) return latest([own.firstAt, podCondition(pod, 'Ready')?.since]);
    const isReplacement = own && reading.model.state === 'Pending' && wasNeverReady(pod);
    return (isReplacement ? probeFailedBefore(pod, kills, events) : undefined) ?? newestTimeOn(pod);
  };
  return {
    ...whatPodsWaitFor(first, pods, reading),
    ...(/command not found|: not found|executable file not found/.test(probe?.message ?? '') && {
      nextStep: 'The image lacks the command that the probe runs. Add it to the image, or give the container another probe.',
    }),
    // A pod that is not ready may have waited for a peer that has only just started.
    since: isPending(first) ? earliest(pods.map(lastStepOf)) : latest(all.map(startOf)),
    pods,
    warning: probe ?? warnings.sort((a, b) => (b.lastAt ?? 0) - (a.lastAt ?? 0))[0],
    command: aboutPod('describe', pods),
  };
}

function absentPods(reading: Reading): Stall | undefined {
  const { subject, model, workload } = reading;
  const short = model.replicas.filter(({ absent, enough }) => absent > 0 && enough !== 0);
  // Once it says Running, an absent pod is a disagreement.
  if (model.state === 'Running' || (subject.pods.length > 0 && short.length === 0)) return undefined;
  const allowedAt = latest([subject.job?.createdAt, model.resumedAt, model.stateSince, workload?.admitted?.since]);
  // Nothing records when Volcano admitted it, or when a pod was deleted.
  const isDated = subject.pods.length === 0 && model.state !== 'Restarting' && !podGroupOf(subject);
  const which = subject.pods.length > 0 ? `no pod for ${joined(short.map(({ type }) => type))}` : 'no pod';
  return {
    what: `${workload?.admitted ? 'it is admitted, and ' : ''}${model.operator} has created ${which}`,
    since: isDated ? allowedAt : undefined,
    notBefore: latest([allowedAt, model.countsHeldUntil]),
    nextStep: checkOperator(reading),
  };
}

function staysSuspended(reading: Reading): Stall | undefined {
  const { workload, model, subject, context } = reading;
  if (workload?.admitted) {
    return {
      what: `Kueue admitted it to ${workload.admitted.by}, and it is still suspended`,
      since: latest([workload.admitted.since, model.state === 'Suspended' ? model.stateSince : undefined]),
      patienceMs: RESUME_PATIENCE,
      rule: 'Kueue resumes a job once it has admitted it. Until then, the job holds quota and runs nothing.',
      nextStep: model.suspendAsked
        ? "Read Kueue's log for this job. A webhook or another controller may refuse or undo the resume."
        : checkOperator(reading),
    };
  }
  if (workload || subject.pods.some(isActive)) return undefined;
  if (!model.suspendAsked) {
    const what = `suspend is no longer set, and it still says ${saidState(reading)}`;
    return { what, since: undefined, patienceMs: RESUME_PATIENCE, nextStep: checkOperator(reading) };
  }
  const isQueued = subject.job?.labels[KUEUE_QUEUE_LABEL] !== undefined && !subject.job.owner;
  if (!isQueued || context.lacks(WORKLOADS.resource)) return undefined;
  return {
    what: 'it names a Kueue queue, and Kueue has created no Workload for it',
    since: latest([subject.job?.createdAt, model.stateSince]),
    nextStep: 'Check that Kueue runs, and that its integration for this kind of job is on.',
  };
}

function stallOf(reading: Reading): Stall | undefined {
  const { subject, model, workload, live } = reading;
  if (workload?.waiting) return workload.retryDue;
  if (model.state === 'Suspended' || (live && model.suspendAsked)) return staysSuspended(reading);
  if (!live || model.outcome || model.unknownOutcome) return undefined;
  const group = podGroupOf(subject);
  if (group?.phase === 'Pending') return undefined;
  if (group?.phase === '' && !subject.pods.some(({ node }) => node)) {
    return {
      what: 'the Volcano scheduler has not processed its PodGroup',
      since: group.object.createdAt,
      nextStep: 'Check that the Volcano scheduler runs, and that the queue exists.',
      ...queueBarOf(subject),
    };
  }
  if (subject.pods.some((pod) => isActive(pod) && isPulling(pod, subject.events))) return undefined;
  const isInitAtWork = subject.pods.some((pod) => isActive(pod) && isInInitStep(pod));
  const mayScale = workload?.isScaling ?? reading.context.lacks(WORKLOADS.resource);
  const gate = subject.kind.knownByPods ? KUEUE_POD_GATE : KUEUE_ELASTIC;
  const isQueued = (pod: Pod): boolean => mayScale && pod.schedulingGates.includes(gate);
  const unstarted = model.replicas.flatMap(unstartedIn).filter((pod) => !isQueued(pod));
  const byPods = stalledPods(reading, unstarted, isInitAtWork);
  return byPods ?? (isInitAtWork ? undefined : (model.startsWhen ?? absentPods(reading)));
}

/** Kueue's own Warnings are on the job too. */
const newestJobWarning = ({ subject }: Reading): ClusterEvent | undefined =>
  subject.events.findLast(
    (event) => event.type === 'Warning' && event.about.uid === subject.job?.uid && !isTrainwatchEvent(event),
  );

export const startStalled: Rule = (reading) => {
  const { subject, model, seesPods } = reading;
  const stall = subject.job?.deletionAt === undefined && subject.job && seesPods ? stallOf(reading) : undefined;
  if (!stall) return undefined;
  const warning = stall.warning ?? operatorWarning(reading, stall.since) ?? (stall.pods ? undefined : newestJobWarning(reading));
  return {
    code: 'start-stalled',
    rule: 'A job that no queue holds, and that pulls no image and runs no init step, starts within 15 minutes.',
    command: describeJob(reading),
    patienceMs: START_PATIENCE,
    ...stall,
    message: `The job has not started: ${stall.what}.${warning ? ` ${warning.reason}: ${warning.message}` : ''}`,
    evidence: warning && [describeEvent(warning)],
    nextStep: (warning && !stall.pods ? undefined : stall.nextStep) ?? 'Fix what the Warning names.',
    nodes: nodesOf(stall.pods ?? []),
    // If other pods run, the job may still be training.
    idle: model.state === 'Running' ? stall.pods?.filter(isPending) : subject.pods.filter(occupiesNode),
  };
};
