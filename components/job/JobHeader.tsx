import type { ReactNode } from 'react';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import { now } from '@/lib/browser/clock';
import { closeJob } from '@/lib/browser/view';
import { formatCount, plural, whoseJob } from '@/lib/util/format';
import { useSession } from '@/lib/browser/session';
import { RunAnchor } from '../history/RunAnchor';
import { SaveRecord } from '../history/SaveRecord';
import { NotifyMe } from '../shell/NotifyMe';
import { Button } from '../ui/Button';
import { CopyButton } from '../ui/CopyButton';
import { Icon } from '../ui/Icon';
import { JobMark } from '../ui/JobMark';
import { StateBadge } from '../ui/marks';
import { RelativeTime } from '../ui/RelativeTime';
import { diagnosisMarkdown } from './diagnosis';
import { JobLinks } from './JobLinks';

function OtherPart({ job: { multiKueue } }: { job: JobDetail }): ReactNode {
  if (!multiKueue?.other) return null;
  return (
    <span>
      {multiKueue.role === 'worker' ? 'MultiKueue sent it from' : 'MultiKueue runs it on'}{' '}
      <RunAnchor id={multiKueue.other} className="link">
        {parseJobId(multiKueue.other)?.cluster}
      </RunAnchor>
    </span>
  );
}

export function JobHeader({ id, job, outdated }: { id: string; job?: JobDetail; outdated: boolean }): ReactNode {
  const ref = parseJobId(id);
  const source = useSession()?.source;
  const past = job && isPast(job);
  return (
    <div className="px-4 pt-3 pb-2">
      <div className="flex items-start gap-1 pointer-coarse:items-center">
        <h2 className="mr-auto min-w-0 pt-0.5 text-base font-semibold wrap-anywhere">
          {job && !past && <JobMark job={job} className="mr-1.5 mb-0.5 inline" />}
          {ref && <span className="font-normal text-muted">{ref.namespace}/</span>}
          {ref?.name ?? id}
          {ref?.cluster && (
            <span className="font-normal text-muted">
              {' '}
              on <span className="font-semibold text-ink">{ref.cluster}</span>
            </span>
          )}
        </h2>
        {job && !past && (
          <NotifyMe
            wish={{ job: job.id }}
            what="this job fails, needs a person or succeeds"
            look={{ variant: 'ghost', size: 'sm' }}
            className="mt-0.5"
          />
        )}
        {job && (
          <CopyButton
            variant="ghost"
            label="Copy diagnosis"
            className="mt-0.5 @max-md:gap-0 @max-md:text-[0px]"
            text={() =>
              diagnosisMarkdown(job, {
                cluster: job.cluster,
                now: isPast(job) ? Date.parse(job.asOf) : now(job.cluster),
                outdated,
              })
            }
          />
        )}
        {job && (source === 'cluster' || source === 'sandbox') && <SaveRecord job={job} />}
        <Button variant="ghost" size="icon" aria-label="Close the job" title="Close (Esc)" onClick={() => closeJob()}>
          <Icon name="close" />
        </Button>
      </div>
      {job && (
        <p className="flex flex-wrap items-center gap-x-4 text-muted">
          <span className="inline-flex items-center gap-1.5">
            {past && 'Last state:'}
            <StateBadge
              state={job.state}
              phase={past ? undefined : job.phase}
              unverified={job.state === 'Running' && (past || job.disagrees || Boolean(job.error))}
              className="font-medium text-ink"
            />
            {!past && <RelativeTime time={job.deletionAt ?? job.stateSince} />}
          </span>
          <span title={`${job.apiVersion}, run by ${job.operator}`}>{job.kindLabel}</span>
          {whoseJob(job) && <span title="Owner and team">{whoseJob(job)}</span>}
          {job.createdAt && (
            <span>
              created <RelativeTime time={job.createdAt} ago />
            </span>
          )}
          {job.gpusHeld > 0 && !past && (
            <span>
              {plural(job.gpusHeld, 'GPU')} held
              {job.gpusWasted > 0 && <span className="text-danger">, {formatCount(job.gpusWasted)} wasted</span>}
            </span>
          )}
          <OtherPart job={job} />
          <JobLinks job={job} />
        </p>
      )}
    </div>
  );
}
