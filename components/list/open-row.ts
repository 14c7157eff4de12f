import { setFilters } from '@/lib/browser/filters';
import { showJob } from '@/lib/browser/view';
import { sweepInId } from '@/lib/judge/triage/sweeps';

/** Opens a job's panel, or lists a sweep's trials. */
export function openRow(id: string): void {
  const sweep = sweepInId(id);
  if (sweep) setFilters({ sweep });
  else showJob(id);
}
