import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { jobUrl, parseJobId } from '@/lib/api/paths';
import { getJson, httpStatusOf } from './api';
import { setView, useViewParam } from './view';

/** A notification's link names a run, so that it outlasts the job. While that run is in the cluster, the link opens it live. */
export function useLiveRun(id: string): void {
  const run = useViewParam('run');
  const ref = parseJobId(id);
  const { data: uid } = useQuery({
    queryKey: ['job', id, 'uid', run],
    queryFn: async ({ signal }) => (ref && (await getJson<JobDetail>(jobUrl(ref), signal)).uid) ?? null,
    enabled: run !== undefined,
    // The server may still be reading the cluster.
    retry: (_, error) => httpStatusOf(error) === 503,
    retryDelay: 1000,
    gcTime: 0,
  });
  useEffect(() => {
    if (run !== undefined && run === uid) setView({ run: null });
  }, [run, uid]);
}
