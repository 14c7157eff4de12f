import { FINDING_CODES } from '@/lib/api/findings';
import type { JobSummary, Time } from '@/lib/api/jobs';
import { perObject } from '@/lib/util/per-object';
import { type Now, timeIn } from './clusters';
import { groupOf, hasFailed } from './groups';
import { hasFinished } from './needs-person';
import { isHungOrDiverged } from './progress';

/** What a job costs now, the most first. */
const COSTS = [
  'wasting',
  'hung',
  // It holds GPUs, and has a warning or could not be judged.
  'atRisk',
  'failed',
  // The same as `atRisk`, with no GPU.
  'troubled',
  // A wrong status, or something left by a finished job, that wastes no GPU.
  'untidy',
  // Its cluster is not live, so it is not known to be healthy.
  'stale',
  'running',
  'waiting',
  'failedEarlier',
  'finished',
] as const;

export type Cost = (typeof COSTS)[number];

/** Failed jobs stay in a cluster for months, and would push all that runs off the screen. */
const FAILURE_IS_NEWS_MS = 24 * 3_600_000;

/** Of a job that `hasFailed`. */
export function failedAt({ findings, state, stateSince, diagnosis }: JobSummary): Time | undefined {
  const unrecorded = findings.find(({ code }) => code === 'failure-not-recorded');
  return unrecorded?.since ?? (state === 'Failed' ? stateSince : undefined) ?? diagnosis?.at;
}

function costBesidesFailure(job: JobSummary): Cost {
  if (job.gpusWasted > 0) return 'wasting';
  if (isHungOrDiverged(job)) return 'hung';
  const isLive = !hasFinished(job);
  if (job.error || (isLive && job.findings.some(({ severity }) => severity === 'notice')))
    return isLive && job.gpusHeld > 0 ? 'atRisk' : 'troubled';
  const group = groupOf(job);
  if (group === 'finished') return hasFailed(job) ? 'failedEarlier' : 'finished';
  if (group !== 'running' && group !== 'waiting') return 'untidy';
  return job.stale ? 'stale' : group;
}

interface Standing {
  cost: Cost;
  /** Compared in turn, the lowest first. */
  keys: number[];
}

const timeOf = (time: Time | undefined): number => Date.parse(time ?? '') || 0;

function standing(job: JobSummary, cost: Cost): Standing {
  const worst = job.findings.find(({ severity }) => severity !== 'info');
  const severity = worst ? FINDING_CODES.indexOf(worst.code) : -1;
  const within: Partial<Record<Cost, number[]>> = {
    wasting: [-job.gpusWasted, -Number(isHungOrDiverged(job)), timeOf(job.wastedSince)],
    atRisk: [-job.gpusHeld],
    failed: [-timeOf(failedAt(job))],
    failedEarlier: [-timeOf(failedAt(job))],
  };
  return { cost, keys: [COSTS.indexOf(cost), ...(within[cost] ?? []), severity, -timeOf(job.createdAt)] };
}

/** Only the age of a failure depends on the clock, so all else is worked out once for each version of a row. */
const standingsOf = perObject((job: JobSummary) => {
  const lasting = standing(job, costBesidesFailure(job));
  const isRaised = hasFailed(job) && COSTS.indexOf(lasting.cost) > COSTS.indexOf('failed');
  if (!isRaised) return { lasting };
  return { lasting, asNews: standing(job, 'failed'), newsUntil: (timeOf(failedAt(job)) || Infinity) + FAILURE_IS_NEWS_MS };
});

function standingOf(job: JobSummary, now: Now): Standing {
  const { lasting, asNews, newsUntil } = standingsOf(job);
  return asNews && timeIn(job.cluster, now) < newsUntil ? asNews : lasting;
}

export const costOf = (job: JobSummary, now: Now): Cost => standingOf(job, now).cost;

/** Red for what loses work or GPUs, amber for what else needs a look, and none for the rest. */
export function urgencyOf(cost: Cost): 'high' | 'low' | undefined {
  if (cost === 'wasting' || cost === 'hung' || cost === 'failed') return 'high';
  return cost === 'atRisk' || cost === 'troubled' || cost === 'untidy' ? 'low' : undefined;
}

function compareKeys(a: number[], b: number[]): number {
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return (a[index] ?? 0) - (b[index] ?? 0);
  return 0;
}

/** By what each job costs now. GPUs count and GPU-hours do not, so that no row overtakes another while nothing changes. */
export function rankJobs<Job extends JobSummary>(jobs: readonly Job[], now: Now): Job[] {
  return jobs
    .map((job) => ({ job, keys: standingOf(job, now).keys }))
    .sort((a, b) => compareKeys(a.keys, b.keys) || (a.job.id < b.job.id ? -1 : 1))
    .map(({ job }) => job);
}
