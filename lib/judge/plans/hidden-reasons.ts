// Actions are decided from all objects. These remove the reasons and steps that name objects which a person may not list.
import { ACTION_NAMES, type Offers, type Plan } from '@/lib/api/actions';
import type { Step } from '@/lib/model/steps';
import type { Subject } from '@/lib/model/subject';

const HIDDEN_REASON = 'The reason comes from objects that you may not list.';

export function holdsAny({ children, events }: Subject, hidden: readonly string[]): boolean {
  return [...children, ...events].some(({ resource }) => hidden.includes(resource));
}

/** `seen` are the offers as judged without the hidden objects. A reason is kept where it follows from those too. */
export function offersWithoutHidden(whole: Offers, seen: Offers): Offers {
  const offers = { ...whole };
  for (const action of ACTION_NAMES) {
    const offer = whole[action];
    if (offer && offer.reason !== seen[action]?.reason) offers[action] = { ...offer, reason: HIDDEN_REASON };
  }
  return offers;
}

export function planWithoutHidden(plan: Plan, steps: readonly Step[], seenReason: string, hidden: readonly string[]): Plan {
  return {
    ...plan,
    reason: plan.reason === seenReason ? plan.reason : HIDDEN_REASON,
    steps: plan.steps.map((shown, index) => {
      const target = steps[index]?.target;
      return target && hidden.includes(target.resource)
        ? { description: `Write to a ${target.kind} that you may not list`, command: '' }
        : shown;
    }),
  };
}
