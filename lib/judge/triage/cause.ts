import type { Time } from '@/lib/api/jobs';

/** What the trouble of several jobs has in common. */
export interface Cause {
  /** `operator:NAME` or `node:NAME`. With several clusters, `CLUSTER:` comes first. */
  id: string;
  /** Only with several clusters. */
  cluster?: string;
  headline: string;
  advice: string;
  since: Time;
  /** Their ids. */
  jobs: string[];
  /** For a node: the ids of the jobs that still run on it, and the command that keeps new pods off it. */
  stillRunning?: string[];
  command?: string;
  /** Where a namespace is chosen: how many of its jobs, and of those that still run, are in the others. */
  elsewhere?: { jobs: number; stillRunning: number };
  /** Its cluster is not live. */
  stale?: true;
}

/** What the filter `cause` chooses from. */
export type JobSet = Pick<Cause, 'id' | 'jobs' | 'stillRunning'>;
