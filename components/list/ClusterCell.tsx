import type { ReactNode } from 'react';
import { RunAnchor } from '@/components/history/RunAnchor';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { KeepEnd } from '@/components/ui/KeepEnd';
import type { JobSummary } from '@/lib/api/jobs';
import { splitId } from '@/lib/api/paths';
import type { Sync } from '@/lib/api/stream';
import { shortName } from '@/lib/judge/triage/clusters';
import { COLUMNS } from './columns';

/** Only with several clusters. */
export interface Place {
  cluster?: string;
  /** The state of that cluster, unless it is live. */
  lag?: Sync['state'];
}

function otherPart({ multiKueue }: JobSummary): { id: string; words: string; title: string } | undefined {
  if (!multiKueue?.other) return undefined;
  const { cluster = '' } = splitId(multiKueue.other);
  return multiKueue.role === 'worker'
    ? { id: multiKueue.other, words: `from ${shortName(cluster)}`, title: `Submitted on ${cluster}, through MultiKueue` }
    : { id: multiKueue.other, words: `to ${shortName(cluster)}`, title: `MultiKueue runs it on ${cluster}` };
}

/** For a list that has no room for the column. */
export function clusterInWords(job: JobSummary, { cluster, lag }: Place): string | undefined {
  const remark = lag ?? otherPart(job)?.words;
  return cluster && `${shortName(cluster)}${remark ? ` (${remark})` : ''}`;
}

export function ClusterCell({ job, cluster, lag, tabIndex }: Place & { job: JobSummary; tabIndex?: number }): ReactNode {
  if (!cluster) return null;
  const other = otherPart(job);
  return (
    <div role="cell" data-keeps-colour title={cluster} className={cx(COLUMNS.cluster, 'leading-4.5 text-muted')}>
      <KeepEnd>{cluster}</KeepEnd>
      <span className="flex h-4 items-center gap-1 text-xs">
        {lag ? (
          <span className="flex items-center gap-1 font-medium text-warn">
            <Icon name="clock" size={12} />
            {lag}
          </span>
        ) : (
          other && (
            <RunAnchor id={other.id} title={other.title} tabIndex={tabIndex} className="-my-1 link truncate py-1">
              {other.words}
            </RunAnchor>
          )
        )}
      </span>
    </div>
  );
}
