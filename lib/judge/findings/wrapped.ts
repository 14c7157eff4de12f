// The row of a wrapper, such as an AppWrapper, also has the findings of the jobs that it wraps.
import { FINDING_CODES, severityOf, type FindingCode } from '@/lib/api/findings';
import { groupBy } from '@/lib/util/collections';
import { readSubject, type Reading, type Subject } from '@/lib/model/subject';
import { findingsOf, type DatedFinding, type Timing } from '.';

/** The notices whose usual next step is an action on the job, as is that of every disagreement. */
const NOTICES_WITH_ACTIONS: readonly FindingCode[] = ['sidecar-blocks-completion', 'pods-kept-by-policy', 'replica-lost'];

/** Logs and GPU use are sampled for the row as a whole, so only the wrapper is judged by them. */
const SAMPLED: readonly FindingCode[] = ['training-stalled', 'loss-not-finite', 'gpus-idle'];

function findingsOfWrapped(part: Subject, { subject, context }: Reading, timing: Timing): DatedFinding[] {
  const { label } = subject.kind;
  const nextStep = `The ${label} would run this job again or fail if the job were changed. If the work is done or lost, save the logs and delete the ${label}, which removes everything that it wraps.`;
  return findingsOf(readSubject(part, { ...context, signals: undefined, shownBefore: undefined }), timing).map((finding) => ({
    ...finding,
    message: `${part.kind.label} ${part.name}: ${finding.message}`,
    ...((severityOf(finding.code) === 'disagreement' || NOTICES_WITH_ACTIONS.includes(finding.code)) && { nextStep }),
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

export function findingsWithWrapped(reading: Reading, timing: Timing): DatedFinding[] {
  const { subject, model } = reading;
  const own = findingsOf(reading, timing);
  // In any other state the wrapper is deleting those jobs, or is done with them.
  const isDeployed = reading.live && !model.suspendAsked && model.state !== 'Restarting';
  const parts = isDeployed ? (subject.wrapped ?? []) : [];
  if (parts.length === 0) return own;

  // A wrapped job's own rules know its pods better, as in which of them may restart alone.
  const judgedApart = new Set(parts.flatMap(({ pods }) => pods));
  const isLeftToParts = ({ code, pods = [] }: DatedFinding): boolean =>
    severityOf(code) === 'notice' && !SAMPLED.includes(code) && pods.length > 0 && pods.every((pod) => judgedApart.has(pod));
  const all = [...own.filter((one) => !isLeftToParts(one)), ...parts.flatMap((part) => findingsOfWrapped(part, reading, timing))];
  const isExplained = all.some(({ code }) => code !== 'start-stalled' && severityOf(code) !== 'info');
  return [...groupBy(all, ({ code }) => code).values()]
    .map((same) => same.reduce(merged))
    .filter(({ code }) => code !== 'start-stalled' || !isExplained)
    .sort((a, b) => FINDING_CODES.indexOf(a.code) - FINDING_CODES.indexOf(b.code));
}
