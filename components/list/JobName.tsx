import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import type { JobSummary } from '@/lib/api/jobs';
import { type Place, clusterInWords } from './ClusterCell';
import { COLUMNS } from './columns';

const LONG_NAME = 18;
const END_LENGTH = 8;

/** A long name is cut in the middle, as the runs of one experiment differ at the end. */
export function JobName({
  job,
  kind = job.kindLabel,
  gone,
  ...place
}: Place & { job: JobSummary; kind?: string; gone?: boolean }): ReactNode {
  const cut = job.name.length > LONG_NAME ? job.name.length - END_LENGTH : job.name.length;
  const whose = [job.owner && `Owner: ${job.owner}`, job.team && `Team: ${job.team}`].filter(Boolean).join('\n');
  return (
    <>
      <span className={cx('flex leading-4.5 font-medium whitespace-nowrap', gone && 'text-muted line-through')}>
        <span className="truncate">{job.name.slice(0, cut)}</span>
        {job.name.slice(cut)}
      </span>{' '}
      {/* A team that does not fit wraps to a second line, which is hidden. */}
      <span title={whose || undefined} className="flex h-4 flex-wrap gap-x-1 overflow-hidden text-xs text-muted">
        <span className="truncate">
          {place.cluster && <span className={cx(COLUMNS.inPlaceOfCluster, 'font-medium')}>{clusterInWords(job, place)} · </span>}
          {[job.namespace, kind, job.owner ?? job.team].filter(Boolean).join(' · ')}
        </span>{' '}
        {job.owner && job.team && <span>({job.team})</span>}
      </span>
    </>
  );
}
