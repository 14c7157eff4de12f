// What logs and GPU samples add to a job's row and to its own view.
import type { Diagnosis, DiagnosisSummary } from '@/lib/api/diagnosis';
import type { JobDetail, JobSummary } from '@/lib/api/jobs';
import { POD_LOGS } from '../signals';
import { iso } from '@/lib/model/time';
import { evidenceOf } from './diagnose';
import type { DatedFinding } from '../findings/candidate';
import { gpuUseOf } from './gpu-use';
import { isTraining, leadingLog } from './live-logs';
import { membersOf, reportersIn } from './members';
import { progressOf } from './progress';
import type { SampledReading } from '../reading';

interface Judged {
  reading?: SampledReading;
  findings: readonly DatedFinding[];
  diagnosis?: Diagnosis;
}

export function briefOf({ evidence, nextStep, command, rank, ...brief }: Diagnosis): DiagnosisSummary {
  return brief;
}

export function sampledSummary({ reading, findings, diagnosis }: Judged): Pick<JobSummary, 'diagnosis' | 'progress' | 'gpuUse'> {
  if (!reading) return {};
  const progress = progressOf(reading, findings, diagnosis);
  // A job that has failed or stalled will not end at its earlier pace.
  const isOnItsWay = reading.live && !diagnosis;
  return {
    diagnosis: diagnosis && briefOf(diagnosis),
    progress: progress && !isOnItsWay ? { ...progress, secondsLeft: undefined } : progress,
    gpuUse: gpuUseOf(reading),
  };
}

export function sampledDetail(
  { reading, diagnosis }: Judged,
  hidden: readonly string[],
): Pick<JobDetail, 'lastLogLine' | 'logsUnread'> {
  if (!reading || !(diagnosis ?? isTraining(reading)) || hidden.includes(POD_LOGS)) return {};
  const { logs: { value: logs } = {}, recorded } = reading.context.signals ?? {};
  if (diagnosis && diagnosis === recorded?.value.diagnosis) return {};
  if (!logs) return { logsUnread: 'This server reads no logs in the background (--logs off).' };
  const [reporter] = isTraining(reading) && !leadingLog(logs) ? reportersIn(membersOf(reading)) : [];
  const log = [...logs.followed, ...logs.tails].find(({ pod }) => pod.uid === reporter?.pod.uid);
  return {
    lastLogLine: log?.lastLine && { ...evidenceOf(log, log.lastLine), checkedAt: iso(log.readAt) },
    logsUnread: logs.problem ?? logs.patternProblem,
  };
}
