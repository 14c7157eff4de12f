import { ACTIONS, type ActionName, type Plan } from '@/lib/api/actions';
import { parseJobId } from '@/lib/api/paths';
import { plural } from '@/lib/browser/format';

/** These stop or remove something that may be wanted. */
const DESTRUCTIVE: ReadonlySet<ActionName> = new Set(['cleanUp', 'markFailed', 'restart', 'abort', 'suspend', 'forceRemove']);

export function isDestructive(plan: Plan): boolean {
  return plan.override || DESTRUCTIVE.has(plan.action);
}

/** `NAMESPACE/NAME` */
export function displayName(id: string): string {
  const job = parseJobId(id);
  return job ? `${job.namespace}/${job.name}` : id;
}

export function podsLost(plan: Plan): string[] {
  return [...plan.pods, ...plan.podsRemovedByOperator];
}

/** Complete removes no pod itself, and an operator that is down will not either. */
export function podsLostLabel(plans: Plan[]): string {
  const leftToOperator =
    plans.every(({ pods }) => pods.length === 0) && plans.some((plan) => plan.podsRemovedByOperator.length > 0);
  return leftToOperator ? 'Pods then due to go' : 'Pods that go';
}

/** The button says what it will remove. */
export function confirmLabel(plan: Plan): string {
  const { label } = ACTIONS[plan.action];
  const removesPods = plan.pods.length > 0 && (plan.action === 'cleanUp' || plan.action === 'forceRemove');
  return removesPods ? `${label} ${plural(plan.pods.length, 'pod')}` : label;
}
