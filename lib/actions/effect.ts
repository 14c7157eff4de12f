// Whether a job, as read after an action's writes, shows what the action was for.
import type { ActionName } from '@/lib/api/actions';
import type { Verdict } from '@/lib/judge/judge';
import { WORKLOADS } from '@/lib/model/objects/resources';
import type { KubeObject, Pod } from '@/lib/model/objects/types';
import type { Decision } from '@/lib/judge/plans/decide';
import { isKept } from '@/lib/judge/plans/keep';
import { hasNotEnded, isActive, isNotTerminating, isTerminating } from '@/lib/model/pods';
import type { Reading, Subject } from '@/lib/model/subject';
import { joined, named } from '@/lib/util/words';

export interface Expected {
  action: ActionName;
  decision: Decision & { offered: true };
  before: Verdict;
}

/** They end a job or what it left, so it may be deleted straight after, as by a TTL of 0. */
const ENDING: ReadonlySet<ActionName> = new Set(['complete', 'markFailed', 'cleanUp', 'completeAndCleanUp', 'forceRemove']);

const controllerHint = ({ model }: Reading): string => `Check that ${model.operator} is running.`;

function podsStillThere(pods: readonly Pod[], after: Verdict | undefined, isThere = isNotTerminating): Pod[] {
  const uids = new Set(pods.map(({ uid }) => uid));
  return (after?.subject.pods ?? []).filter((pod) => uids.has(pod.uid) && isThere(pod));
}

function newPods(before: Verdict, after: Verdict): Pod[] {
  const known = new Set(before.subject.pods.map(({ uid }) => uid));
  return after.subject.pods.filter(({ uid }) => !known.has(uid));
}

function switchesWorkload({ decision }: Expected): boolean {
  return decision.recipe.steps.some(({ target }) => target.resource === WORKLOADS.resource);
}

/** Deactivating a Workload that waits is all there is to do. In any other case Kueue must act. */
function missingFromWorkload({ action, before }: Expected, after: Reading): string | undefined {
  const [old, now] = [before.reading?.workload, after.workload];
  if (!now || now.active !== (action === 'resume')) return 'The Workload does not show the change. Kueue may have undone it.';
  const hasKueueActed =
    action === 'resume'
      ? JSON.stringify(now.object.status) !== JSON.stringify(old?.object.status)
      : old?.waiting !== undefined || after.model.suspendAsked;
  return hasKueueActed
    ? undefined
    : 'The change is stored in the Workload, but Kueue has not acted on it. Check that Kueue is running.';
}

/** The job's state alone cannot show a new start: it may be the same as before, or come from our own write. */
function hasStartedAgain(expected: Expected, after: Verdict): boolean {
  const { action, decision, before } = expected;
  const state = after.reading?.model.state;
  if (action === 'revive') return state === 'Running' || newPods(before, after).length > 0;
  if (action === 'resume' && !switchesWorkload(expected))
    return state !== before.reading?.model.state || after.subject.pods.some(isActive);
  if (action !== 'restart' || state === 'Restarting' || state === 'Failed') return true;
  const { podsToFollow } = decision;
  return podsToFollow.length === 0 || podsStillThere(podsToFollow, after).length < podsToFollow.length;
}

function missingFromJob(expected: Expected, after: Verdict): string | undefined {
  const { reaches, otherwise } = expected.decision.recipe;
  const { reading } = after;
  if (!reading) return `The job was read back, but could not be judged. ${after.error}`;
  const inWorkload = switchesWorkload(expected) ? missingFromWorkload(expected, reading) : undefined;
  if (inWorkload) return inWorkload;
  const { state, phase } = reading.model;
  const says = `The job says ${phase ?? state}.`;
  const unanswered = `The write is stored, but nothing has acted on it yet. ${says} ${controllerHint(reading)}`;
  if (reaches && !reaches.includes(state)) {
    const hasMoved = state !== expected.before.reading?.model.state;
    if (otherwise) return `${otherwise} ${says}`;
    return hasMoved ? `The write is stored, but did not have the effect that was planned. ${says}` : unanswered;
  }
  if (expected.action === 'keep' && after.subject.job && !isKept(after.subject.job))
    return 'The job does not have the annotation.';
  if (expected.action === 'stopKeeping' && after.subject.job && isKept(after.subject.job))
    return 'The job still has the annotation. A deployment tool may have set it again.';
  if (!hasStartedAgain(expected, after)) return unanswered;
  // After Complete or Mark Failed, the pods are left to Clean Up. Which ended pods go differs between operator versions.
  const due = ENDING.has(expected.action) ? [] : expected.decision.podsToFollow.filter(hasNotEnded);
  const left = podsStillThere(due, after, isActive);
  return left.length > 0 ? `${says} Not stopped yet: ${named(left)}. ${controllerHint(reading)}` : undefined;
}

/** An operator that holds a deleted job only until its pods have terminated has done its part. */
function whyStillThere(
  { deletionAt, finalizers }: KubeObject,
  { kind, pods }: Subject,
  deleted: readonly Pod[],
): string | undefined {
  if (deletionAt === undefined || finalizers.length === 0) return 'The job is still there.';
  const waitsForPods =
    finalizers.every((name) => name === kind.finalizer) && deleted.length > 0 && pods.length > 0 && pods.every(isTerminating);
  return waitsForPods
    ? undefined
    : `The job is being deleted, but the finalizer ${joined(finalizers)} holds it. Check that its controller is running.`;
}

/** What does not show yet, or undefined once it all does. `after` is undefined if neither the job nor any pod of it is left. */
export function missingEffect(expected: Expected, after: Verdict | undefined): string | undefined {
  const { action, decision, before } = expected;
  const job = after?.subject.job?.uid === before.subject.job?.uid ? after?.subject.job : undefined;
  const deletesJob = decision.recipe.steps.some(({ op, target }) => op === 'delete' && target.uid === job?.uid);
  const held = after && job && deletesJob ? whyStillThere(job, after.subject, decision.pods) : undefined;
  if (held) return held;
  const left = podsStillThere(decision.pods, after, action === 'forceRemove' ? () => true : isNotTerminating);
  if (left.length > 0) return `Still there: ${named(left)}. The controller that should remove them may be down.`;
  // A copy was read back in the reply to its creation.
  if (action === 'delete' || action === 'runAgain') return undefined;
  if (after && after.subject.job?.uid === before.subject.job?.uid) return missingFromJob(expected, after);
  return ENDING.has(action) ? undefined : 'The job was deleted before the effect could be read back.';
}

/** Waiting does not fix this, so it is reported separately from a missing effect. */
export function podsMadeAgain({ action, before }: Expected, after: Verdict | undefined): string | undefined {
  const isSameJob = after && after.subject.job?.uid === before.subject.job?.uid;
  const pods =
    (action === 'cleanUp' || action === 'completeAndCleanUp') && isSameJob ? newPods(before, after).filter(isActive) : [];
  return pods.length > 0 ? `The operator has created ${named(pods)} again. Run Clean Up again.` : undefined;
}

/** Whether the job object alone can show the effect, which saves reading its pods. */
export function showsInJobAlone({ action, decision }: Expected): boolean {
  return ['complete', 'completeAndCleanUp', 'markFailed', 'keep', 'stopKeeping'].includes(action) && decision.pods.length === 0;
}
