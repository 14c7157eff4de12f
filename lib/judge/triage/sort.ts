import type { JobSummary } from '@/lib/api/jobs';
import type { Now } from './clusters';
import { gpuHoursWasted } from './waste';

const byText = new Intl.Collator('en', { numeric: true }).compare;

type Order = (a: JobSummary, b: JobSummary, now: Now) => number;

const ORDERS = {
  name: (a, b) => byText(a.name, b.name),
  cluster: (a, b) => byText(a.cluster ?? '', b.cluster ?? ''),
  state: (a, b) => byText(a.phase ?? a.state, b.phase ?? b.state),
  gpus: (a, b) => a.gpusHeld - b.gpusHeld,
  wasted: (a, b, now) => a.gpusWasted - b.gpusWasted || gpuHoursWasted(a, now) - gpuHoursWasted(b, now),
} satisfies Record<string, Order>;

export type SortColumn = keyof typeof ORDERS;

/** `sort` is a column, with `-` in front for descending. Ties, and any other value, keep the ranking. */
export function sortJobs(ranked: JobSummary[], sort: string | undefined, now: Now): JobSummary[] {
  const order: Order | undefined = Object.entries(ORDERS).find(([name]) => sort === name || sort === `-${name}`)?.[1];
  const sign = sort?.startsWith('-') ? -1 : 1;
  return order ? ranked.toSorted((a, b) => sign * order(a, b, now)) : ranked;
}
