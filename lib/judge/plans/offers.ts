// Which actions a row and a job's own view show.
import { ACTION_NAMES, ROUTINE_ACTIONS, type ActionName, type Offer, type Offers } from '@/lib/api/actions';
import { FINDINGS } from '@/lib/api/findings';
import type { Verdict } from '../judge';
import { gpusHeldBy } from '@/lib/model/pods';
import { keptRunning } from './clean-up';
import { decisionFor } from './decide';
import { isTrainingDone } from './training-notes';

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

/** A row offers to undo Keep only where automatic clean-up would have something to do. */
function keepingOf(verdict: Verdict): ActionName[] {
  if (isScheduled(verdict)) return ['keep'];
  return verdict.findings.some(({ code }) => FINDINGS[code].reclaim) ? ['stopKeeping'] : [];
}

/** The remedies of its findings. A training that is done is not restarted, and only its log can say that it is. */
function remediesOf(verdict: Verdict): ActionName[] {
  return verdict.findings.flatMap(({ code }) => {
    const { remedies = [], restsOn } = FINDINGS[code];
    const isUseless = (action: ActionName): boolean =>
      action === 'restart' &&
      (code === 'policy-not-applied' ? !verdict.reading?.model.writes.restart : (isTrainingDone(verdict) ?? restsOn === 'logs'));
    return remedies.filter((action) => !isUseless(action));
  });
}

const calledFor = (action: ActionName, remedies: ActionName[]): true | undefined =>
  (ROUTINE_ACTIONS.includes(action) && remedies.includes(action)) || undefined;

export function rowOffersOf(verdict: Verdict): Offers {
  const offer = (action: ActionName): Offer => ({ offered: decisionFor(action, verdict).offered });
  const offers: Offers = { complete: offer('complete'), cleanUp: { ...offer('cleanUp'), ...keptOffer(verdict) } };
  const remedies = remediesOf(verdict);
  for (const action of [...remedies, ...keepingOf(verdict)]) {
    const call = calledFor(action, remedies);
    if (offer(action).offered) offers[action] = { offered: true, calledFor: call };
    else if (call && !verdict.reading?.model.policyDue && decisionFor(action, verdict, true).offered)
      offers[action] = { offered: false, overridable: true, calledFor: call };
  }
  return offers;
}

export function offersOf(verdict: Verdict): Offers {
  const wanted = remediesOf(verdict);
  const offer = (action: ActionName): Offer => {
    const decision = decisionFor(action, verdict);
    const { offered, reason } = decision;
    return {
      offered,
      reason,
      pods: decision.offered ? decision.pods.map(({ name }) => name) : [],
      overridable: !offered && decisionFor(action, verdict, true).offered,
      calledFor: calledFor(action, wanted),
    };
  };
  // Complete's own dialog offers to run Clean Up too.
  const isListed = (action: ActionName): boolean =>
    action !== 'completeAndCleanUp' && (action !== 'keep' || isScheduled(verdict));
  const remedies = ACTION_NAMES.filter(isListed)
    .map((action) => [action, offer(action)] as const)
    .filter(([, one]) => one.offered || one.overridable || one.calledFor);
  const always = { complete: offer('complete'), cleanUp: { ...offer('cleanUp'), ...keptOffer(verdict) } };
  return { ...always, ...Object.fromEntries(remedies.filter(([action]) => !(action in always))) };
}
