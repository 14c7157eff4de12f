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

/** The button says what it will remove. */
export function confirmLabel(plan: Plan): string {
  const { label } = ACTIONS[plan.action];
  const removesPods = plan.pods.length > 0 && (plan.action === 'cleanUp' || plan.action === 'forceRemove');
  return removesPods ? `${label} ${plural(plan.pods.length, 'pod')}` : label;
}
