import { type ReactNode, useMemo } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { ViewLink } from '@/components/ui/ViewLink';
import type { JobSummary } from '@/lib/api/jobs';
import type { JobList } from '@/lib/browser/feed';
import { currentSync } from '@/lib/browser/job-list';
import { jobViewChange } from '@/lib/browser/view';
import type { Now } from '@/lib/judge/triage/clusters';
import { filterJobs, type Filters } from '@/lib/judge/triage/filters';
import { headlineOf, headlineText } from '@/lib/judge/triage/headline';

interface Props {
  /** Ranked. */
  jobs: JobSummary[] | undefined;
  list: JobList;
  filters: Filters;
  /** The one that Kubeflow has chosen. */
  framedIn: string | undefined;
  now: Now;
}

/** It follows the filters that say whose jobs are meant, and no other: a search must not make it say that all is well. */
export function Headline({ jobs, list, filters, framedIn, now }: Props): ReactNode {
  const { cluster, namespace = framedIn, owner, team } = filters;
  const own = useMemo(() => filterJobs(jobs ?? [], { cluster, namespace, owner, team }), [jobs, cluster, namespace, owner, team]);
  const where = [
    owner && ` of ${owner}`,
    team && ` of team ${team}`,
    namespace && ` in ${namespace}`,
    cluster && ` on ${cluster}`,
  ];
  const sync = currentSync(list);
  const isCovered = (!cluster || sync?.clusters?.some(({ name }) => name === cluster)) && (!framedIn || namespace === framedIn);
  const headline = headlineOf(own, now, isCovered ? sync : undefined, where.join(''));
  const { tone, lead, text } = headline;
  // Its height is fixed, so that no row moves when it changes.
  return (
    <div className="flex h-8 shrink-0 items-center gap-1.5 pr-3 pl-4 short:h-6">
      {tone === 'clear' && <Icon name="check" className="text-ok" />}
      <p
        data-testid="headline"
        title={headlineText(headline)}
        className={cx(
          'line-clamp-2 font-medium @max-2xl:leading-4 wrap-anywhere short:line-clamp-1 @2xl:line-clamp-1 @2xl:text-base',
          tone === 'plain' && 'text-muted',
        )}
      >
        {lead && (
          <>
            {lead.doubt}
            <ViewLink
              change={() => ({ ...jobViewChange(location.search, lead.job.id), job: lead.job.id })}
              className="link font-semibold"
            >
              {lead.name}
            </ViewLink>{' '}
          </>
        )}
        {text}
      </p>
    </div>
  );
}
