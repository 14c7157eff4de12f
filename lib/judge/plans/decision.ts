// What the deciders of all actions have in common.
import { isFinished } from '@/lib/model/job';
import { PODS } from '@/lib/model/objects/resources';
import type { Pod } from '@/lib/model/objects/types';
import { isNotTerminating, isTerminating } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { podsThat } from '@/lib/util/words';
import type { Recipe, Refusal } from '@/lib/model/steps';

export type Decision =
  | { offered: false; reason: string }
  | {
      offered: true;
      reason: string;
      recipe: Recipe;
      /** Removed by the steps themselves. */
      pods: Pod[];
      /** Removed by the operator in answer. */
      podsToFollow: Pod[];
      isOverride: boolean;
      /** It may stop work that someone wants. */
      isGrave: boolean;
      /** It is an override only for the running pods that the policy keeps. */
      onlyBeyondPolicy?: boolean;
      podsBeyondPolicy?: number;
    };

export type Decider = (reading: Reading, override: boolean) => Decision;

export const refuse = (reason: string): Decision => ({ offered: false, reason });

export const untried = (what: string): Decision => refuse(`Trainwatch knows no safe way to ${what} this kind of job.`);

interface Effects {
  /** The pods that the steps remove by way of their owner. Those that they delete by name need not be given. */
  pods?: Pod[];
  podsToFollow?: Pod[];
  isOverride?: boolean;
  isGrave?: boolean;
  onlyBeyondPolicy?: boolean;
  podsBeyondPolicy?: number;
  warnings?: string[];
}

/** Those of `all` that are among `some`. They mostly come in that order already, and then no set is needed. */
function inOrder(all: readonly Pod[], some: readonly { uid: string }[]): Pod[] {
  let next = 0;
  const found = some.length > 0 ? all.filter(({ uid }) => uid === some[next]?.uid && ++next) : [];
  if (next === some.length) return found;
  const uids = new Set(some.map(({ uid }) => uid));
  return all.filter(({ uid }) => uids.has(uid));
}

export function offer({ subject }: Reading, written: Recipe | Refusal, reason: string, effects: Effects = {}): Decision {
  if ('refusal' in written) return refuse(written.refusal);
  const { pods = [], podsToFollow = [], isOverride = false, isGrave = isOverride, warnings = [] } = effects;
  const deleted = written.steps.filter(({ op, target }) => op === 'delete' && target.resource === PODS.resource);
  const removed = inOrder(subject.pods, [...pods, ...deleted.map(({ target }) => target)]);
  const following = inOrder(subject.pods, [...podsToFollow, ...(written.podsToFollow ?? [])]);
  const removedItself = new Set(following.length > 0 ? removed : []);
  return {
    offered: true,
    reason,
    recipe: { ...written, warnings: [...warnings, ...written.warnings] },
    pods: removed,
    podsToFollow: following.filter((pod) => !removedItself.has(pod) && isNotTerminating(pod)),
    isOverride,
    isGrave,
    onlyBeyondPolicy: effects.onlyBeyondPolicy,
    podsBeyondPolicy: effects.podsBeyondPolicy,
  };
}

export function whyNotLive({ model, subject, workload }: Reading): string | undefined {
  if (!subject.job) return 'The job is gone.';
  if (subject.job.deletionAt !== undefined) return 'The job is being deleted.';
  if (isFinished(model.state)) return `The job has already finished: it says ${model.phase ?? model.state}.`;
  if (model.state === 'Finishing') {
    const remedy = model.removal.beforeFinish && model.removal.pods.some(isNotTerminating) ? ' Clean Up removes those.' : '';
    return `It would do nothing: the job is already ${model.phase ?? model.state}, and only waits for its pods to be deleted.${remedy}`;
  }
  if (workload?.waiting) return 'The job waits in its queue.';
  return model.state === 'Suspended' || model.suspendAsked ? 'The job is suspended.' : undefined;
}

/** An operator counts a terminating pod's end as the new run's: as its failure, or on exit 0 as its success. */
export function whyNotStartable({ subject }: Reading): string | undefined {
  if (subject.job?.deletionAt !== undefined) return 'The job is being deleted.';
  const terminating = subject.pods.filter(isTerminating);
  return terminating.length > 0
    ? `${podsThat(terminating, 'is', 'are')} still terminating, and the operator could mistake that for the end of the new run. Wait until no pod is terminating.`
    : undefined;
}
