// Folds the trials of a sweep into one row.
import type { JobSummary } from '@/lib/api/jobs';
import { idIn } from '@/lib/api/paths';
import { groupBy } from '@/lib/util/collections';
import { clusterOf } from './clusters';
import { needsAttention } from './groups';

const MIN_TRIALS = 5;
/** No job's id starts with a slash, whatever its cluster is called. */
const ID_PREFIX = '/sweep/';

/** It stands in the list as a job does. */
export interface SweepRow extends JobSummary {
  /** Those that are folded into it. */
  trials: JobSummary[];
  /** With the trials that have their own rows. */
  sweepSize: number;
}

export const isSweep = (job: JobSummary): job is SweepRow => 'trials' in job;

/** The jobs that a row stands for. */
export const jobsIn = (row: JobSummary): JobSummary[] => (isSweep(row) ? row.trials : [row]);

/** The value of the filter `sweep` that lists this job's sweep. */
export const sweepOf = (job: JobSummary): string | undefined =>
  job.sweep && idIn(clusterOf(job), `${job.namespace}/${job.sweep}`);

export const sweepInId = (id: string): string | undefined => (id.startsWith(ID_PREFIX) ? id.slice(ID_PREFIX.length) : undefined);

function rowFor(first: JobSummary, trials: JobSummary[], sweepSize: number): SweepRow {
  return {
    ...first,
    id: `${ID_PREFIX}${sweepOf(first)}`,
    name: first.sweep ?? '',
    multiKueue: undefined,
    owner: trials.every(({ owner }) => owner === first.owner) ? first.owner : undefined,
    team: trials.every(({ team }) => team === first.team) ? first.team : undefined,
    gpusHeld: trials.reduce((sum, { gpusHeld }) => sum + gpusHeld, 0),
    actions: { complete: { offered: false }, cleanUp: { offered: false } },
    trials,
    sweepSize,
  };
}

const needsOwnRow = (job: JobSummary): boolean => needsAttention(job) || job.reclaim !== undefined;

/** A sweep takes the place of its first trial. A trial that has failed or has a fault, and the one that is open, keep their own rows. */
export function foldSweeps(jobs: JobSummary[], openJob?: string): JobSummary[] {
  const allTrials = jobs.filter(({ sweep }) => sweep);
  const inPlaceOf = new Map<JobSummary, JobSummary[]>();
  for (const sweep of groupBy(allTrials, sweepOf).values()) {
    const folded = sweep.filter((job) => job.id !== openJob && !needsOwnRow(job));
    if (folded.length >= MIN_TRIALS)
      folded.forEach((trial, index) => inPlaceOf.set(trial, index === 0 ? [rowFor(trial, folded, sweep.length)] : []));
  }
  return inPlaceOf.size === 0 ? jobs : jobs.flatMap((job) => inPlaceOf.get(job) ?? job);
}
