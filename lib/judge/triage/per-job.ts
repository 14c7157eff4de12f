import type { JobSummary } from '@/lib/api/jobs';

/** Works a value out once for each version of a job. Most of a large list is unchanged between two renders. */
export function perJob<T extends object | string | number>(derive: (job: JobSummary) => T): (job: JobSummary) => T {
  const known = new WeakMap<JobSummary, T>();
  return (job) => {
    let value = known.get(job);
    if (value === undefined) known.set(job, (value = derive(job)));
    return value;
  };
}
