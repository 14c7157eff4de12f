import type { ReactNode } from 'react';
import type { GpuUse } from '@/lib/api/diagnosis';
import { isPast } from '@/lib/api/history';
import type { JobDetail, Time } from '@/lib/api/jobs';
import { useClock } from '@/lib/browser/clock';
import { describeGpuUse, isHungOrDiverged, isOutdated } from '@/lib/judge/triage/progress';
import { cx } from '../../ui/cx';
import { LastAdvance, ProgressMeter, ProgressWords, RestartWords } from '../../ui/progress';
import { RelativeTime } from '../../ui/RelativeTime';
import { useLogAccess } from '../logs/access';
import { shortName } from '../pods';
import { showPod } from '../tabs';
import { Fact, Facts } from './Facts';
import { LogQuote } from './LogQuote';

const REMARKS = 'flex flex-wrap gap-x-3 text-xs text-muted';

function Checked({ what, at }: { what: string; at: Time | undefined }): ReactNode {
  const outdated = useClock((now) => isOutdated(at, now));
  if (!at) return null;
  return (
    <span className={cx(outdated && 'text-warn')}>
      {what} <RelativeTime time={at} ago />
    </span>
  );
}

function HowFar({ job }: { job: JobDetail }): ReactNode {
  const { progress, lastLogLine, logsUnread } = job;
  const access = useLogAccess(job);
  if (!progress) {
    const reason = {
      hidden: 'Progress comes from the logs, and reading them needs the right to get pods/log.',
      snapshot: 'This snapshot has no logs.',
      allowed: logsUnread ?? (lastLogLine ? 'The log has no progress line that Trainwatch recognises.' : 'No log line shows it.'),
    };
    return <span className="text-muted">Not known. {reason[access]}</span>;
  }
  const source = progress.pod ? `log of ${shortName(progress.pod, job.name)} read` : 'checked';
  return (
    <>
      <span className="tabular-nums">
        <ProgressMeter progress={progress} />
        <ProgressWords job={job} />
      </span>
      <p className={REMARKS}>
        {/* A job that has stopped is not read again, and its last step stays true. */}
        <LastAdvance progress={{ at: progress.at, pause: progress.pause }} />
        {job.state === 'Running' && <Checked what={source} at={progress.checkedAt} />}
        {logsUnread && <span className="text-warn">{logsUnread}</span>}
      </p>
      {progress.cannotTell && <p className="mt-1 wrap-anywhere">{progress.cannotTell}</p>}
    </>
  );
}

function Gpus({ job, use }: { job: JobDetail; use: GpuUse }): ReactNode {
  const { oddPod } = use;
  return (
    <>
      {describeGpuUse(use)}
      {oddPod && (
        <>
          . Only{' '}
          <button type="button" className="link" onClick={() => showPod('replicas', oddPod)}>
            {shortName(oddPod, job.name)}
          </button>{' '}
          is idle.
        </>
      )}
      <p className={REMARKS}>
        <Checked what="measured" at={use.checkedAt} />
      </p>
    </>
  );
}

/** Whether the job advances. For a running job, it also says when that is not known. */
export function TrainingCard({ job }: { job: JobDetail }): ReactNode {
  const { progress, lastLogLine, gpuUse } = job;
  const runs = job.state === 'Running' && job.pods.some(({ phase }) => phase === 'Running');
  if (!runs && !progress && !gpuUse && !job.restarted) return null;
  return (
    <article aria-label="Training" className="rounded-md border">
      <Facts>
        <Fact name="Progress">
          <HowFar job={job} />
          {job.restarted && !isHungOrDiverged(job) && !isPast(job) && (
            <p className="mt-1 tabular-nums empty:hidden">
              <RestartWords job={job} />
            </p>
          )}
        </Fact>
        {lastLogLine && (
          <Fact name="Last line">
            <LogQuote job={job} lines={[lastLogLine]} label="Last log line" />
            <p className={cx(REMARKS, 'mt-1')}>
              {lastLogLine.at && (
                <span>
                  written <RelativeTime time={lastLogLine.at} ago />
                </span>
              )}
              <Checked what="log read" at={lastLogLine.checkedAt} />
            </p>
          </Fact>
        )}
        {gpuUse && (
          <Fact name="GPUs">
            <Gpus job={job} use={gpuUse} />
          </Fact>
        )}
      </Facts>
    </article>
  );
}
