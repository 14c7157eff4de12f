import type { ReactNode } from 'react';
import { idIn } from '@/lib/api/paths';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { useClusterNames } from '@/lib/browser/session';
import { setView } from '@/lib/browser/view';
import { Button } from '../ui/Button';
import { StateBadge } from '../ui/marks';
import { Placeholder } from '../ui/states';

/** For a link that names no cluster, where several have such a job. The rest of the link stays. */
export function WhichCluster({ id, listed }: { id: string; listed: JobsById | undefined }): ReactNode {
  const all = (useClusterNames() ?? []).map((cluster) => ({ cluster, job: listed?.get(idIn(cluster, id)) }));
  const withRows = all.filter(({ job }) => job);
  // A record has no row, and neither has a job whose cluster is not read yet.
  const choices = withRows.length > 1 ? withRows : all;
  return (
    <Placeholder icon="question" role="status" title="Which cluster?">
      This link names no cluster, and more than one may have this job.
      <ul className="mt-3 grid gap-2">
        {choices.map(({ cluster, job }) => (
          <li key={cluster}>
            <Button size="lg" className="w-full justify-between! gap-4" onClick={() => setView({ job: idIn(cluster, id) })}>
              <span className="truncate">{cluster}</span>{' '}
              {job && (
                <StateBadge
                  state={job.state}
                  phase={job.phase}
                  unverified={job.stale ?? Boolean(job.error)}
                  className="shrink-0 font-normal"
                />
              )}
            </Button>
          </li>
        ))}
      </ul>
    </Placeholder>
  );
}
