import { beyondPolicyWarnings } from '@/lib/api/actions';
import { isFinished } from '@/lib/model/job';
import type { Pod } from '@/lib/model/objects/types';
import { hasNotEnded, isActive, isNotTerminating } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { named } from '@/lib/util/words';
import { offer, refuse, type Decider } from './decision';
import { completeRemoving } from './record-outcome';
import type { Recipe, Refusal } from '@/lib/model/steps';
import { whyOverrideNeeded } from './useful-work';

/** The running pods that the policy keeps, and that an override can delete. */
export function keptRunning({ model: { removal } }: Reading): Pod[] {
  const due = new Set(removal.pods);
  return removal.optional.filter((pod) => isActive(pod) && !due.has(pod));
}

/** The pods that are deleted because their owner is deleted. */
function podsAlongside({ subject }: Reading, written: Recipe | Refusal, chosen: ReadonlySet<Pod>): Pod[] {
  const deleted = new Set(
    'steps' in written ? written.steps.filter(({ op }) => op === 'delete').map(({ target }) => target.uid) : [],
  );
  return subject.pods.filter((pod) => !chosen.has(pod) && deleted.has(pod.owner?.uid ?? '') && isNotTerminating(pod));
}

export const cleanUp: Decider = (reading, override) => {
  const { model, subject } = reading;
  const { removal, state } = model;
  if (subject.job && !isFinished(state) && !removal.beforeFinish) {
    if (state === 'Finishing') return refuse('The job is still finishing, and its controller is removing the pods.');
    const hint = reading.live && model.outcome?.result === 'success' ? ' Complete it first.' : '';
    return refuse(`The job has not finished: a deleted pod would be recreated, and the training would run again.${hint}`);
  }
  const due = removal.pods.filter(isNotTerminating);
  const obstacle = whyOverrideNeeded(reading);
  const policy = subject.job ? `Its policy: ${removal.policy}.` : 'The job is gone, and nothing will remove what it left.';
  if (!override && due.length === 0) return refuse(`Its policy deletes no pod now. ${policy}`);
  if (!override && obstacle) return refuse(obstacle);

  // An override frees what still runs. It takes ended pods, and so their logs, only when nothing else is left.
  const optional = override ? removal.optional.filter(isNotTerminating) : [];
  const unended = new Set([...due, ...optional.filter(hasNotEnded)]);
  const chosen = unended.size > 0 ? unended : new Set(optional);
  if (chosen.size === 0) return refuse('It has no pod that Clean Up can remove.');
  const written = model.writes.remove(subject.pods.filter((pod) => chosen.has(pod)));
  const alongside = podsAlongside(reading, written, chosen);
  // The ended pods of an owner that is deleted for another reason only follow.
  const chosenOwners = new Set([...chosen].map(({ owner }) => owner?.uid));
  const isOverride = obstacle !== undefined || chosen.size > due.length;
  return offer(reading, written, policy, {
    pods: [...chosen, ...alongside.filter(({ owner }) => subject.job && chosenOwners.has(owner?.uid))],
    podsToFollow: alongside,
    isOverride,
    isGrave: isOverride || !subject.job,
    onlyBeyondPolicy: isOverride && !obstacle && unended.size > 0 && subject.job !== undefined,
    podsBeyondPolicy: chosen.size - due.length,
    warnings: [
      ...(obstacle ? [obstacle] : []),
      ...beyondPolicyWarnings(chosen.size - due.length),
      ...(!subject.job && alongside.length > 0 ? [`Ended pods are deleted with their owner: ${named(alongside)}.`] : []),
    ],
  });
};

/** Only for a success that the pods show. Here an override means the running pods that the policy keeps, and nothing else. */
export const completeAndCleanUp: Decider = (reading, override) => {
  const { removal, writes } = reading.model;
  const kept = override ? keptRunning(reading) : [];
  const completed = completeRemoving(reading, false, [...removal.pods, ...kept]);
  if (!completed.offered) return completed;
  const chosen = new Set([...removal.pods.filter(isNotTerminating), ...kept]);
  if (chosen.size === 0) return completed;
  const removed = writes.remove(
    reading.subject.pods.filter((pod) => chosen.has(pod)),
    true,
  );
  if ('refusal' in removed) return refuse(removed.refusal);
  const { recipe } = completed;
  const cleanUpSteps = removed.steps.map((step, index) => (index === 0 ? { ...step, onceJobIs: recipe.reaches } : step));
  const warnings = [...recipe.warnings, ...removed.warnings];
  return offer(reading, { ...recipe, steps: [...recipe.steps, ...cleanUpSteps], warnings }, completed.reason, {
    pods: [...chosen, ...podsAlongside(reading, removed, chosen)],
    isOverride: kept.length > 0,
    onlyBeyondPolicy: kept.length > 0,
    podsBeyondPolicy: kept.length,
    warnings: beyondPolicyWarnings(kept.length),
  });
};
