import { FINDING_CODES, severityOf, type FindingCode } from '@/lib/api/findings';
import { sampledNotices } from '../diagnosis/lasting';
import type { Ms } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import type { Candidate, Rule } from './candidate';
import { startingNotices } from './cannot-start';
import { podChurn } from './churn';
import { crashLooping } from './crash-looping';
import { DISAGREEMENTS_OF_STATUS_ALONE, DISAGREEMENTS_WITH_PODS, replicaCountsDiffer } from './disagreements';
import { stuckInitializing } from './initializing';
import { LIFECYCLE_NOTICES, waitingInQueue } from './lifecycle';
import { nodeUnhealthy } from './node-unhealthy';
import { RUNNING_NOTICES } from './running';
import { startStalled } from './start-stalled';

export interface Timing {
  graceMs: number;
  /** Dates a finding for which the objects hold no timestamp. A single read cannot date it before `mayLastUntil`. */
  undatedSince(code: FindingCode, mayLastUntil?: Ms): Ms;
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
    ...apply([stuckInitializing, crashLooping, ...RUNNING_NOTICES, podChurn, nodeUnhealthy, ...LIFECYCLE_NOTICES, startStalled]),
    ...sampledNotices(reading),
  ];
}

/** A finding is left out where one of these is about the same pods, as it then has the same cause. */
const EXPLAINED_BY: Partial<Record<FindingCode, FindingCode[]>> = {
  'replica-out-of-step': ['crash-looping', 'pod-churn'],
  'replica-lost': ['pods-cannot-start'],
};

function isExplained({ code, pods = [] }: DatedFinding, all: readonly DatedFinding[]): boolean {
  if (code === 'start-stalled') return all.some((other) => other.code !== code && severityOf(other.code) !== 'info');
  if (code === 'node-unhealthy') return all.some((other) => other.code === 'node-lost');
  const causes = EXPLAINED_BY[code];
  if (!causes) return false;
  const explained = new Set(all.flatMap((other) => (causes.includes(other.code) ? (other.pods ?? []) : [])));
  return pods.every((pod) => explained.has(pod));
}

/** The findings that have lasted past the grace period, worst first. */
export function findingsOf(reading: Reading, timing: Timing): DatedFinding[] {
  const dated = (candidate: Candidate): DatedFinding => {
    const { code, since, mayLastUntil, undatedWaitMs = 0, notBefore = 0 } = candidate;
    return { ...candidate, since: Math.max(since ?? timing.undatedSince(code, mayLastUntil) + undatedWaitMs, notBefore) };
  };
  const hasLasted = ({ code, since, patienceMs = 0 }: DatedFinding): boolean =>
    severityOf(code) === 'info' || reading.context.clock.hasPassed(since + Math.max(timing.graceMs, patienceMs));
  const lasting = candidatesOf(reading).map(dated).filter(hasLasted);
  return lasting
    .filter((finding) => !isExplained(finding, lasting))
    .sort((a, b) => FINDING_CODES.indexOf(a.code) - FINDING_CODES.indexOf(b.code));
}
