import type { ActionName, Plan } from '@/lib/api/actions';
import type { Verdict } from '../judge';
import type { Pod } from '../objects/types';
import { gpusHeldBy, hasEnded, isTerminating } from '../pods';
import type { Reading } from '../subject';
import { commandFor } from './commands';
import { decide, type Decision } from './decide';

export type Preview = Omit<Plan, 'id' | 'job' | 'cluster' | 'denied'>;

function whyKept(pod: Pod, action: ActionName, { model }: Reading): string {
  if (isTerminating(pod)) return 'Already terminating.';
  if (action !== 'complete' && action !== 'cleanUp' && action !== 'markFailed') return 'Not touched by this action.';
  return hasEnded(pod) ? 'Ended, with no GPU held; the logs stay.' : `Left running: ${model.removal.policy}.`;
}

/** What a person is shown before they confirm. */
export function previewOf(
  action: ActionName,
  decision: Decision,
  { reading, error }: Verdict,
  kubeContext: string | undefined,
): Preview {
  const empty = {
    action,
    reason: decision.reason,
    pods: [],
    podsRemovedByOperator: [],
    podsKept: [],
    gpusFreed: 0,
    steps: [],
    warnings: [],
  };
  if (!decision.offered || !reading) {
    const overridable = reading !== undefined && !error && decide(action, reading, true).offered;
    return { ...empty, offered: false, override: false, overridable, confirmByName: false };
  }
  const { pods, podsToFollow, recipe } = decision;
  const going = new Set([...pods, ...podsToFollow]);
  return {
    ...empty,
    offered: true,
    override: decision.isOverride,
    overridable: false,
    confirmByName: decision.isGrave,
    pods: pods.map(({ name }) => name),
    podsRemovedByOperator: podsToFollow.map(({ name }) => name),
    podsKept: reading.subject.pods
      .filter((pod) => !going.has(pod))
      .map((pod) => ({ name: pod.name, why: whyKept(pod, action, reading) })),
    // New pods take the GPUs again.
    gpusFreed: recipe.replacesPods ? 0 : gpusHeldBy([...going]),
    steps: recipe.steps.map((step) => ({ description: step.description, command: commandFor(step, kubeContext) })),
    warnings: [...recipe.warnings, ...(going.size > 0 ? ['The logs of the pods that go are deleted with them.'] : [])],
  };
}
