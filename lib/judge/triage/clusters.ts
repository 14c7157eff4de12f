// What tells the rows of several clusters apart.
import type { JobSummary } from '@/lib/api/jobs';
import { idIn, splitId } from '@/lib/api/paths';

/** Only with several clusters, where `job.cluster` is there with one too. */
export const clusterOf = ({ id }: Pick<JobSummary, 'id'>): string | undefined => splitId(id).cluster;

/** Ends a name with ` on CLUSTER`, if there are several. */
export const onCluster = (name: string, cluster: string | undefined): string => (cluster ? `${name} on ${cluster}` : name);

const LONGEST_NAME = 18;

/** For where there is little room. A cloud's names for its clusters differ at the end. */
export const shortName = (cluster: string): string =>
  cluster.length > LONGEST_NAME ? `…${cluster.slice(1 - LONGEST_NAME)}` : cluster;

/** A filter from the time of one cluster names none, and then matches in each. */
export const isNamedBy = (id: string, filter: string): boolean => id === filter || splitId(id).id === filter;

/** A cluster that was restored from another's backup has its uids too. */
export const recordOf = (job: string, uid: string): string => idIn(splitId(job).cluster, uid);

/** The time, or each cluster's own. */
export type Now = number | ((cluster: string | undefined) => number);

export const timeIn = (cluster: string | undefined, now: Now): number => (typeof now === 'number' ? now : now(cluster));
