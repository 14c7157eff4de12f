import type { Delta } from './delta';
import type { JobDetail, JobSummary, Time } from './jobs';
import type { Link } from './links';

export interface Sync {
  /** With several clusters it is `live` only if all of them are. */
  state: 'syncing' | 'live' | 'stale' | 'snapshot';
  /** `stale`: when the data was last known to be current. `snapshot`: the time that the dump is judged at. */
  since?: Time;
  /** What is wrong, with the fix. */
  problem?: string;
  /** `stale` although the cluster answers: Trainwatch has yet to judge what has changed. */
  isBusy?: true;
  /** What is not shown: kinds or namespaces that are hidden, no training CRD, what a dump lacks. */
  notes: string[];
  /** This person may list no kind of job in the namespaces asked for, so an empty list says nothing. */
  forbidden?: true;
  /** Why automatic clean-up has stopped, until the server is restarted. */
  reclaimStopped?: string;
  /** A sentence for each receiver of notifications that fails, and for what it has missed. */
  notifyProblems?: string[];
  /** With several clusters: each one's own. The fields above then sum them up, and name the clusters that they are about. */
  clusters?: ClusterSync[];
}

export interface ClusterSync extends Omit<Sync, 'clusters'> {
  name: string;
}

export interface Session {
  /** With several clusters, the first. */
  cluster: string;
  /** Only with several clusters: all that this server shows, with each one's own time, and its context for kubectl. */
  connected?: { name: string; now: Time; context?: string }[];
  /** `recorded`: the recorded incidents from a recording, as no cluster and no sandbox could start. */
  source: 'cluster' | 'sandbox' | 'recorded' | 'file';
  readOnly: boolean;
  auth: 'none' | 'token' | 'header';
  user: string;
  /** People's rights or `--namespace` may leave out jobs that the clusters have. */
  limited?: true;
  graceSeconds: number;
  /** The templates of `--link`, and the other clusters of `--cluster-link`. */
  links?: Link[];
  clusters?: Link[];
  /** The API server's time. Ages count from it, and from `sync.since` in a snapshot. */
  now: Time;
}

/** The time that jobs are judged at, so that ages stay right when a clock jumps. */
export type Times = Pick<Session, 'now' | 'connected'>;

export const HEARTBEAT_MS = 5000;

/** The events of `GET /api/stream?cluster=&namespace=&job=&touched=&deltas=`, by name. `session` and `jobs` come first. */
export interface StreamEvents {
  session: Session;
  /** Replaces all that the viewer has. It comes again after a viewer fell far behind. */
  jobs: { jobs: JobSummary[]; sync: Sync };
  /** With `deltas=true`, a row that the viewer has may come in `deltas`, by its id, and not in `updated`. */
  changes: { updated: JobSummary[]; removed: string[]; deltas?: [id: string, delta: Delta][] };
  sync: Sync;
  /** The job whose id was given as `job` changed in some detail, or was removed: read it again. */
  job: { id: string };
  /** With `touched=true`: these jobs may have changed in some detail, or been removed. A job is named at most twice a second. */
  touched: { ids: string[] };
  /** `openMs` is how long the stream had been open when this was sent, so that a viewer can tell how late its events come. */
  heartbeat: Times & { openMs: number };
}

/** The events of `GET JOB/stream`. It ends when the job can no longer be read. */
export interface JobStreamEvents extends Pick<StreamEvents, 'heartbeat'> {
  /** It comes first. */
  detail: JobDetail;
  /** At most twice a second. */
  delta: Delta;
}

export interface ErrorBody {
  error: { code: string; message: string };
}
