// The pods that a live view has seen come and go. Few operators send an Event for each, and those that do drop most of a large job's.
import { showsFailure } from '@/lib/judge/diagnosis/failures';
import type { GonePod } from '@/lib/model/job';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { MINUTE } from '@/lib/model/time';

/** As long as an Event lasts by default. */
const REMEMBERED = 60 * MINUTE;
const MAX_LOST = 64;

export interface PodHistory {
  present: readonly Pod[];
  gone: readonly GonePod[];
  /** The last to go of those that had failed or were being evicted, as they were then. */
  lost: readonly Pod[];
}

const areSamePods = (old: readonly Pod[], pods: readonly Pod[]): boolean =>
  old.length === pods.length && old.every((pod, index) => pod === pods[index] || pod.uid === pods[index]?.uid);

export function historyWith(present: readonly Pod[], before: PodHistory | undefined, now: Ms): PodHistory {
  if (!before?.gone.length && (!before || areSamePods(before.present, present)))
    return { present, gone: [], lost: before?.lost ?? [] };
  const uids = new Set(present.map(({ uid }) => uid));
  const left = (before?.present ?? []).filter(({ uid }) => !uids.has(uid));
  // A pod can leave a row and come back, as when it is orphaned and adopted.
  const gone = [...(before?.gone ?? []), ...left.map(({ uid, name, createdAt }) => ({ uid, name, createdAt }))].filter(
    ({ uid, createdAt = 0 }) => !uids.has(uid) && createdAt > now - REMEMBERED,
  );
  const lost = [...(before?.lost ?? []).filter(({ uid }) => !uids.has(uid)), ...left.filter(showsFailure)].slice(-MAX_LOST);
  return { present, gone, lost };
}
