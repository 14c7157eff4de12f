import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { Callout } from '@/components/ui/states';
import type { PastJob } from '@/lib/api/history';
import { formatExact } from '@/lib/util/format';

export function PastNotice({ job }: { job: PastJob }): ReactNode {
  // A Workflow, say, has no pod between two steps.
  const mayRemain = job.knownByPods && job.kind !== 'Pod';
  const gone = mayRemain ? 'Its pods are gone.' : 'This job is gone.';
  return (
    <Callout tone="info" icon="clock" role="status">
      <b className="font-semibold">{job.goneAt ? gone : 'This is a saved record.'}</b>{' '}
      {job.goneAt && (
        <>
          {mayRemain ? 'The last' : 'It'} was deleted <RelativeTime time={job.goneAt} ago />.{' '}
        </>
      )}
      This page shows the job and its pods as last seen, at {formatExact(job.asOf)}.
    </Callout>
  );
}
