// Whether a job that was restarted trains again.
import type { FindingCode } from '@/lib/api/findings';
import type { JobSummary, Restarted } from '@/lib/api/jobs';
import { isFinished } from '@/lib/model/job';
import type { Ms } from '@/lib/model/objects/types';
import { isActive, isNotTerminating, isRunning } from '@/lib/model/pods';
import { isHeld, restartedAtOf, restartMarkOf } from '@/lib/model/restart';
import { HOUR, iso, SECOND } from '@/lib/model/time';
import { leadingLog, liveLog } from '../diagnosis/live-logs';
import { reportedProgress } from '../diagnosis/reported-progress';
import type { Verdict } from '../judge';
import type { SampledReading } from '../reading';

/** Both times are in whole seconds, and ours is estimated from the API server's replies. */
const CLOCK_DOUBT = 2 * SECOND;

function stepsSince(reading: SampledReading, at: Ms): Restarted['steps'] {
  const { job, pods } = reading.subject;
  const running = pods.filter((pod) => isRunning(pod) && isActive(pod) && (pod.createdAt ?? 0) >= at - CLOCK_DOUBT);
  if (!reading.seesPods) return 'unknown';
  if (running.length === 0) return 'none';
  if (Date.parse(reportedProgress(job)?.at ?? '') > Math.max(at, running[0]?.startedAt ?? 0)) return 'advancing';
  const log = liveLog(reading)?.log;
  if (!log || !running.some(({ uid }) => uid === log.pod.uid)) return 'unknown';
  // The first draw of a bar, or the step that a checkpoint holds, is no advance.
  if (log.track.all.count > 1) return 'advancing';
  return log.track.bar ? 'unknown' : 'none';
}

/** It goes after the job's progress, which it takes out if that is the old pods'. */
export function restartFields({ reading, findings }: Verdict): Pick<JobSummary, 'restarted' | 'restartUnderWay' | 'progress'> {
  if (!reading) return {};
  const { state, stateSince = Infinity } = reading.model;
  const has = (code: FindingCode): boolean => findings.some((one) => one.code === code);
  if (restartMarkOf(reading) && !isFinished(state) && !has('left-suspended')) return { restartUnderWay: true };
  const at = restartedAtOf(reading);
  if (at === undefined || isHeld(reading)) return {};
  const awaitsOperator = state === 'Suspended' && stateSince <= at;
  if (!(reading.live || reading.workload?.waiting || awaitsOperator)) return {};
  if (reading.context.clock.hasPassed(at + HOUR)) return {};
  const logs = reading.context.signals?.logs?.value;
  const source = logs && leadingLog(logs)?.pod;
  const isOld = source && !reading.subject.pods.some((pod) => pod.uid === source.uid && isNotTerminating(pod));
  const shown = stepsSince(reading, at);
  const steps = shown === 'advancing' && has('training-stalled') ? 'stalled' : shown;
  return { restarted: { at: iso(at), steps }, ...(isOld && { progress: undefined }) };
}
