// What a server knows of a MultiKueue job because it sees both its clusters.
import { LRUCache } from 'lru-cache';
import { placed } from '@/lib/api/clusters';
import type { JobDetail, JobRef, JobSummary } from '@/lib/api/jobs';
import { managersOf, withOtherPart } from '@/lib/api/multikueue';
import { splitId } from '@/lib/api/paths';
import type { Fleet } from '@/lib/fleet/fleet';
import { mayList, type Asked } from './asked';

const COPIES_REMEMBERED = 10_000;

const keyOf = ({ id, multiKueue }: JobSummary): string | undefined => multiKueue?.workload && `${id} ${multiKueue.workload}`;

/** The manager takes its status from the worker's copy, and then deletes that. The failure is one, and the copy knows its cause. */
export class FailedCopies {
  private readonly keys = new LRUCache<string, true>({ maxSize: COPIES_REMEMBERED, sizeCalculation: () => 1 });

  /** `fleets` are those whose failures are told. */
  constructor(fleets: readonly Fleet[]) {
    for (const fleet of fleets)
      fleet.subscribe(({ transitions }) => {
        for (const { after } of transitions) {
          const key = after?.multiKueue?.role === 'worker' && after.state === 'Failed' && keyOf(after);
          if (key) this.keys.set(key, true);
        }
      });
  }

  hasCopyOf(job: JobSummary): boolean {
    return job.multiKueue?.role === 'manager' && this.keys.has(keyOf(job) ?? '');
  }
}

/** The job, with a link to its other part if the person may list that. `everywhere` gives all of the server's clusters. */
export async function detailOf({ cluster, viewer }: Asked, ref: JobRef, everywhere: () => readonly Asked[]): Promise<JobDetail> {
  const job = await cluster.projections.detail(viewer, ref);
  if (!job.multiKueue) return job;
  const seenIn = async (other: Asked): Promise<JobSummary[]> => {
    const { summary } = other.cluster.fleet.rows.get(splitId(job.id).id) ?? {};
    if (other.cluster === cluster || !summary?.multiKueue) return [];
    const outcome = await mayList(other, ref.resource, ref.namespace);
    return outcome === 'allowed' ? [placed(other.cluster.place, summary)] : [];
  };
  const managers = managersOf([job, ...(await Promise.all(everywhere().map(seenIn))).flat()]);
  const other = managers.get(job) ?? [...managers].find(([, manager]) => manager === job)?.[0];
  return other ? withOtherPart(job, other) : job;
}
