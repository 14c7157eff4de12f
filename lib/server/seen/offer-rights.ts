import { ACTION_NAMES, type ActionName, type Offers } from '@/lib/api/actions';
import type { Verdict } from '@/lib/judge/judge';
import { decisionFor } from '@/lib/judge/plans/decide';
import { distinctRights, rightsOf, type Right } from '@/lib/model/steps';

export type OfferRights = [ActionName, Right[]][];

/** The rights that each offered action would use. */
export function rightsFor(offers: Offers, verdict: Verdict): OfferRights {
  return ACTION_NAMES.flatMap((action): OfferRights => {
    const offer = offers[action];
    const decision = offer?.offered || offer?.overridable ? decisionFor(action, verdict, !offer.offered) : undefined;
    return decision?.offered ? [[action, distinctRights(decision.recipe.steps.flatMap(rightsOf))]] : [];
  });
}

/** The actions that a person may not run, and why. */
export type Denials = [ActionName, string][];

export function withDenials(offers: Offers, denials: Denials): Offers {
  const marked = { ...offers };
  for (const [action, denied] of denials) {
    const offer = offers[action];
    if (offer) marked[action] = { ...offer, denied };
  }
  return marked;
}
