import type { Pod } from '@/lib/model/objects/types';
import { TRACKING_FINALIZER } from '@/lib/model/pods';
import { joined, named } from '@/lib/util/words';
import { offer, refuse, type Decider } from './decision';
import { deleteObject } from '@/lib/model/steps';

/** How to get rid of pods that are stuck terminating. */
export function adviceOnStuck(pods: readonly Pod[]): string {
  if (pods.some(({ finalizers }) => finalizers.length === 0))
    return 'Check the node. If it will not come back, Force-remove the pod.';
  const others = [...new Set(pods.flatMap(({ finalizers }) => finalizers))].filter((name) => name !== TRACKING_FINALIZER);
  if (others.length > 0) return `Find the controller that owns the finalizer ${joined(others)}.`;
  return 'The Job controller keeps the pod until it has Failed. If its node will not come back, delete the Node or give it the taint node.kubernetes.io/out-of-service. Otherwise check that the Job controller runs.';
}

export const forceRemove: Decider = (reading, override) => {
  const { subject, context, model, live } = reading;
  const overdue = subject.pods.filter(({ deletionAt }) => deletionAt !== undefined && context.clock.hasPassed(deletionAt));
  if (overdue.length === 0) return refuse('No pod is stuck terminating.');
  const pods = overdue.filter(({ finalizers }) => finalizers.length === 0);
  if (pods.length === 0)
    return refuse(`A finalizer holds the pods that are stuck, and forcing would not remove them. ${adviceOnStuck(overdue)}`);
  const reason = `${named(pods)} should have been removed by now.`;
  if (!override) return refuse(`${reason} Forcing needs an override, because the process may still run.`);
  const steps = pods.map((pod) => ({ ...deleteObject(pod, ' at once, without waiting for its kubelet'), force: true }));
  const consequences = model.writes.afterPodsGo?.(pods) ?? {
    warnings: live ? ['The job is live, so its operator may create a new pod in its place.'] : [],
  };
  const warning = 'The process may still run on its node, holding its GPUs and writing to shared storage beside its replacement.';
  return offer(reading, { steps, ...consequences }, reason, { isOverride: true, warnings: [warning] });
};
