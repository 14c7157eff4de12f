import type { Pod, Termination } from '../objects';

/** Output as a container wrote it. It need not be one line, nor end one. */
export interface LogChunk {
  /** In ms. */
  at: number;
  text: string;
}

/** One run of one container. */
export interface Run {
  pod: Pod;
  startedAt: number;
  end?: Termination;
}

const STEP_MS = 3000;
const STEPS_PER_EPOCH = 20;
/** As a kubelet rotates its files, old steps fall away. */
const STEPS_KEPT = 5000;

const colour = (code: number, text: string): string => `\x1b[${code}m${text}\x1b[0m`;
const INFO = colour(32, 'INFO');
const WARNING = colour(33, 'WARNING');

function rankOf({ metadata: { name, labels = {} } }: Pod): number {
  return Number(labels['training.kubeflow.org/replica-index'] ?? /-(\d+)$/.exec(name)?.[1] ?? 0);
}

function opening({ pod }: Run): string[] {
  return [
    `${INFO} Starting rank ${rankOf(pod)} on ${pod.spec.nodeName}`,
    `${INFO} NCCL version 2.21.5+cuda12.4, using network IB`,
    `${INFO} Loaded ${colour(1, '1,281,167')} training samples from /data/train`,
    `${WARNING} No checkpoint in /checkpoints; starting from step 0`,
  ];
}

function progressBar(epoch: number): string {
  const frames = [0, 25, 50, 75, 100].map((percent) => {
    const bar = '█'.repeat(percent / 5).padEnd(20);
    return `Validating epoch ${epoch}: ${String(percent).padStart(3)}%|${colour(36, bar)}| ${percent * 2}/200 [41.7it/s]`;
  });
  return frames.join('\r');
}

function stepLine({ pod }: Run, step: number): string {
  if (step % STEPS_PER_EPOCH === 0) return progressBar(step / STEPS_PER_EPOCH);
  const noise = Math.sin(step * 12.9898 + rankOf(pod) * 78.233);
  const loss = (0.9 + 6 / Math.sqrt(step + 1) + noise * 0.03).toFixed(4);
  const rate = (3e-4 * Math.min(1, step / 50)).toExponential(2);
  return `${INFO} step ${String(step * 10).padStart(6)} | loss ${colour(1, loss)} | lr ${rate} | ${Math.round(1840 + noise * 45)} samples/s`;
}

function traceback(error: string): string[] {
  return [
    'Traceback (most recent call last):',
    '  File "/workspace/train.py", line 212, in <module>',
    '    main(parse_args())',
    '  File "/workspace/train.py", line 168, in main',
    '    loss.backward()',
    '  File "/opt/venv/lib/python3.11/site-packages/torch/_tensor.py", line 581, in backward',
    '    torch.autograd.backward(self, gradient, retain_graph, create_graph, inputs=inputs)',
    colour(31, error),
  ];
}

function closing({ exitCode, reason, message }: Termination): string[] {
  if (exitCode === 0)
    return [`${INFO} Saved the final checkpoint to /checkpoints/final`, `${INFO} ${colour(1, 'Training complete')}`];
  if (reason === 'OOMKilled') {
    return [
      `${INFO} Opening shard /data/train/shard-04117.tar (38.2 GiB; the median shard is 1.1 GiB)`,
      `${WARNING} Host memory at 52.4 of 64.0 GiB while prefetching shard-04117`,
      `${WARNING} Host memory at 61.9 of 64.0 GiB while prefetching shard-04117`,
      colour(31, 'RuntimeError: DataLoader worker (pid 412) is killed by signal: Killed.'),
    ];
  }
  // A process that is killed writes nothing more.
  return exitCode > 128 ? [] : traceback(message ?? 'RuntimeError: CUDA error: an illegal memory access was encountered');
}

/** What a training run would have printed after `after` and up to `until` (ms): the same on every reading. */
export function trainingLog(run: Run, after: number, until: number): LogChunk[] {
  const endedAt = run.end ? Date.parse(run.end.finishedAt ?? '') || run.startedAt : Infinity;
  const chunks = opening(run).map((text, index) => ({ at: run.startedAt + index, text }));

  const stepsBy = (time: number): number => Math.floor((time - run.startedAt) / STEP_MS);
  const last = stepsBy(Math.min(until, endedAt - 1000));
  // Ranks print a few ms apart, so that merged logs interleave.
  const skew = rankOf(run.pod) % 500;
  for (let step = Math.max(1, last - STEPS_KEPT, stepsBy(after)); step <= last; step++) {
    chunks.push({ at: run.startedAt + step * STEP_MS + skew, text: stepLine(run, step) });
  }
  const due = chunks.filter(({ at }) => at > after && at <= until);
  const end = run.end ? closing(run.end).map((text, index) => ({ at: endedAt + 10 + index, text })) : [];
  return [...due, ...end].map(({ at, text }) => ({ at, text: `${text}\n` }));
}
