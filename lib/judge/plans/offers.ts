// Which actions a row and a job's own view show.
import { ACTION_NAMES, type ActionName, type Offer, type Offers } from '@/lib/api/actions';
import { FINDINGS } from '@/lib/api/findings';
import type { Verdict } from '../judge';
import { gpusHeldBy } from '@/lib/model/pods';
import { keptRunning } from './clean-up';
import { decisionFor } from './decide';

function keptOffer(verdict: Verdict): Pick<Offer, 'overridable' | 'kept'> {
  const { reading, findings } = verdict;
  const decision = findings.some(({ code }) => code === 'pods-kept-by-policy')
    ? decisionFor('cleanUp', verdict, true)
    : undefined;
  if (!reading || !decision?.offered || keptRunning(reading).length === 0) return {};
  const kept = {
    pods: decision.pods.length,
    gpus: gpusHeldBy(decision.pods),
    mayStillWork: !decision.onlyBeyondPolicy || undefined,
  };
  return { overridable: !decisionFor('cleanUp', verdict).offered, kept };
}

const isScheduled = ({ reading }: Verdict): boolean => reading?.context.signals?.reclaim !== undefined;

export function rowOffersOf(verdict: Verdict): Offers {
  const offer = (action: ActionName): Offer => ({ offered: decisionFor(action, verdict).offered });
  const offers: Offers = { complete: offer('complete'), cleanUp: { ...offer('cleanUp'), ...keptOffer(verdict) } };
  const remedies = verdict.findings.flatMap(({ code }) => FINDINGS[code].remedies ?? []);
  for (const action of isScheduled(verdict) ? [...remedies, 'keep' as const] : remedies) {
    if (offer(action).offered) offers[action] = { offered: true };
  }
  return offers;
}

export function offersOf(verdict: Verdict): Offers {
  const offer = (action: ActionName): Offer => {
    const decision = decisionFor(action, verdict);
    const { offered, reason } = decision;
    return {
      offered,
      reason,
      pods: decision.offered ? decision.pods.map(({ name }) => name) : [],
      overridable: !offered && decisionFor(action, verdict, true).offered,
    };
  };
  // Complete's own dialog offers to run Clean Up too.
  const isListed = (action: ActionName): boolean =>
    action !== 'completeAndCleanUp' && (action !== 'keep' || isScheduled(verdict));
  const remedies = ACTION_NAMES.filter(isListed)
    .map((action) => [action, offer(action)] as const)
    .filter(([, { offered, overridable }]) => offered || overridable);
  const always = { complete: offer('complete'), cleanUp: { ...offer('cleanUp'), ...keptOffer(verdict) } };
  return { ...always, ...Object.fromEntries(remedies.filter(([action]) => !(action in always))) };
}
