import { hasEnded, isActive, isReady, podCondition } from '@/lib/model/pods';
import { earliest, latest, MINUTE } from '@/lib/model/time';
import { podsThat } from '@/lib/util/words';
import { aboutPod, nodesOf, type Rule } from './candidate';

export const INIT_PATIENCE = 10 * MINUTE;

export const stuckInitializing: Rule = ({ model, live, context }) => {
  const leader = model.replicas.find(({ role }) => role === 'leader');
  if (!leader) return undefined;
  const isLeaderPast = leader.pods.length === 0 ? !live : leader.pods.some((pod) => isReady(pod) || hasEnded(pod));
  if (!isLeaderPast) return undefined;
  const stuck = model.replicas
    .filter((replica) => replica !== leader)
    .flatMap(({ pods }) => pods.filter((pod) => isActive(pod) && podCondition(pod, 'Initialized')?.holds === false))
    .flatMap((pod) => {
      const initialized = podCondition(pod, 'Initialized');
      // Any that run before the last are native sidecars.
      const running = pod.containers.findLast(({ init, state }) => init && state === 'running');
      const since = running && (initialized?.since ?? running.startedAt);
      return since !== undefined && context.clock.hasPassed(since + INIT_PATIENCE)
        ? [{ pod, since, container: running?.name ?? '' }]
        : [];
    });
  if (!stuck[0]) return undefined;
  const pods = stuck.map(({ pod }) => pod);
  const since = earliest(stuck.map((one) => one.since));
  return {
    code: 'stuck-initializing',
    message: `${podsThat(pods, 'is', 'are')} still in init container ${stuck[0].container}, though the ${leader.type} has started.`,
    since,
    notBefore: latest(leader.pods.filter(isReady).map((pod) => podCondition(pod, 'Ready')?.since)),
    pods,
    nodes: nodesOf(pods),
    rule: `A worker's init container waits for the ${leader.type}. That normally takes less than ten minutes.`,
    nextStep: "Read the init container's log. Often the name that it waits for does not resolve from its node.",
    command: aboutPod('logs', pods, '-c', stuck[0].container),
  };
};
