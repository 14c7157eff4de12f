import type { JobSummary } from '@/lib/api/jobs';
import { perObject } from '@/lib/util/per-object';

export interface Waste {
  gpus: number;
  gpuHours: number;
}

const wastedSince = perObject((job: JobSummary) => Date.parse(job.wastedSince ?? ''));

export function gpuHoursWasted(job: JobSummary, now: number): number {
  if (job.gpusWasted === 0) return 0;
  return (job.gpusWasted * Math.max(0, now - wastedSince(job))) / 3_600_000 || 0;
}

export type WasteGrouping = 'namespace' | 'team';

/** The name is empty for the jobs that have no team. */
export type WastePart = Waste & { name: string };

/** Most GPUs first. Those that waste none are left out. */
export function wasteBy(grouping: WasteGrouping, jobs: readonly JobSummary[], now: number): WastePart[] {
  const sums = new Map<string, WastePart>();
  for (const job of jobs) {
    if (job.gpusWasted === 0) continue;
    const name = job[grouping] ?? '';
    const sum = sums.get(name) ?? { name, gpus: 0, gpuHours: 0 };
    sum.gpus += job.gpusWasted;
    sum.gpuHours += gpuHoursWasted(job, now);
    sums.set(name, sum);
  }
  return [...sums.values()].sort((a, b) => b.gpus - a.gpus || a.name.localeCompare(b.name));
}

export function totalWaste(parts: readonly Waste[]): Waste {
  return parts.reduce((sum, part) => ({ gpus: sum.gpus + part.gpus, gpuHours: sum.gpuHours + part.gpuHours }), {
    gpus: 0,
    gpuHours: 0,
  });
}
