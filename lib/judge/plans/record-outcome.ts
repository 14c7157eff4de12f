// Complete and Mark Failed.
import type { Pod } from '@/lib/model/objects/types';
import { gpusHeldBy, wasStopped } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { counted, podsThat } from '@/lib/util/words';
import { offer, refuse, untried, whyNotLive, type Decider, type Decision } from './decision';

const NO_UNDO = 'There is no undo.';

function quotaWarnings({ workload, subject }: Reading, going: Pod[]): string[] {
  if (!workload) return [];
  const removed = new Set(going);
  const kept = gpusHeldBy(subject.pods.filter((pod) => !removed.has(pod)));
  return kept > 0 ? [`Kueue then gives its quota to another job, though its pods still hold ${counted(kept, 'GPU')}.`] : [];
}

function whySuccessUnproven({ model: { outcome, unknownOutcome, successRule } }: Reading): string | undefined {
  if (unknownOutcome) return `${unknownOutcome.what}. Nothing shows a success.`;
  if (!outcome) return `Its pods do not show a success yet. It succeeds when: ${successRule}`;
  if (outcome.result === 'failure') return 'Its pods show a failure, not a success.';
  const stopped = outcome.pods?.filter(wasStopped) ?? [];
  return stopped.length > 0
    ? `${podsThat(stopped, 'exited', 'exited')} with 0 only after being deleted, so the training may not be finished.`
    : undefined;
}

/** `going` are the pods that are deleted afterwards. */
export function completeRemoving(reading: Reading, override: boolean, going: Pod[]): Decision {
  const { outcome, removal, writes } = reading.model;
  const obstacle = whyNotLive(reading);
  if (obstacle) return refuse(obstacle);
  const doubt = whySuccessUnproven(reading);
  if (doubt && !override) return refuse(doubt);
  const unproven = 'This records a success that the pods do not show, and may stop training that still runs.';
  return offer(reading, writes.complete(), doubt ?? `${outcome?.what}.`, {
    podsToFollow: removal.pods,
    isOverride: doubt !== undefined,
    warnings: [...(doubt ? [unproven] : []), NO_UNDO, ...quotaWarnings(reading, going)],
  });
}

export const complete: Decider = (reading, override) => completeRemoving(reading, override, reading.model.removal.pods);

export const markFailed: Decider = (reading) => {
  const { outcome, writes, removal } = reading.model;
  const obstacle = whyNotLive(reading);
  if (obstacle || outcome?.result !== 'failure') return refuse(obstacle ?? 'Its failure rule is not met.');
  if (!writes.markFailed) return untried('fail');
  return offer(reading, writes.markFailed(), `${outcome.what}.`, {
    podsToFollow: removal.pods,
    warnings: [NO_UNDO, ...quotaWarnings(reading, removal.pods)],
  });
};
