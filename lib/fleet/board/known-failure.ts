// Why a job failed, kept for when the pods that showed it go.
import type { Diagnosis } from '@/lib/api/diagnosis';
import { hasFailure } from '@/lib/judge/diagnosis/diagnose';
import type { Verdict } from '@/lib/judge/judge';
import type { Signals } from '@/lib/judge/signals';
import type { Ms } from '@/lib/model/objects/types';
import { isNotTerminating } from '@/lib/model/pods';
import type { Subject } from '@/lib/model/subject';
import { MINUTE } from '@/lib/model/time';

/** A job can look healthy between the deletion of its pod and its own failure. After this long, it has recovered. */
const BRIDGED = MINUTE;

export interface KnownFailure {
  diagnosis: Diagnosis;
  /** Of the pod that it names, else of all. */
  uids: ReadonlySet<string>;
  /** Set once the job no longer shows a failure. */
  keptUntil?: Ms;
}

const isKept = (known: KnownFailure | undefined, now: Ms): known is KnownFailure =>
  known !== undefined && now <= (known.keptUntil ?? now);

export function failureAfter(
  { reading, subject, findings, diagnosis }: Verdict,
  known: KnownFailure | undefined,
  now: Ms,
): KnownFailure | undefined {
  const kept = isKept(known, now) ? known : undefined;
  if (!reading || !diagnosis || !hasFailure(reading, findings)) return kept && { keptUntil: now + BRIDGED, ...kept };
  const isSettled = !diagnosis.logsPending && (diagnosis.cause !== 'unknown' || diagnosis.pod !== undefined);
  if (!isSettled || diagnosis === kept?.diagnosis) return kept && { diagnosis: kept.diagnosis, uids: kept.uids };
  // The pod that has its name now may be its replacement.
  const endedAt = Date.parse(diagnosis.at ?? '') || now;
  const shownBy = subject.pods.filter(({ name, createdAt = 0 }) => (diagnosis.pod ?? name) === name && createdAt <= endedAt);
  return { diagnosis, uids: new Set(shownBy.map(({ uid }) => uid)) };
}

/** While its pod stays, the present evidence counts. */
export function earlierSignal(known: KnownFailure | undefined, { pods }: Subject, now: Ms): Signals {
  if (!isKept(known, now) || pods.some((pod) => isNotTerminating(pod) && known.uids.has(pod.uid))) return {};
  return { earlier: { value: known.diagnosis, checkedAt: now, freshUntil: Infinity } };
}
