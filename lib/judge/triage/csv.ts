import type { JobSummary } from '@/lib/api/jobs';
import { clusterOf, type Now } from './clusters';
import { describePods } from './replicas';
import { gpuHoursWasted } from './waste';

type Cell = string | number | boolean | undefined;

const BLANKS_BEFORE_FORMULA = /(?<![\s"])[\s"]*(?=[=+\-@＝＋－＠])/g;

/** Puts a `'` wherever a spreadsheet may start a formula: some split at semicolons and tabs, and ignore quotes when they do. */
function withoutFormulas(cell: string): string {
  return cell.replace(BLANKS_BEFORE_FORMULA, (blanks, at: number) => {
    const startsCell = at === 0 || cell[at - 1] === ';';
    return `${startsCell ? "'" : ''}${blanks.replace(/[\t\r\n]/g, "$&'")}`;
  });
}

export function csvCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const inert = withoutFormulas(cell);
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

const COLUMNS: Record<string, (job: JobSummary, now: Now) => Cell> = {
  namespace: (job) => job.namespace,
  name: (job) => job.name,
  kind: (job) => job.kindLabel,
  state: (job) => job.state,
  state_since: (job) => job.stateSince,
  pods: describePods,
  disagrees: (job) => (job.error && !job.disagrees ? 'unknown' : job.disagrees),
  findings: (job) => job.findings.map(({ code }) => code).join(' '),
  worst_finding: (job) => job.findings[0]?.message,
  worst_finding_since: (job) => job.findings[0]?.since,
  gpus_held: (job) => job.gpusHeld,
  gpus_wasted: (job) => job.gpusWasted,
  gpu_hours_wasted: (job, now) => Number(gpuHoursWasted(job, now).toFixed(2)),
  error: (job) => job.error,
  cause: (job) => job.diagnosis?.cause,
  diagnosis: (job) => job.diagnosis?.message,
  pod_at_fault: (job) => job.diagnosis?.pod,
  node_of_that_pod: (job) => job.diagnosis?.node,
  step: (job) => job.progress?.step,
  total_steps: (job) => job.progress?.total,
  loss: (job) => job.progress?.lossNotFinite ?? job.progress?.loss,
  advanced_at: (job) => job.progress?.at,
  log_checked_at: (job) => job.progress?.checkedAt,
  gpu_use: (job) => job.gpuUse && Number(job.gpuUse.mean.toFixed(2)),
  job_says: (job) => job.phase ?? job.state,
  owner: (job) => job.owner,
  team: (job) => job.team,
  step_is_lower_bound: (job) => job.progress?.isLowerBound,
};

/** With a byte order mark, without which Excel misreads UTF-8. */
export const csvOf = (rows: readonly Cell[][]): string =>
  `\uFEFF${rows.map((cells) => `${cells.map(csvCell).join(',')}\r\n`).join('')}`;

/** `freshness` goes on every row, so that no copy of one loses it. */
export function jobsToCsv(jobs: readonly JobSummary[], now: Now, freshness: (job: JobSummary) => string): string {
  const columns: typeof COLUMNS = { ...COLUMNS, data: freshness, ...(jobs.some(clusterOf) && { cluster: clusterOf }) };
  return csvOf([Object.keys(columns), ...jobs.map((job) => Object.values(columns).map((read) => read(job, now)))]);
}
