// A job's main problem in a few words, for the line above its tabs, the sentence on top and a browser's notification.
import { CAUSE_NAMES } from '@/lib/api/diagnosis';
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { FindingSummary, JobSummary } from '@/lib/api/jobs';
import { type Count, COUNT_WORDS, countsOf } from './counts';
import { hasFinished, mostUrgentFirst } from './needs-person';
import { isHang } from './progress';

export interface Problem {
  count: Exclude<Count, 'unjudged'>;
  /** The finding that it rests on. */
  finding?: FindingSummary;
  why?: string;
}

export function knownCauseOf({ diagnosis }: JobSummary): string | undefined {
  if (!diagnosis || diagnosis.cause === 'unknown') return undefined;
  return `${CAUSE_NAMES[diagnosis.cause]}${diagnosis.certainty === 'possible' ? ' (not confirmed)' : ''}`;
}

export function problemOf(job: JobSummary): Problem | undefined {
  const counts = countsOf(job);
  const findings = job.findings.toSorted(mostUrgentFirst);
  const by = (count: Problem['count'], finding: FindingSummary | undefined, why?: string): Problem => ({
    count,
    finding,
    why: why ?? (finding && FINDINGS[finding.code].title),
  });
  const hang = findings.find(({ code }) => isHang(code));
  if (hang) return by('hung', hang, knownCauseOf(job));
  // To name a cause of failure would confirm an outcome that may be wrong.
  const doubt = findings.find(({ code }) => FINDINGS[code].doubtsOutcome);
  if (doubt) return by('disagree', doubt);
  if (counts.includes('failed')) {
    const unrecorded = findings.find(({ code }) => code === 'failure-not-recorded');
    return by('failed', unrecorded, knownCauseOf(job));
  }
  // A wrong status that costs nothing must not hide what goes wrong in a live run.
  const worst =
    (job.gpusWasted === 0 && !hasFinished(job) && findings.find(({ severity }) => severity === 'notice')) || findings[0];
  if (worst?.severity === 'disagreement') return by('disagree', worst);
  if (counts.includes('wasting')) return by('wasting', worst, worst ? undefined : 'Its pods are still terminating');
  if (worst?.severity === 'info') return by('waiting', worst, 'In a queue');
  return worst && by(counts.includes('waiting') ? 'waiting' : 'other', worst);
}

/** A job whose loss is not finite is counted with the hung ones, but it does take steps. */
export function wordFor({ count, finding }: { count: Problem['count']; finding?: { code: FindingCode } }): string {
  if (finding?.code === 'loss-not-finite') return 'Diverged';
  return count === 'other' ? 'Warning' : COUNT_WORDS[count].label;
}

/** `Hung: Training stalled` */
export function titleWithWord(code: FindingCode): string {
  const { severity, title } = FINDINGS[code];
  const count = isHang(code) ? 'hung' : severity === 'disagreement' && 'disagree';
  return count ? `${wordFor({ count, finding: { code } })}: ${title}` : title;
}

/** It is the reason for a hang, a failure or wasted GPUs. */
export const isCostly = ({ code }: FindingSummary, job: JobSummary): boolean =>
  isHang(code) || code === 'failure-not-recorded' || (FINDINGS[code].wastesGpus === true && job.gpusWasted > 0);
