// Whether a fault has ended, and how. It ends when something shows its end, and not when it can no longer be seen.
import { FINDINGS } from '@/lib/api/findings';
import type { JobState, JobSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import type { Fleet } from '@/lib/fleet/fleet';
import { runsOf } from '@/lib/judge/diagnosis/live-logs';
import { hasOnlyEndedPods } from '@/lib/judge/triage/groups';
import { describeNewState, findingToTell, wasRestartedSince } from '@/lib/judge/triage/needs-person';
import { PODS } from '@/lib/model/objects/resources';
import { listedAs } from '@/lib/model/kinds/catalog';
import { failedAt, type Fault } from './fault';
import type { Ending } from './incident';

export type End = Omit<Ending, 'at'>;

/** What this server can say of a finding that the row lacks. */
export interface Sight {
  /** It has shown the finding itself, so its absence is the board's verdict. */
  hasSeenIt: boolean;
  /** It has been live for long enough to raise a finding that it dates from first sight. */
  hasWaited: boolean;
}

const DELETED: End = { how: 'deleted', description: 'The job was deleted.' };
const ORPHANS_GONE: End = { how: 'deleted', description: 'The pods have gone or ended.' };
const PODS_GONE: End = { how: 'deleted', description: 'Its pods have gone.' };
const PODS_ENDED: End = { how: 'stopped', description: 'Its pods have ended.' };
const RESTARTED: End = { how: 'restarted', description: 'Its pods were restarted or replaced.' };
const EXITED: End = { how: 'stopped', description: 'The container that showed it no longer runs.' };
const ADVANCES: End = { how: 'recovered', description: 'The training advances again.' };
const CLEARED: End = { how: 'cleared', description: 'The job no longer has this finding.' };
const BY_STATE: Partial<Record<JobState, End['how']>> = { Restarting: 'restarted', Pending: 'cleared' };

function advances({ progress }: JobSummary, { seenAt }: Fault): boolean {
  return Date.parse(progress?.at ?? '') > seenAt && !progress?.lossNotFinite;
}

function endOfSampled(job: JobSummary, fault: Fault, runs: string[], sight: Sight): End | undefined {
  const { finding } = fault.incident;
  if (fault.run && !runs.includes(fault.run)) return runs.every((run) => fault.runs?.includes(run)) ? EXITED : RESTARTED;
  if (finding !== 'training-slowed' && advances(job, fault)) return ADVANCES;
  const showsWork = finding === 'gpus-idle' ? job.gpuUse?.idle === 0 : advances(job, fault);
  return sight.hasSeenIt || (sight.hasWaited && showsWork) ? CLEARED : undefined;
}

function withWhatRemains(end: End, job: JobSummary): End {
  const other = findingToTell(job);
  return other ? { ...end, description: `${end.description} It has another finding: ${FINDINGS[other.code].title}.` } : end;
}

function endOfFailure(job: JobSummary, { incident, state }: Fault): End | 'holds' {
  if (job.state === 'Failed')
    return failedAt(job) === incident.since ? 'holds' : { how: 'replaced', description: 'The job has failed again.' };
  return { how: 'cleared', description: `The job is ${state === 'Failed' ? 'no longer Failed, but' : 'now'} ${job.state}.` };
}

/** `unseen`: nothing shows either the fault or its end. Ask only while the data is live. */
export function endOf(fault: Fault, fleet: Fleet, sight: Sight): End | 'holds' | 'unseen' {
  const { uid, finding } = fault.incident;
  const ref = parseJobId(fault.rowId);
  if (!ref) return 'unseen';
  // An API server that has just started leaves its CRDs out of discovery.
  const isHidden = (resource: string): boolean =>
    sight.hasSeenIt ? fleet.source.isWithheld(resource, ref.namespace) : !fleet.source.isListed(resource, ref.namespace);
  const row = fleet.rows.get(fault.rowId);
  if (!row || row.uid !== uid) {
    if (!fleet.isDeleted(uid, ref)) return 'unseen';
    const resource = listedAs(ref.resource);
    if (uid) return isHidden(resource) ? 'unseen' : resource === ref.resource ? DELETED : PODS_GONE;
    return isHidden(PODS.resource) || !(sight.hasSeenIt || sight.hasWaited) ? 'unseen' : ORPHANS_GONE;
  }
  const job = row.summary;
  if (job.findings.some(({ code }) => code === finding)) return 'holds';
  if (!finding) return job.state === 'Unknown' ? 'unseen' : endOfFailure(job, fault);
  if (job.error || job.restartUnderWay || fault.restsOn.some(isHidden)) return 'unseen';

  if (hasOnlyEndedPods(job)) return PODS_ENDED;
  const newState = describeNewState(job, fault.state, fault.seenAt);
  const how = wasRestartedSince(job, fault.seenAt) ? 'restarted' : (BY_STATE[job.state] ?? 'stopped');
  if (newState) return { how, description: newState };
  if (!sight.hasSeenIt && fleet.mayRaise(job.id, finding)) return 'unseen';
  const end = FINDINGS[finding].restsOn
    ? endOfSampled(job, fault, runsOf(fleet.subjectOf(ref)?.pods ?? []), sight)
    : (sight.hasSeenIt || sight.hasWaited) && CLEARED;
  return end ? withWhatRemains(end, job) : 'unseen';
}
