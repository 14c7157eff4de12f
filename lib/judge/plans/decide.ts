// Which actions a job's lifecycle allows, and what each would do. How to write to a kind is the kind's own matter.
import type { ActionName } from '@/lib/api/actions';
import { ownerWarnings, wrapperRefusal } from '@/lib/model/owner';
import { isActive } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { noActionFor } from '@/lib/model/workloads/model';
import { named } from '@/lib/util/words';
import { cleanUp, completeAndCleanUp } from './clean-up';
import { refuse, type Decider, type Decision } from './decision';
import { deleteJob } from './delete-job';
import { forceRemove } from './force-remove';
import { keep, stopKeeping } from './keep';
import { complete, markFailed } from './record-outcome';
import { restart } from './restart';
import { runAgain } from './run-again';
import { applyPolicy, resume, revive, suspend } from './stop-and-start';

export type { Decision };

const DECIDERS: Record<ActionName, Decider> = {
  complete,
  cleanUp,
  completeAndCleanUp,
  markFailed,
  restart,
  abort: applyPolicy('abort'),
  revive,
  suspend,
  resume,
  forceRemove,
  keep,
  stopKeeping,
  runAgain,
  delete: deleteJob,
};

export function decide(action: ActionName, reading: Reading, override: boolean): Decision {
  if (reading.subject.kind.knownByPods) return refuse(noActionFor(reading.subject.kind));
  const { managedBy } = reading.model;
  if (managedBy && action !== 'delete')
    return refuse(`The job is managed by ${managedBy}, which would undo any change made here.`);
  const refusal = wrapperRefusal(reading.subject);
  if (refusal && action !== 'forceRemove') return refuse(refusal);
  const decision = DECIDERS[action](reading, override);
  if (!decision.offered) return decision;
  const { guests = [] } = reading.subject;
  if (guests.length > 0 && [...decision.pods, ...decision.podsToFollow].some(isActive))
    return refuse(
      `Other jobs run on this job's pods, and would be stopped: ${named(guests)}. Wait for them, or delete them first.`,
    );
  return {
    ...decision,
    recipe: { ...decision.recipe, warnings: [...ownerWarnings(reading.subject), ...decision.recipe.warnings] },
  };
}

export function decisionFor(
  action: ActionName,
  { reading, error }: { reading?: Reading; error?: string },
  override = false,
): Decision {
  return reading && !error
    ? decide(action, reading, override)
    : { offered: false, reason: `The job could not be judged. ${error}` };
}
