import type { QueryClient } from '@tanstack/react-query';
import { withDelta } from '@/lib/api/delta';
import type { JobDetail, JobRef } from '@/lib/api/jobs';
import { jobId, jobUrl } from '@/lib/api/paths';
import { createStreamClient } from './stream-client';
import { whileVisible } from './visibility';

/** A smaller job is read again whole when it changes, which spares one of the browser's six connections. */
export const LARGE_JOB_PODS = 200;

/** Keeps a job in the cache current by its deltas, and returns how to stop. While `onFollowing` says false, it does not. */
export function followJob(client: QueryClient, ref: JobRef, onFollowing: (isFollowing: boolean) => void): () => void {
  const query = { queryKey: ['job', jobId(ref)], exact: true };
  let job: JobDetail | undefined;
  const stream = createStreamClient(
    jobUrl(ref, 'stream'),
    (event) => {
      if (event.name === 'detail') job = event.data;
      else if (event.name === 'delta') job = withDelta(job, event.data);
      else return;
      client.setQueryData(query.queryKey, job);
      // A read that is under way would bring an older version.
      void client.cancelQueries(query);
    },
    ({ state }) => {
      onFollowing(state === 'open');
      if (state !== 'open') void client.invalidateQueries(query);
    },
  );

  return whileVisible(() => {
    stream.open();
    return () => {
      stream.close();
      onFollowing(false);
    };
  });
}
