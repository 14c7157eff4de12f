import type { JobSummary } from '@/lib/api/jobs';
import { perJob } from './per-job';

export interface Waste {
  gpus: number;
  gpuHours: number;
}

const wastedSince = perJob((job) => Date.parse(job.wastedSince ?? ''));

export function gpuHoursWasted(job: JobSummary, now: number): number {
  if (job.gpusWasted === 0) return 0;
  return (job.gpusWasted * Math.max(0, now - wastedSince(job))) / 3_600_000 || 0;
}

/** Most GPUs first. Namespaces that waste none are left out. */
export function wasteByNamespace(jobs: readonly JobSummary[], now: number): (Waste & { namespace: string })[] {
  const sums = new Map<string, Waste & { namespace: string }>();
  for (const job of jobs) {
    if (job.gpusWasted === 0) continue;
    const sum = sums.get(job.namespace) ?? { namespace: job.namespace, gpus: 0, gpuHours: 0 };
    sum.gpus += job.gpusWasted;
    sum.gpuHours += gpuHoursWasted(job, now);
    sums.set(job.namespace, sum);
  }
  return [...sums.values()].sort((a, b) => b.gpus - a.gpus || a.namespace.localeCompare(b.namespace));
}

export function totalWaste(parts: readonly Waste[]): Waste {
  return parts.reduce((sum, part) => ({ gpus: sum.gpus + part.gpus, gpuHours: sum.gpuHours + part.gpuHours }), {
    gpus: 0,
    gpuHours: 0,
  });
}
