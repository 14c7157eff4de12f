import { FINDINGS, severityOf, worstFirst, type FindingCode } from '@/lib/api/findings';
import { sampledNotices } from '../diagnosis/notices';
import type { Ms } from '@/lib/model/objects/types';
import type { Candidate, DatedFinding, Rule } from './candidate';
import { startingNotices } from './cannot-start';
import { podChurn } from './churn';
import { crashLooping } from './crash-looping';
import { DISAGREEMENTS_OF_STATUS_ALONE, DISAGREEMENTS_WITH_PODS, replicaCountsDiffer } from './disagreements';
import { stuckInitializing } from './initializing';
import { leftSuspended } from './left-suspended';
import { LIFECYCLE_NOTICES, waitingInQueue } from './lifecycle';
import { withLostPod } from './lost-pod';
import { nodeUnhealthy } from './node-unhealthy';
import { RUNNING_NOTICES } from './running';
import { startStalled } from './start-stalled';
import type { SampledReading } from '../reading';

export type { DatedFinding };

export interface Timing {
  graceMs: number;
  /** Dates a finding for which the objects hold no timestamp. A single read cannot date it before `mayLastUntil`. */
  undatedSince(code: FindingCode, mayLastUntil?: Ms): Ms;
}

function candidatesOf(reading: SampledReading): Candidate[] {
  const apply = (rules: Rule[]): Candidate[] => rules.flatMap((rule) => rule(reading) ?? []);
  // Without the workload's status and rules, there is nothing for its pods to disagree with.
  const compare = (rules: Rule[]): Candidate[] => (reading.subject.kind.knownByPods ? [] : apply(rules));
  const withoutPods = [...compare(DISAGREEMENTS_OF_STATUS_ALONE), ...apply([waitingInQueue])];
  if (reading.model.managedBy) return withoutPods;
  const disagreements = compare(DISAGREEMENTS_WITH_PODS);
  return [
    ...withoutPods,
    ...(disagreements.length > 0 ? disagreements : compare([replicaCountsDiffer])),
    ...startingNotices(reading),
    ...apply([
      stuckInitializing,
      crashLooping,
      ...RUNNING_NOTICES,
      podChurn,
      nodeUnhealthy,
      leftSuspended,
      ...LIFECYCLE_NOTICES,
      startStalled,
    ]),
    ...sampledNotices(reading),
  ];
}

export function isExplainedByAny({ code }: DatedFinding, all: readonly DatedFinding[]): boolean {
  return FINDINGS[code].explainedBy === 'any' && all.some((other) => other.code !== code && severityOf(other.code) !== 'info');
}

function isExplained(finding: DatedFinding, all: readonly DatedFinding[]): boolean {
  const { explainedBy = [], explainedOnSamePodsBy: causes } = FINDINGS[finding.code];
  if (explainedBy === 'any') return isExplainedByAny(finding, all);
  if (all.some(({ code }) => explainedBy.includes(code))) return true;
  if (!causes) return false;
  const explained = new Set(all.flatMap(({ code, pods = [] }) => (causes.includes(code) ? pods : [])));
  return (finding.pods ?? []).every((pod) => explained.has(pod));
}

/** The findings that have lasted past the grace period, worst first. */
export function findingsOf(reading: SampledReading, timing: Timing): DatedFinding[] {
  const dated = (candidate: Candidate): DatedFinding => {
    const { code, since, mayLastUntil, undatedWaitMs = 0, notBefore = 0, notAfter = Infinity, pods, idle = pods } = candidate;
    return {
      ...candidate,
      since: Math.max(since ?? Math.min(timing.undatedSince(code, mayLastUntil) + undatedWaitMs, notAfter), notBefore),
      idle: FINDINGS[code].wastesGpus && idle,
    };
  };
  const hasLasted = ({ code, since, patienceMs = 0, ownGraceMs = timing.graceMs }: DatedFinding): boolean =>
    severityOf(code) === 'info' || reading.context.clock.hasPassed(since + Math.max(ownGraceMs, patienceMs));
  const lasting = candidatesOf(reading).map(dated).filter(hasLasted);
  return lasting
    .filter((finding) => !isExplained(finding, lasting))
    .map((finding) => withLostPod(finding, reading))
    .sort(worstFirst);
}
