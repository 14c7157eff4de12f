import { FINDING_CODES, severityOf, type FindingCode } from '@/lib/api/findings';
import type { Ms } from '../objects/types';
import type { Reading } from '../subject';
import type { Candidate, Rule } from './candidate';
import { podChurn } from './churn';
import { DISAGREEMENTS_OF_STATUS_ALONE, DISAGREEMENTS_WITH_PODS, replicaCountsDiffer } from './disagreements';
import { LIFECYCLE_NOTICES, waitingInQueue } from './lifecycle';
import { RUNNING_NOTICES } from './running';
import { startingNotices, stuckInitializing } from './starting';

export interface Timing {
  graceMs: number;
  /** Dates a finding for which the objects hold no timestamp. */
  undatedSince(code: FindingCode): Ms;
}

export interface DatedFinding extends Candidate {
  since: Ms;
  unconfirmed?: boolean;
}

function candidatesOf(reading: Reading): Candidate[] {
  const apply = (rules: Rule[]): Candidate[] => rules.flatMap((rule) => rule(reading) ?? []);
  const withoutPods = apply([...DISAGREEMENTS_OF_STATUS_ALONE, waitingInQueue]);
  if (reading.model.managedBy) return withoutPods;
  const disagreements = apply(DISAGREEMENTS_WITH_PODS);
  return [
    ...withoutPods,
    ...(disagreements.length > 0 ? disagreements : apply([replicaCountsDiffer])),
    ...startingNotices(reading),
    ...apply([stuckInitializing, ...RUNNING_NOTICES, podChurn, ...LIFECYCLE_NOTICES]),
  ];
}

/** The findings that have lasted past the grace period, worst first. */
export function findingsOf(reading: Reading, timing: Timing): DatedFinding[] {
  return candidatesOf(reading)
    .map((candidate) => ({
      ...candidate,
      since: Math.max(
        candidate.since ?? timing.undatedSince(candidate.code) + (candidate.undatedWaitMs ?? 0),
        candidate.notBefore ?? 0,
      ),
    }))
    .filter(({ code, since }) => severityOf(code) === 'info' || reading.context.clock.hasPassed(since + timing.graceMs))
    .sort((a, b) => FINDING_CODES.indexOf(a.code) - FINDING_CODES.indexOf(b.code));
}
