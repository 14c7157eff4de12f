import { historyUrl, isPast } from '@/lib/api/history';
import type { JobRef, JobSummary } from '@/lib/api/jobs';
import { jobUrl, parseJobId } from '@/lib/api/paths';
import { recordOf } from '@/lib/judge/triage/clusters';

/** Proxies commonly refuse a request line past 8 KB. */
const LONGEST_URL = 6000;

/** Every log of the named pods, as one file. Too many names for a URL give all the job's logs, which include theirs. */
export function logsDownloadUrl(job: JobRef, pods: string[] = []): string {
  const all = jobUrl(job, 'logs', { download: 'true' });
  const named = all + pods.map((pod) => `&pod=${encodeURIComponent(pod)}`).join('');
  return named.length <= LONGEST_URL ? named : all;
}

/** Only the id tells an orphans' row from the live job of the same name. */
export function urlBelow(job: JobSummary, below: string, query: Record<string, string> = {}): string {
  return isPast(job)
    ? historyUrl(recordOf(job.id, job.uid), below, query)
    : jobUrl(parseJobId(job.id) ?? { ...job, cluster: undefined }, below, query);
}

export interface LogOptions {
  pod?: string;
  type?: string;
  container?: string;
  previous?: boolean;
  follow?: boolean;
  download?: boolean;
  runs?: boolean;
  tail?: number;
}

export function logUrl(job: JobSummary, options: LogOptions): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== false);
  return urlBelow(job, 'logs', Object.fromEntries(given.map(([name, value]) => [name, String(value)])));
}
