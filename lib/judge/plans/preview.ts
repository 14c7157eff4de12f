import type { ActionName, Plan } from '@/lib/api/actions';
import type { Verdict } from '../judge';
import type { Pod } from '@/lib/model/objects/types';
import { gpusHeldBy, hasEnded, isTerminating, nodeLossOf } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { podsThat } from '@/lib/util/words';
import { keptRunning } from './clean-up';
import { commandFor } from './commands';
import { decide, type Decision } from './decide';

export type Preview = Omit<Plan, 'id' | 'job' | 'cluster' | 'denied'>;

const FINISHING: ActionName[] = ['complete', 'cleanUp', 'completeAndCleanUp', 'markFailed'];

function whyKept(pod: Pod, action: ActionName, { model }: Reading): string {
  if (isTerminating(pod)) return 'Already terminating.';
  if (!FINISHING.includes(action)) return 'Not changed by this action.';
  return hasEnded(pod) ? 'Ended, with no GPU held; the logs stay.' : `Left running: ${model.removal.policy}.`;
}

/** Only a kubelet that answers frees a GPU, and a shared claim is freed with its last pod. */
function gpusFreedBy(deleted: readonly Pod[], all: readonly Pod[]): number {
  const stopped = new Set(deleted.filter((pod) => !isTerminating(pod) && !nodeLossOf(pod)));
  return gpusHeldBy(all) - gpusHeldBy(all.filter((pod) => !stopped.has(pod)));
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
    gpusFreedByOperator: 0,
    steps: [],
    warnings: [],
  };
  if (!decision.offered || !reading) {
    const overridable = reading !== undefined && !error && decide(action, reading, true).offered;
    return { ...empty, offered: false, override: false, overridable, confirmByName: false };
  }
  const { pods, podsToFollow, recipe } = decision;
  const going = new Set([...pods, ...podsToFollow]);
  // New pods take the GPUs again.
  const freedBy = (deleted: Pod[]): number => (recipe.replacesPods ? 0 : gpusFreedBy(deleted, reading.subject.pods));
  const stranded = [...going].filter(nodeLossOf);
  const warnings = [
    ...recipe.warnings,
    ...(stranded.length > 0 && action !== 'forceRemove'
      ? [`${podsThat(stranded, 'is', 'are')} on a lost node, and will stay terminating. That frees no GPU.`]
      : []),
    ...(going.size > 0 ? ['The logs of deleted pods are lost.'] : []),
  ];
  return {
    ...empty,
    offered: true,
    override: decision.isOverride,
    overridable: false,
    onlyBeyondPolicy: decision.onlyBeyondPolicy || undefined,
    podsKeptByPolicy: (FINISHING.includes(action) && keptRunning(reading).filter((pod) => !going.has(pod)).length) || undefined,
    podsBeyondPolicy: decision.podsBeyondPolicy || undefined,
    confirmByName: decision.isGrave,
    pods: pods.map(({ name }) => name),
    podsRemovedByOperator: podsToFollow.map(({ name }) => name),
    podsKept: reading.subject.pods
      .filter((pod) => !going.has(pod))
      .map((pod) => ({ name: pod.name, why: whyKept(pod, action, reading) })),
    gpusFreed: freedBy(pods),
    gpusFreedByOperator: freedBy([...going]) - freedBy(pods),
    steps: recipe.steps.map((step) => ({ description: step.description, command: commandFor(step, kubeContext) })),
    warnings,
  };
}
