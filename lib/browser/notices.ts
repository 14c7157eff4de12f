// What has changed in a job since a person could last have known. Give it live rows only.
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { JobState, JobSummary } from '@/lib/api/jobs';
import { clusterOf, onCluster } from '@/lib/judge/triage/clusters';
import { describeNewState, findingToTell, hasFailedUnasked, hasFinished } from '@/lib/judge/triage/needs-person';
import { knownCauseOf, titleWithWord } from '@/lib/judge/triage/problem';
import { plural } from '@/lib/util/format';

/** After a restart, a server needs this long at most to show a finding again. */
const REFOUND_WITHIN_MS = 15 * 60_000;
/** An older end comes into view when a right is given. */
const NEWS_FOR_MS = 3_600_000;

export interface Notice {
  title: string;
  body: string;
}

export interface Known {
  createdAt?: string;
  state: JobState;
  /** `seenAt`: when a row last had it. */
  findings: Map<FindingCode, { seenAt: number; progressAt?: string }>;
}

export function knownOf(job: JobSummary, now: number): Known {
  const findings = job.findings.map(({ code }) => [code, { seenAt: now, progressAt: job.progress?.at }] as const);
  return { createdAt: job.createdAt, state: job.state, findings: new Map(findings) };
}

/** It quotes no log, as a notification also shows on a locked or shared screen. */
function describeFault(job: JobSummary): string {
  const { diagnosis, gpusWasted } = job;
  return [
    knownCauseOf(job),
    diagnosis?.pod && `${diagnosis.pod}${diagnosis.node ? ` on ${diagnosis.node}` : ''}`,
    gpusWasted > 0 && `${plural(gpusWasted, 'GPU')} wasted`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Brings `known` up to date. A finding that was last seen before `connectedAt` may only be unknown to a restarted server. */
export function noticeOf(job: JobSummary, known: Known, now: number, connectedAt: number): Notice | undefined {
  const name = onCluster(`${job.namespace}/${job.name}`, clusterOf(job));
  const about = (what: string, body = ''): Notice => ({ title: `${name}: ${what}`, body });
  const { state: earlier, findings } = known;
  let ended: Notice | undefined;
  for (const [code, { seenAt, progressAt = '' }] of findings) {
    const { title, restsOn, severity } = FINDINGS[code];
    if (job.error || job.restartUnderWay || job.findings.some((finding) => finding.code === code)) continue;
    const newState = describeNewState(job, earlier, seenAt);
    const advances = restsOn === 'logs' && FINDINGS[code].wastesGpus && (job.progress?.at ?? '') > progressAt;
    const isShown = newState !== undefined || seenAt >= connectedAt || (advances && !job.progress?.lossNotFinite);
    if (isShown || now - connectedAt > REFOUND_WITHIN_MS) findings.delete(code);
    if (isShown && severity !== 'info' && !hasFinished(job)) ended ??= about(`Ended: ${title}`, newState);
  }
  const finding = findingToTell(job);
  const isNew = finding !== undefined && !findings.has(finding.code);
  for (const [code, sight] of knownOf(job, now).findings)
    if (findings.has(code) || code === finding?.code) findings.set(code, sight);
  known.state = job.state;

  if (job.state !== earlier && !(now - Date.parse(job.stateSince ?? '') > NEWS_FOR_MS && earlier === 'Unknown')) {
    if (hasFailedUnasked(job)) return about('Failed', describeFault(job));
    if (job.state === 'Succeeded' && !isNew) return about('Succeeded');
  }
  if (isNew) return about(titleWithWord(finding.code), describeFault(job));
  return finding ? undefined : ended;
}
