import type { JobRef } from '@/lib/api/jobs';
import { jobUrl } from '@/lib/api/paths';

/** Proxies commonly refuse a request line past 8 KB. */
const LONGEST_URL = 6000;

/** Every log of the named pods, as one file. Too many names for a URL give all the job's logs, which include theirs. */
export function logsDownloadUrl(job: JobRef, pods: string[] = []): string {
  const all = jobUrl(job, 'logs', { download: 'true' });
  const named = all + pods.map((pod) => `&pod=${encodeURIComponent(pod)}`).join('');
  return named.length <= LONGEST_URL ? named : all;
}
