// What is worth interrupting a person for. The server's messages and the browser's notifications both follow it.
import { FINDINGS, worstFirst, type FindingCode } from '@/lib/api/findings';
import type { FindingSummary, JobState, JobSummary } from '@/lib/api/jobs';
import { hasOnlyEndedPods } from './groups';

export const hasFinished = (job: JobSummary): boolean =>
  job.state === 'Failed' || job.state === 'Succeeded' || hasOnlyEndedPods(job);

/** Not by Mark Failed or by its own deletion: whoever did that knows. */
export function hasFailedUnasked({ state, stateSince = '', stateByTrainwatch, deletionAt }: JobSummary): boolean {
  return state === 'Failed' && !stateByTrainwatch && (deletionAt === undefined || stateSince < deletionAt);
}

function needsPerson({ code, severity }: FindingSummary, job: JobSummary): boolean {
  const { doubtsOutcome, wastesGpus, showsFailure, reclaim } = FINDINGS[code];
  if (severity === 'info' || (reclaim && job.reclaim?.mode === 'on' && !job.reclaim.heldBack)) return false;
  // It may be a server at rest.
  if (code === 'gpus-idle' && job.knownByPods && job.gpusWasted === 0) return false;
  if (!hasFinished(job)) return true;
  // The run is over, so only a wrong outcome and idle GPUs still cost anything.
  return doubtsOutcome === true || (wastesGpus === true && !showsFailure && job.gpusWasted > 0);
}

/** A lasting disagreement that costs nothing must not hide a hang. */
export function mostUrgentFirst(a: { code: FindingCode }, b: { code: FindingCode }): number {
  const costs = ({ code }: typeof a): number => Number(FINDINGS[code].wastesGpus ?? FINDINGS[code].doubtsOutcome ?? false);
  return costs(b) - costs(a) || worstFirst(a, b);
}

/** One fault often raises several findings, and is told once. */
export function findingToTell(job: JobSummary): FindingSummary | undefined {
  return job.findings.filter((finding) => needsPerson(finding, job)).sort(mostUrgentFirst)[0];
}

/** How long to hold a message, in milliseconds, so that it has the right cause. */
export function patienceFor({ diagnosis }: JobSummary): number {
  // Logs can add only a rank to what Kubernetes is certain of.
  if (diagnosis?.logsPending) return diagnosis.certainty === 'certain' ? 2000 : 60_000;
  // A job's status and its pods' come by different watches.
  return diagnosis?.cause === 'unknown' && !diagnosis.fromLogs ? 2500 : 750;
}

const STATE_WORDS: Partial<Record<JobState, string>> = {
  Succeeded: 'The job has succeeded.',
  Failed: 'The job has failed.',
  Suspended: 'The job is suspended.',
  Restarting: 'The job is restarting.',
  Pending: 'The job waits to start.',
};

/** A restart's time is rounded down to seconds. */
export const wasRestartedSince = ({ restarted }: JobSummary, time: number): boolean =>
  Date.parse(restarted?.at ?? '') + 1000 > time;

/** For a job that was in `earlier` when a fault was seen. Undefined if its state says nothing of how the fault ended. */
export function describeNewState(job: JobSummary, earlier: JobState, seenAt: number): string | undefined {
  if (job.deletionAt !== undefined) return 'The job is being deleted.';
  if (wasRestartedSince(job, seenAt)) return 'The job was restarted.';
  return job.state === earlier ? undefined : STATE_WORDS[job.state];
}
