import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { Callout } from '@/components/ui/states';
import type { PastJob } from '@/lib/api/history';
import { formatExact } from '@/lib/util/format';

export function PastNotice({ job }: { job: PastJob }): ReactNode {
  return (
    <Callout tone="info" icon="clock" role="status">
      <b className="font-semibold">{job.goneAt ? 'This job is gone.' : 'This is a saved record.'}</b>{' '}
      {job.goneAt && (
        <>
          It was deleted <RelativeTime time={job.goneAt} ago />.{' '}
        </>
      )}
      This page shows the job and its pods as last seen, at {formatExact(job.asOf)}.
    </Callout>
  );
}
