import type { JobSummary } from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import { type Now, timeIn } from './clusters';

export interface Waste {
  gpus: number;
  gpuHours: number;
}

const wastedSince = perObject((job: JobSummary) => Date.parse(job.wastedSince ?? ''));

export function gpuHoursWasted(job: JobSummary, now: Now): number {
  if (job.gpusWasted === 0) return 0;
  return (job.gpusWasted * Math.max(0, timeIn(job.cluster, now) - wastedSince(job))) / 3_600_000 || 0;
}

export type WasteGrouping = 'namespace' | 'team' | 'cluster';

/** The name is empty for the jobs that have no team. */
export type WastePart = Waste & { name: string };

/** Most GPUs first. Those that waste none are left out. */
export function wasteBy(grouping: WasteGrouping, jobs: readonly JobSummary[], now: Now): WastePart[] {
  const wasting = jobs.filter(({ gpusWasted }) => gpusWasted > 0);
  const wasteOf = (job: JobSummary): Waste => ({ gpus: job.gpusWasted, gpuHours: gpuHoursWasted(job, now) });
  return [...groupBy(wasting, (job) => job[grouping] ?? '')]
    .map(([name, own]) => ({ name, ...totalWaste(own.map(wasteOf)) }))
    .sort((a, b) => b.gpus - a.gpus || a.name.localeCompare(b.name));
}

export function totalWaste(parts: readonly Waste[]): Waste {
  return parts.reduce((sum, part) => ({ gpus: sum.gpus + part.gpus, gpuHours: sum.gpuHours + part.gpuHours }), {
    gpus: 0,
    gpuHours: 0,
  });
}
