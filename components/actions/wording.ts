import { ACTIONS, type ActionName, type Plan, type PlanStep } from '@/lib/api/actions';
import { parseJobId } from '@/lib/api/paths';
import { onCluster } from '@/lib/judge/triage/clusters';
import { plural } from '@/lib/util/format';

/** These stop or remove something that may be wanted. */
const DESTRUCTIVE: ReadonlySet<ActionName> = new Set([
  'cleanUp',
  'completeAndCleanUp',
  'markFailed',
  'restart',
  'abort',
  'suspend',
  'forceRemove',
  'delete',
]);

export function isDestructive(plan: Plan): boolean {
  return plan.override || plan.confirmByName || DESTRUCTIVE.has(plan.action);
}

/** `NAMESPACE/NAME`, and ` on CLUSTER` if there are several. */
export function displayName(id: string): string {
  const job = parseJobId(id);
  return job ? onCluster(`${job.namespace}/${job.name}`, job.cluster) : id;
}

export function podsLost(plan: Plan): string[] {
  return [...plan.pods, ...plan.podsRemovedByOperator];
}

export type Figure = [label: string, count: number];

/** What the plans do to pods and GPUs, if anything. */
export function figuresOf(plans: Plan[]): Figure[] {
  const sum = (count: (plan: Plan) => number): number => plans.reduce((total, plan) => total + count(plan), 0);
  const lost = sum((plan) => podsLost(plan).length);
  const kept = sum((plan) => plan.podsKept.length);
  if (lost + kept === 0) return [];
  // Complete removes no pod itself, and an operator that is down will not either.
  const leftToOperator = lost > 0 && plans.every(({ pods }) => pods.length === 0);
  const pods: Figure[] = [
    [leftToOperator ? 'Pods that the operator then deletes' : 'Pods to delete', lost],
    ['Pods that stay', kept],
  ];
  // Their new pods take GPUs, so none is freed.
  if (plans.some(({ action }) => ['restart', 'resume', 'revive', 'runAgain'].includes(action))) return pods;
  const freed: Figure = ['GPUs freed', sum((plan) => plan.gpusFreed)];
  const byOperator: Figure = ['GPUs the operator then frees', sum((plan) => plan.gpusFreedByOperator)];
  if (byOperator[1] === 0) return [...pods, freed];
  return freed[1] === 0 ? [...pods, byOperator] : [...pods, freed, byOperator];
}

/** The button says what it will remove. */
export function confirmLabel(plan: Plan): string {
  const { label } = ACTIONS[plan.action];
  if (plan.action === 'runAgain' && plan.confirmByName) return 'Delete and Run Again';
  const removesPods = plan.pods.length > 0 && (plan.action === 'cleanUp' || plan.action === 'forceRemove');
  return removesPods ? `${label} ${plural(plan.pods.length, 'pod')}` : label;
}

/** As in a plan, a step that fails stops the rest. */
export const asScript = (steps: readonly PlanStep[]): string => steps.map(({ command }) => command).join(' &&\n');

export function describeOverride({ onlyBeyondPolicy, restart }: Plan): string {
  if (onlyBeyondPolicy) return 'It deletes running pods that the job’s own policy keeps.';
  return restart
    ? 'This restart has a risk: read the warnings below.'
    : 'It does something that the job’s own policy would not do.';
}
