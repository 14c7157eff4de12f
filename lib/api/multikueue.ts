// A MultiKueue job is in two clusters, and is one row.
import { groupBy } from '@/lib/util/collections';
import type { JobSummary } from './jobs';
import { splitId } from './paths';

type Part = Pick<JobSummary, 'id' | 'multiKueue'>;

/** The Workload's name comes from the manager's uid, so it tells two jobs of one name apart. It is not always known. */
export function areOneJob({ id, multiKueue: one }: Part, { id: otherId, multiKueue: other }: Part): boolean {
  if (!one || !other || one.role === other.role || splitId(id).id !== splitId(otherId).id) return false;
  return !one.workload || !other.workload || one.workload === other.workload;
}

/** The manager of each worker's copy among these. A copy that two managers could have sent has none. */
export function managersOf<Job extends Part>(jobs: readonly Job[]): Map<Job, Job> {
  const managers = new Map<Job, Job>();
  const parts = jobs.filter(({ multiKueue }) => multiKueue);
  for (const sameName of groupBy(parts, ({ id }) => splitId(id).id).values())
    for (const worker of sameName.filter(({ multiKueue }) => multiKueue?.role === 'worker')) {
      const [manager, ...others] = sameName.filter((job) => areOneJob(job, worker));
      if (manager && others.length === 0) managers.set(worker, manager);
    }
  return managers;
}

export function withOtherPart<Job extends Part>(job: Job, other: Part): Job {
  return job.multiKueue ? { ...job, multiKueue: { ...job.multiKueue, other: other.id } } : job;
}

/** The copy is current, and shows all that its manager does. */
function standsFor(worker: JobSummary, manager: JobSummary): boolean {
  const isShown = manager.findings.every((own) => worker.findings.some(({ code }) => code === own.code));
  return !worker.stale && isShown && !manager.error;
}

/** For rows as they go out. A manager's row is left out where its worker's copy, which has the pods, stands for it. */
export function withoutManagers<Job extends JobSummary>(jobs: readonly Job[]): Job[] {
  const managers = managersOf(jobs);
  const workers = new Map(Array.from(managers, ([worker, manager]) => [manager, worker]));
  const leftOut = new Set(Array.from(managers, ([worker, manager]) => standsFor(worker, manager) && manager));
  return jobs
    .filter((job) => !leftOut.has(job))
    .map((job) => {
      const other = managers.get(job) ?? workers.get(job);
      return other ? withOtherPart(job, other) : job;
    });
}
