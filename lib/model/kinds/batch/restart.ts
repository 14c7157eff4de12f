// What a suspension and a resume do to batch Jobs, alone or as the parts of a JobSet.
import type { RestartWay } from '../../job';
import { hasSucceeded } from '../../pods';
import { named } from '@/lib/util/words';
import { completionsOf, runsInWaves, type BatchJob } from './job';

const hasSuccess = ({ status, pods }: BatchJob): boolean => status.succeeded > 0 || pods.some(hasSucceeded);

export function restartOfJobs(jobs: readonly BatchJob[]): RestartWay {
  const queues = jobs.filter((job) => completionsOf(job.spec) === undefined && hasSuccess(job));
  if (queues.length > 0)
    return {
      refusal: `Job ${named(queues)} sets no completions and has a success, so it would complete instead of starting new pods.`,
    };
  const partlyDone = jobs.filter((job) => hasSuccess(job) || job.status.failedIndexes !== '');
  const mayBeMissed = partlyDone.some(({ spec }) => !runsInWaves(spec));
  const missed = mayBeMissed ? ' If the other pods need them as peers, they will wait for ever.' : '';
  const warning = `Job ${named(partlyDone)} does not run its pods again that have succeeded, or failed for good.${missed}`;
  return { by: 'suspension', warnings: partlyDone.length > 0 ? [warning] : [] };
}
