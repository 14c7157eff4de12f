// Warnings about pods that have started.
import { joinLists, mapDefined } from '@/lib/util/collections';
import { KUEUE_ELASTIC } from '@/lib/model/objects/resources';
import { adviceOnStuck } from '../plans/force-remove';
import * as pod from '@/lib/model/pods';
import { earliest, latest, MINUTE, SECOND } from '@/lib/model/time';
import { counted, joined, kubectl, lineEach, podsThat, span } from '@/lib/util/words';
import { aboutPod, nodesOf, type Rule } from './candidate';

export const OUT_OF_STEP = 5 * MINUTE;

const sidecarBlocksCompletion: Rule = ({ model, subject }) => {
  const blocked = model.replicas.flatMap(({ pods, container }) =>
    mapDefined(pods, (one) => {
      const trainer = pod.trainingContainer(one, container);
      const exit = trainer?.exit;
      const willRestart = one.restartPolicy === 'Always' || (one.restartPolicy === 'OnFailure' && exit?.code !== 0);
      if (!trainer || !exit || willRestart || !pod.isRunning(one) || pod.isTerminating(one)) return undefined;
      const sidecars = one.containers.filter(({ init, state }) => !init && state === 'running').map(({ name }) => name);
      return sidecars.length > 0 ? { pod: one, trainer: trainer.name, exit, sidecars } : undefined;
    }),
  );
  const [first] = blocked;
  // Where the pods' end is not the workload's, another container may be its controller's, and still at work.
  if (!first || !subject.job || (subject.kind.knownByPods && model.deciders.length === 0)) return undefined;
  const pods = blocked.map((one) => one.pod);
  const blockedPods = new Set(pods);
  const isJobHeld =
    model.deciders.length > 0 && model.deciders.every((decider) => blockedPods.has(decider) || pod.hasEnded(decider));
  return {
    code: 'sidecar-blocks-completion',
    message: `Training has exited in ${pods.length === 1 ? first.pod.name : `${pods.length} pods`}; only ${joined(first.sidecars)} still runs.`,
    since: earliest(blocked.map(({ exit }) => exit.at)),
    pods,
    evidence: lineEach(
      blocked,
      (one) => `In ${one.pod.name}, ${one.trainer} exited with ${one.exit.code}, and ${joined(one.sidecars)} runs.`,
    ),
    rule: 'A pod ends only when all its containers have ended, so the job will not end by itself.',
    nextStep: `${
      blocked.some(({ exit }) => exit.code !== 0)
        ? 'The training failed: read its log, then delete the job.'
        : `If the training is done, ${subject.kind.knownByPods ? 'save its log and delete it' : 'Complete it with an override'}.`
    } Next time, make the sidecar an init container with restartPolicy Always.`,
    command: aboutPod('logs', pods, '-c', first.trainer),
    idle: isJobHeld ? subject.pods : pods,
  };
};

const podStuckTerminating: Rule = ({ subject, context }) => {
  const pods = subject.pods.filter(({ deletionAt }) => deletionAt !== undefined && context.clock.hasPassed(deletionAt));
  if (pods.length === 0) return undefined;
  return {
    code: 'pod-stuck-terminating',
    message: `${podsThat(pods, 'is', 'are')} stuck terminating.`,
    since: earliest(pods.map(({ deletionAt }) => deletionAt)),
    pods,
    nodes: nodesOf(pods),
    evidence: lineEach(
      pods,
      ({ name, deletionAt = 0, deletionAskedAt = 0, finalizers }) =>
        `${name} was given ${span((deletionAt - deletionAskedAt) / SECOND)} to shut down. Finalizers: ${finalizers.join(', ') || 'none'}.`,
    ),
    rule: 'A deleted pod is removed when its kubelet confirms that it has stopped, and no finalizer holds it.',
    nextStep: adviceOnStuck(pods),
    command: aboutPod('describe', pods),
  };
};

const nodeLost: Rule = ({ subject }) => {
  const pods = subject.pods.filter(pod.nodeLossOf);
  if (pods.length === 0) return undefined;
  const nodes = nodesOf(pods);
  return {
    code: 'node-lost',
    message: `${nodes.length > 1 ? `${nodes.length} nodes have` : `Node ${nodes[0] ?? 'unknown'} has`} stopped reporting, with ${counted(pods.length, 'pod')} of this job.`,
    since: earliest(pods.map((one) => pod.nodeLossOf(one)?.since)),
    pods,
    nodes,
    rule: "A lost node's pods keep their last phase, even if they have stopped.",
    nextStep: 'Check the node. If it will not come back, delete the Node, which removes its pods.',
    command: nodes[0] && kubectl(undefined, 'describe', 'node', nodes[0]),
  };
};

const replicaOutOfStep: Rule = ({ model, live, subject }) => {
  if (!live || model.unknownOutcome) return undefined;
  if (model.leaderReplaced) {
    const { what, rule = '', nextStep = '' } = model.leaderReplaced;
    return {
      ...model.leaderReplaced,
      code: 'replica-out-of-step',
      message: `${what}; the training may be lost.`,
      rule,
      nextStep,
    };
  }
  if (subject.job?.labels[KUEUE_ELASTIC] === 'true') return undefined;
  const trainers = joinLists(
    model.replicas.map((replica) =>
      replica.pods
        .filter(pod.isActive)
        .map((one) => ({ pod: one, replica, container: pod.trainingContainer(one, replica.container) })),
    ),
  );
  const firstStart = earliest(
    trainers.map(({ container }) => (container?.state === 'running' ? container.startedAt : undefined)),
  );
  if (firstStart === undefined) return undefined;
  const late = mapDefined(trainers, ({ pod: one, replica, container }) => {
    // A LeaderWorkerSet may create its workers only once the leader is ready, and replaces a group as a whole.
    const at = latest([subject.kind.recreatedBy ? undefined : one.createdAt, container && pod.restartedAt(container)]);
    const isExempt = replica.startsFreely || replica.restartsWithGroup || replica.role === 'launcher';
    return !isExempt && at !== undefined && at - firstStart >= OUT_OF_STEP ? { pod: one, at } : undefined;
  });
  if (late.length === 0) return undefined;
  const pods = late.map((one) => one.pod);
  return {
    code: 'replica-out-of-step',
    message: `${podsThat(pods, 'restarted', 'restarted')} while its peers kept running; the training may hang.`,
    since: earliest(late.map(({ at }) => at)),
    pods,
    evidence: lineEach(
      late,
      (one) => `${one.pod.name} restarted ${span((one.at - firstStart) / SECOND)} after a peer that still runs.`,
    ),
    rule: 'The job is not elastic, so a replica that starts alone may never join the others. This is not certain.',
    nextStep: 'Check in the logs that the steps still advance. If not, restart the whole job.',
    command: aboutPod('logs', pods, '--tail=20'),
  };
};

const replicaLost: Rule = ({ model, subject, live }) => {
  const { lostPods: pods = [], outcome, policyDue } = model;
  if (!live || outcome || policyDue || !pods[0] || !subject.pods.some(pod.isActive)) return undefined;
  const exit = pods[0].containers.find((container) => container.exit?.code)?.exit;
  const cause = pods[0].message ?? (exit && `exit ${exit.code}, ${pod.exitInWords(exit)}`);
  return {
    code: 'replica-lost',
    message: `${podsThat(pods, 'has', 'have')} failed and will not be replaced${cause ? `: ${cause}` : '.'}`,
    since: earliest(pod.endsOf(pods, subject.events)),
    pods,
    nodes: nodesOf(pods),
    rule: `The job is not elastic, ${model.operator} does not replace a Failed pod, and no policy applies. The others may wait forever.`,
    nextStep: "Read the failed pod's log. Then restart the job to start all its pods again, or delete it.",
    command: aboutPod('logs', pods, '--tail=50'),
  };
};

export const RUNNING_NOTICES: Rule[] = [sidecarBlocksCompletion, podStuckTerminating, nodeLost, replicaLost, replicaOutOfStep];
