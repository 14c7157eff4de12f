import { MARKS, type Pod, type Termination } from '../objects';
import type { LogChunk } from './log-file';

/** One run of one container. */
export interface ContainerRun {
  pod: Pod;
  startedAt: number;
  end?: Termination;
  /** Set if an earlier pod of its job, or of the job that it is a copy of, has stopped. */
  resumes?: Checkpoint;
}

/** Where a run's successor begins. */
export interface Checkpoint {
  step: number;
  total?: number;
}

/** What a run printed after `after` and up to `until` (ms): the same on every reading. A run that has ended is asked once more. */
export interface LogScript {
  (run: ContainerRun, after: number, until: number): LogChunk[];
  /** The run's last save by then. Without it, its successor starts from step 0. */
  savedBy?(run: ContainerRun, time: number): Checkpoint;
}

/** How a made-up training run goes. Times are in ms. */
export interface Story {
  /** The last step. By default the one at which the pod is due to exit, if it is. */
  total?: number;
  /** It saves after so many steps: a multiple of 10, by default 1,000. */
  saveEvery?: number;
  /** From then on it prints no step. Like `divergesAt`, it does not hold for a pod that later takes the run up again. */
  stopsAt?: number;
  /** From then on its loss is NaN. */
  divergesAt?: number;
  /** It does not train, and prints only what it `says`. */
  isServer?: boolean;
  /** Lines to print besides its steps. They replace the usual last lines. */
  says?: { at: number; lines: string[] }[];
}

interface Course extends Required<Pick<Story, 'saveEvery' | 'stopsAt' | 'divergesAt'>> {
  firstStep: number;
  total?: number;
  endedAt: number;
  linesBy(time: number): number;
}

const SAVE_EVERY = 1000;
const SAVE_MS = 400;
const LINE_MS = 3000;
const STEPS_PER_LINE = 10;
const LINES_PER_EPOCH = 20;
/** As a kubelet rotates its files, old steps are dropped. */
const LINES_KEPT = 5000;

const colour = (code: number, text: string): string => `\x1b[${code}m${text}\x1b[0m`;
const INFO = colour(32, 'INFO');
const WARNING = colour(33, 'WARNING');

function rankOf({ metadata: { name, labels = {} } }: Pod): number {
  return Number(labels['training.kubeflow.org/replica-index'] ?? /-(\d+)$/.exec(name)?.[1] ?? 0);
}

function opening({ pod, resumes }: ContainerRun): string[] {
  return [
    `${INFO} Starting rank ${rankOf(pod)} on ${pod.spec.nodeName}`,
    `${INFO} NCCL version 2.21.5+cuda12.4, using network IB`,
    `${INFO} Loaded ${colour(1, '1,281,167')} training samples from /data/train`,
    resumes?.step
      ? `  successfully loaded checkpoint from /checkpoints at iteration ${resumes.step}`
      : `${WARNING} No checkpoint in /checkpoints; starting from step 0`,
  ];
}

function progressBar(epoch: number): string {
  const frames = [0, 25, 50, 75, 100].map((percent) => {
    const bar = '█'.repeat(percent / 5).padEnd(20);
    return `Validating epoch ${epoch}: ${String(percent).padStart(3)}%|${colour(36, bar)}| ${percent * 2}/200 [41.7it/s]`;
  });
  return frames.join('\r');
}

function stepLine({ pod }: ContainerRun, line: number, total: number | undefined, diverged: boolean): string {
  if (line % LINES_PER_EPOCH === 0) return progressBar(line / LINES_PER_EPOCH);
  const noise = Math.sin(line * 12.9898 + rankOf(pod) * 78.233);
  const loss = diverged ? 'nan' : (0.9 + 6 / Math.sqrt(line + 1) + noise * 0.03).toFixed(4);
  const rate = (3e-4 * Math.min(1, line / 50)).toExponential(2);
  const step = line * STEPS_PER_LINE;
  const count = total ? `${Math.min(step, total)}/${total}` : String(step);
  return `${INFO} step ${count} | loss ${colour(1, loss)} | lr ${rate} | ${Math.round(1840 + noise * 45)} samples/s`;
}

export function traceback(error: string): string[] {
  return [
    'Traceback (most recent call last):',
    '  File "/workspace/train.py", line 212, in <module>',
    '    main(parse_args())',
    '  File "/workspace/train.py", line 168, in main',
    '    trainer.fit(model, loader)',
    '  File "/workspace/trainer.py", line 94, in fit',
    '    self.run_step(batch)',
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

function plannedSteps({ metadata }: Pod): number | undefined {
  return Math.floor((Number(metadata.annotations?.[MARKS.runSeconds]) * 1000) / LINE_MS) * STEPS_PER_LINE || undefined;
}

/** In the words of Megatron-LM. */
function saveLines(step: number, at: number): { at: number; text: string }[] {
  const iteration = `iteration ${String(step).padStart(7)} to /checkpoints`;
  return [
    { at: at + 1, text: `saving checkpoint at ${iteration}` },
    { at: at + SAVE_MS, text: `  successfully saved checkpoint from ${iteration}` },
  ];
}

/** The story as it holds for one run. Lines count from the run's own start. */
function courseOf(story: Story, run: ContainerRun): Course {
  const { startedAt, resumes, end, pod } = run;
  const unlessPast = (time = Infinity): number => (resumes && time < startedAt ? Infinity : time);
  const endedAt = end ? Date.parse(end.finishedAt ?? '') || startedAt : Infinity;
  const planned = plannedSteps(pod);
  const firstStep = resumes?.step ?? 0;
  return {
    firstStep,
    total: story.total ?? (planned ? firstStep + planned : resumes?.total),
    saveEvery: story.saveEvery ?? SAVE_EVERY,
    endedAt,
    stopsAt: story.isServer ? 0 : Math.min(unlessPast(story.stopsAt), endedAt - 1000),
    divergesAt: unlessPast(story.divergesAt),
    linesBy: (time) => Math.floor((time - startedAt) / LINE_MS),
  };
}

/** A plain training loop that prints a line every three seconds, saves unless its loss is NaN, and ends as suits its exit. */
export function trainingLog(story: Story = {}): LogScript {
  const savedBy = (run: ContainerRun, time: number): Checkpoint => {
    const { firstStep, total, saveEvery, stopsAt, divergesAt, linesBy } = courseOf(story, run);
    const step = firstStep + linesBy(Math.min(time - SAVE_MS, stopsAt, divergesAt - 1)) * STEPS_PER_LINE;
    return { step: Math.max(firstStep, step - (step % saveEvery)), total };
  };
  return Object.assign(scriptOf(story), { savedBy });
}

function scriptOf(story: Story): LogScript {
  const { says } = story;
  return (run, after, until) => {
    const { firstStep, total, saveEvery, endedAt, stopsAt, divergesAt, linesBy } = courseOf(story, run);
    const lines = (story.isServer ? [] : opening(run)).map((text, index) => ({ at: run.startedAt + index, text }));

    const last = linesBy(Math.min(until, stopsAt));
    // Ranks print a few ms apart, so that merged logs interleave.
    const skew = rankOf(run.pod) % 500;
    for (let line = Math.max(1, last - LINES_KEPT, linesBy(after)); line <= last; line++) {
      const at = run.startedAt + line * LINE_MS;
      const step = firstStep + line * STEPS_PER_LINE;
      lines.push({ at: at + skew, text: stepLine(run, step / STEPS_PER_LINE, total, at + skew >= divergesAt) });
      if (step % saveEvery === 0 && at < divergesAt) lines.push(...saveLines(step, at + skew));
    }
    for (const { at, lines: said } of says ?? []) lines.push(...said.map((text, index) => ({ at: at + index, text })));

    const due = lines.filter(({ at }) => at >= run.startedAt && at > after && at <= until).sort((a, b) => a.at - b.at);
    const end = run.end && !says ? closing(run.end).map((text, index) => ({ at: endedAt + 10 + index, text })) : [];
    return [...due, ...end].map(({ at, text }) => ({ at, text: `${text}\n` }));
  };
}
