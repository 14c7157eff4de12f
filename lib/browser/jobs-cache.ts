import { replaceEqualDeep } from '@tanstack/react-query';
import { withDelta } from '@/lib/api/delta';
import type { JobSummary } from '@/lib/api/jobs';
import type { StreamEvents } from '@/lib/api/stream';

export type JobsById = ReadonlyMap<string, JobSummary>;

/** Jobs that did not change keep their identity, so a reconnect draws no row again. */
export function replaceJobs(known: JobsById | undefined, jobs: JobSummary[]): JobsById {
  return new Map(jobs.map((job) => [job.id, replaceEqualDeep(known?.get(job.id), job)]));
}

export function applyChanges(known: JobsById, batches: StreamEvents['changes'][]): JobsById {
  const jobs = new Map(known);
  for (const { updated, removed, deltas = [] } of batches) {
    for (const id of removed) jobs.delete(id);
    for (const job of updated) jobs.set(job.id, replaceEqualDeep(jobs.get(job.id), job));
    for (const [id, delta] of deltas) {
      const job = jobs.get(id);
      if (job) jobs.set(id, withDelta(job, delta));
    }
  }
  return jobs;
}
