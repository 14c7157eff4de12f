import type { ActionResult } from './actions';
import type { FindingSummary, JobDetail, JobSummary, PodView, Time } from './jobs';
import { splitId } from './paths';
import type { NoMatch } from './search';

export const HISTORY_PAGE = { usual: 100, most: 1000 } as const;

export interface FindingSpan extends FindingSummary {
  /** Absent if it still held when the record was last written. */
  endedAt?: Time;
}

/** The `user` of what automatic clean-up does. */
export const POLICY_USER = 'policy:reclaim';

export interface PastAction extends Pick<ActionResult, 'outcome' | 'message'> {
  /** As in routes: `clean-up`. */
  action: string;
  user: string;
  at: Time;
  override: boolean;
  gpusFreed?: number;
}

export interface RecordTimes {
  /** The job's own, so runs of one name stay apart. */
  uid: string;
  /** The time that the record's objects describe. */
  asOf: Time;
  /** When the job was seen to be deleted. Absent while it is still in the cluster. */
  goneAt?: Time;
}

/** Its `findings` are all that it ever had. */
export type PastSummary = JobSummary & RecordTimes;

/** `GET /api/history?cluster=&namespace=&q=&job=&limit=&after=` */
export interface HistoryPage {
  /** The last to be deleted comes first. */
  jobs: PastSummary[];
  /** On all pages together. */
  total: number;
  /** Pass it as `after` for the next page. */
  next?: string;
  /** `nowhere`: with `--history off`, and for a dump. */
  keptIn: 'folder' | 'nowhere';
  notes: string[];
  /** Why `q` found nothing. */
  noMatch?: NoMatch;
}

export interface SavedLogView {
  pod: string;
  container: string;
  /** How many restarts came before this run. */
  run: number;
  readAt: Time;
  lastLines: string[];
}

/** `GET /api/history/UID` */
export interface PastJob extends Omit<JobDetail, 'uid'>, RecordTimes {
  findingHistory: FindingSpan[];
  actionHistory: PastAction[];
  logs: SavedLogView[];
  /** The pods that `logs` are of. One whose name a later pod took is called `NAME~UID`, with the start of its uid. */
  podsWithLogs: (PodView & { goneAt?: Time })[];
}

export function isPast(job: JobSummary): job is PastJob {
  return 'asOf' in job;
}

/** With several clusters, `run` is `idIn(cluster, uid)`. A uid alone is served too, unless two clusters have it. */
export function historyUrl(run: string, below = '', query: Record<string, string> = {}): string {
  const { cluster, id: uid } = splitId(run);
  const search = new URLSearchParams({ ...query, ...(cluster && { cluster }) }).toString();
  return `api/history/${encodeURIComponent(uid)}${below && `/${below}`}${search && `?${search}`}`;
}
