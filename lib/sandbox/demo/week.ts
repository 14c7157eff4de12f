// A made-up week of jobs that have since been deleted, for the report.
import { failedJob, finishedJob, jobCondition, runningJob } from '../kubeflow-jobs';
import { type KubeObject, MINUTE, type Pod } from '../objects';
import { endedStatus } from '../pod-status';
import { traceback } from '../stand-ins/training-log';
import { withOwner } from './owners';

const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const STEP_MS = 6000;
const SAVE_EVERY = 500;
const STARTING_MS = 6 * MINUTE;
const STOPPING_MS = MINUTE;

/** How an attempt ended, after so many hours of training. */
interface Ending {
  hours: number;
  cause?: 'gpu-fault' | 'gpu-out-of-memory' | 'program-error' | 'rank-stalled' | 'evicted';
  node?: string;
  /** Until someone noticed. */
  idleHours?: number;
  isNan?: boolean;
}

const ERRORS: Partial<Record<NonNullable<Ending['cause']>, string>> = {
  'gpu-fault': 'RuntimeError: CUDA error: uncorrectable ECC error encountered',
  'gpu-out-of-memory': 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 6.00 GiB.',
  'program-error': "KeyError: 'attention_mask'",
};

type Plot = [job: string, pods: number, gpus: number, daysAgo: number, endings: Ending[], keptHours?: number];

const PLOTS: Plot[] = [
  [
    'llm/pretrain-34b',
    16,
    8,
    6.8,
    [
      { hours: 31, cause: 'rank-stalled', node: 'gpu-57', idleHours: 5.4 },
      { hours: 47, cause: 'gpu-fault', node: 'gpu-12' },
      { hours: 38 },
    ],
  ],
  ['llm/reward-model', 4, 8, 5.9, [{ hours: 9, isNan: true, idleHours: 3.2 }, { hours: 14 }]],
  ['llm/sft-8b', 2, 8, 2.6, [{ hours: 11 }], 9],
  ['finetune/support-lora', 1, 4, 4.4, [{ hours: 0.2, cause: 'program-error' }]],
  ['finetune/support-lora', 1, 4, 4.3, [{ hours: 7 }]],
  ['speech/asr-multilingual', 8, 4, 3.7, [{ hours: 19, cause: 'evicted', idleHours: 2 }, { hours: 33 }]],
  ['vision/vit-huge', 8, 8, 6.1, [{ hours: 22, cause: 'rank-stalled', node: 'gpu-23', idleHours: 1.3 }, { hours: 40 }]],
  ['vision/segment-large', 4, 2, 1.9, [{ hours: 1.5, cause: 'gpu-out-of-memory' }]],
  ['video-gen/motion-base', 4, 8, 3.2, [{ hours: 16, cause: 'gpu-fault', node: 'gpu-57' }], 6],
  ['imaging-hpc/ct-denoise', 2, 4, 5.2, [{ hours: 26 }]],
  ['recsys/two-tower', 4, 2, 6.5, [{ hours: 13, cause: 'rank-stalled', node: 'gpu-23', idleHours: 7.5 }, { hours: 8 }]],
  ['robotics/sim-to-real', 2, 4, 2.3, [{ hours: 30 }], 14],
  ...[6.9, 5.9, 4.9, 3.9, 2.9, 1.9, 0.9].map((daysAgo): Plot => ['recsys/daily-ranker', 2, 4, daysAgo, [{ hours: 5 }]]),
];

/** Times are in ms. */
export interface PastAttempt extends Ending {
  startedAt: number;
  first: { at: number; step: number };
  last: { at: number; step: number };
  /** When it began to do no work, and when its pods were told to stop. */
  faultAt: number;
  endedAt: number;
  /** When its pods had gone, or for the last one, when the job was deleted. */
  freedAt: number;
  pod: string;
}

export interface PastJob {
  objects: KubeObject[];
  gpus: number;
  total: number;
  attempts: PastAttempt[];
  /** Its policy kept its workers, until Clean Up. */
  wasKept: boolean;
  /** Of the pod at fault, else of the master. As `kubectl logs --timestamps` gives it. */
  log: { pod: Pod; text: string };
}

function attemptsOf([job, , , daysAgo, endings, keptHours = 0]: Plot, now: number): PastAttempt[] {
  let [startedAt, saved] = [Math.round((now - daysAgo * DAY) / MINUTE) * MINUTE, 0];
  return endings.map((ending, place) => {
    const { hours, idleHours = 0, isNan, cause } = ending;
    const first = { at: startedAt + STARTING_MS, step: saved + 1 };
    const faultAt = first.at + Math.round(hours * HOUR);
    const endedAt = faultAt + (cause === 'evicted' ? 0 : Math.round(idleHours * HOUR));
    const stepAt = (at: number): number => first.step + Math.floor((at - first.at) / STEP_MS);
    const last = { at: isNan ? endedAt : faultAt, step: stepAt(isNan ? endedAt : faultAt) };
    const freedAt = endedAt + (place === endings.length - 1 ? keptHours * HOUR : STOPPING_MS);
    const attempt = { ...ending, startedAt, first, last, faultAt, endedAt, freedAt, pod: `${job.split('/')[1]}-worker-0` };
    [startedAt, saved] = [
      freedAt + (cause === 'evicted' ? idleHours * HOUR : 0),
      stepAt(faultAt) - (stepAt(faultAt) % SAVE_EVERY),
    ];
    return attempt;
  });
}

function pastJob(plot: Plot, now: number): PastJob {
  const [id, workers, gpus, , , keptHours] = plot;
  const [namespace = '', name = ''] = id.split('/');
  const attempts = attemptsOf(plot, now);
  const { startedAt, endedAt, last, cause, node } = attempts.at(-1) as PastAttempt;
  const replicas: Record<string, number> = workers > 1 ? { Master: 1, Worker: workers - 1 } : { Worker: 1 };
  const outline = { kind: 'PyTorchJob' as const, namespace, name, replicas, gpus, restartPolicy: 'Never' };
  const atFault = Math.min(1, workers - 1);
  const { job, pods } = runningJob(outline, startedAt, (rank) => (rank === atFault && node) || `gpu-${30 + rank}`);
  job.metadata.creationTimestamp = new Date((attempts[0]?.startedAt ?? 0) - 5000).toISOString();
  const error = cause && ERRORS[cause];
  const decider = pods[error ? atFault : 0] as Pod;
  for (const pod of keptHours ? [decider] : pods) pod.status = endedStatus(pod, { exitCode: error ? 1 : 0, at: endedAt });
  const total = error ? last.step * 2 : last.step;
  const steps = [40, 30, 20, 10, 0].map(
    (back) => [last.at - back * STEP_MS, `step ${last.step - back}/${total} | loss 1.${2140 + back}`] as const,
  );
  const lines = [...steps, ...(error ? traceback(error) : ['Training complete']).map((text) => [endedAt, text] as const)];
  return {
    objects: [
      withOwner(error ? failedJob(job, pods, endedAt) : finishedJob(job, pods, jobCondition(job, 'Succeeded', endedAt))),
      ...pods,
    ],
    gpus: workers * gpus,
    total,
    attempts,
    wasKept: keptHours !== undefined,
    log: { pod: decider, text: lines.map(([at, text]) => `${new Date(at).toISOString()} ${text}\n`).join('') },
  };
}

export interface Week {
  jobs: PastJob[];
  /** Trainwatch was down for a while. */
  watched: [from: number, to: number][];
}

export function madeUpWeek(now: number): Week {
  const downAt = Math.round((now - 4.6 * DAY) / HOUR) * HOUR;
  return {
    jobs: PLOTS.map((plot) => pastJob(plot, now)),
    watched: [
      [now - 8 * DAY, downAt],
      [downAt + 2 * HOUR, now + MINUTE],
    ],
  };
}
