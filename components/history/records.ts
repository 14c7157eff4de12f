import { useQuery } from '@tanstack/react-query';
import { historyUrl, isPast, type HistoryPage, type PastJob } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { getJson } from '@/lib/browser/api';
import { recordOf } from '@/lib/judge/triage/clusters';

/** The stream says nothing of records. Asking this often takes one off the page within 30 s of the loss of a right. */
export const RECHECK_MS = 5000;

export const readRecord = (id: string, uid: string, signal: AbortSignal): Promise<PastJob> =>
  getJson<PastJob>(historyUrl(recordOf(id, uid)), signal);

/** Of the runs with this id, the one that was deleted last. */
export async function readLastRecord(id: string, signal: AbortSignal): Promise<PastJob | undefined> {
  const { jobs } = await getJson<HistoryPage>(`api/history?${new URLSearchParams({ job: id, limit: '1' })}`, signal);
  return jobs[0] && readRecord(jobs[0].id, jobs[0].uid, signal);
}

/** A job with only the pods whose logs are in its record. Of a job that remains, only those that were deleted. */
export function useSavedLogs(job: JobDetail, isEnabled: boolean): JobDetail | undefined {
  const { data } = useQuery({
    // Below the job's own key, so that it is read again whenever the job is.
    queryKey: ['job', job.id, 'record', job.uid],
    queryFn: ({ signal }) => readRecord(job.id, job.uid ?? '', signal),
    enabled: isEnabled && job.uid !== undefined && !isPast(job),
    gcTime: 0,
  });
  if (isPast(job)) return { ...job, pods: job.podsWithLogs };
  const pods = data?.podsWithLogs.filter(({ goneAt }) => goneAt) ?? [];
  return data && pods.length > 0 ? { ...data, pods } : undefined;
}
