// Folds the trials of a sweep into one row.
import type { JobState, JobSummary } from '@/lib/api/jobs';
import { idIn } from '@/lib/api/paths';
import { groupBy } from '@/lib/util/collections';
import { clusterOf } from './clusters';
import { groupOf, isFault } from './groups';

const MIN_TRIALS = 5;
/** No job's id starts with a slash, whatever its cluster is called. */
const ID_PREFIX = '/sweep/';

/** It stands in the list as a job does. */
export interface SweepRow extends JobSummary {
  trials: [state: JobState, count: number][];
}

export const isSweep = (job: JobSummary): job is SweepRow => 'trials' in job;

/** The value of the filter `sweep` that lists this job's sweep. */
export const sweepOf = (job: JobSummary): string | undefined =>
  job.sweep && idIn(clusterOf(job), `${job.namespace}/${job.sweep}`);

export const sweepInId = (id: string): string | undefined => (id.startsWith(ID_PREFIX) ? id.slice(ID_PREFIX.length) : undefined);

function rowFor(first: JobSummary, trials: JobSummary[]): SweepRow {
  return {
    ...first,
    id: `${ID_PREFIX}${sweepOf(first)}`,
    name: first.sweep ?? '',
    multiKueue: undefined,
    owner: trials.every(({ owner }) => owner === first.owner) ? first.owner : undefined,
    team: trials.every(({ team }) => team === first.team) ? first.team : undefined,
    gpusHeld: trials.reduce((sum, { gpusHeld }) => sum + gpusHeld, 0),
    actions: { complete: { offered: false }, cleanUp: { offered: false } },
    trials: [...new Set(trials.map(({ state }) => state))]
      .sort()
      .map((state) => [state, trials.filter((trial) => trial.state === state).length]),
  };
}

/** A sweep takes the place of its first trial. A trial with a fault, and the one that is open, keep their own rows. */
export function foldSweeps(jobs: JobSummary[], openJob?: string): JobSummary[] {
  const foldable = jobs.filter((job) => job.sweep && job.id !== openJob && !isFault(groupOf(job)));
  const sweeps = [...groupBy(foldable, (job) => sweepOf(job) ?? '').values()].filter(({ length }) => length >= MIN_TRIALS);
  if (sweeps.length === 0) return jobs;
  const trialsOf = new Map(sweeps.flatMap((trials) => trials.map((trial) => [trial, trials])));
  return jobs.flatMap((job) => {
    const trials = trialsOf.get(job);
    return !trials ? job : trials[0] === job ? rowFor(job, trials) : [];
  });
}
