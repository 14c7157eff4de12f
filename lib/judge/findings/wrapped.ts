// The row of a wrapper, such as an AppWrapper, also has the findings of the jobs that it wraps.
import { FINDINGS, severityOf, worstFirst } from '@/lib/api/findings';
import { groupBy } from '@/lib/util/collections';
import { readSubject, type Subject } from '@/lib/model/subject';
import { findingsOf, isExplainedByAny, type Timing } from '.';
import type { DatedFinding } from './candidate';
import type { SampledReading } from '../reading';

function findingsOfWrapped(part: Subject, { subject, context }: SampledReading, timing: Timing): DatedFinding[] {
  const { label } = subject.kind;
  const nextStep = `The ${label} would run this job again or fail if the job were changed. If the work is done or lost, save the logs and delete the ${label}, which removes everything that it wraps.`;
  return findingsOf(readSubject(part, { ...context, signals: undefined, shownBefore: undefined }), timing).map((finding) => ({
    ...finding,
    message: `${part.kind.label} ${part.name}: ${finding.message}`,
    ...((severityOf(finding.code) === 'disagreement' || FINDINGS[finding.code].callsForAction) && { nextStep }),
  }));
}

/** A row has one finding of each code. */
function merged(first: DatedFinding, other: DatedFinding): DatedFinding {
  const union = <T>(a: T[] = [], b: T[] = []): T[] => [...new Set([...a, ...b])];
  return {
    ...first,
    since: Math.min(first.since, other.since),
    pods: union(first.pods, other.pods),
    idle: union(first.idle, other.idle),
    nodes: union(first.nodes, other.nodes),
    evidence: union(first.evidence, [other.message]),
  };
}

export function findingsWithWrapped(reading: SampledReading, timing: Timing): DatedFinding[] {
  const { subject, model } = reading;
  const own = findingsOf(reading, timing);
  // In any other state the wrapper is deleting those jobs, or is done with them.
  const isDeployed = reading.live && !model.suspendAsked && model.state !== 'Restarting';
  const parts = isDeployed ? (subject.wrapped ?? []) : [];
  if (parts.length === 0) return own;

  // A wrapped job's own rules know its pods better, as in which of them may restart alone.
  // But logs and GPU use are sampled for the row as a whole, so only the wrapper is judged by them.
  const judgedApart = new Set(parts.flatMap(({ pods }) => pods));
  const isLeftToParts = ({ code, pods = [] }: DatedFinding): boolean =>
    severityOf(code) === 'notice' && !FINDINGS[code].restsOn && pods.length > 0 && pods.every((pod) => judgedApart.has(pod));
  const all = [...own.filter((one) => !isLeftToParts(one)), ...parts.flatMap((part) => findingsOfWrapped(part, reading, timing))];
  return [...groupBy(all, ({ code }) => code).values()]
    .map((same) => same.reduce(merged))
    .filter((finding) => !isExplainedByAny(finding, all))
    .sort(worstFirst);
}
