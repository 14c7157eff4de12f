import { finishedJob, jobCondition, type JobOutline, runningJob } from '../kubeflow-jobs';
import { MINUTE } from '../objects';
import { endedStatus } from '../pod-status';
import { joinScenes, type Scene } from './scene';

const TRIALS = 12;
const STILL_RUNNING = 3;

function trial(now: number, number: number): Scene {
  const outline: JobOutline = { kind: 'PyTorchJob', namespace: 'vision', name: `lr-search-${number}`, replicas: { Master: 1 } };
  const startedAt = now - (TRIALS + 1 - number) * 6 * MINUTE;
  const { job, pods } = runningJob(outline, startedAt, () => 'gpu-70');
  job.metadata.labels = { 'katib.kubeflow.org/experiment': 'lr-search' };
  if (number > TRIALS - STILL_RUNNING) {
    return { objects: [job, ...pods], stories: new Map(pods.map((pod) => [pod, { total: 400_000 }])) };
  }
  const at = startedAt + 18 * MINUTE;
  for (const pod of pods) pod.status = endedStatus(pod, { exitCode: 0, at });
  const succeeded = finishedJob(job, pods, jobCondition(job, 'Succeeded', at, 'is successfully completed'));
  return { objects: [succeeded, ...pods], stories: new Map() };
}

/** The trials of a Katib experiment, which the list folds into one row. */
export function sweep(now: number): Scene {
  return joinScenes(Array.from({ length: TRIALS }, (_, index) => trial(now, index + 1)));
}
