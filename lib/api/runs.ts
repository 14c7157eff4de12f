// A job's past: its attempts, and what its GPUs did.
import type { Cause } from './diagnosis';
import type { FindingCode } from './findings';
import type { Time } from './time';

/** What GPUs did while a job held them, and how that is worded. */
export const USES = {
  training: 'Training',
  starting: 'Starting',
  stalled: 'Stalled',
  redone: 'Steps done twice',
  afterEnd: 'After the end',
  unknown: 'Not known',
} as const;

export type Use = keyof typeof USES;

export const USE_NAMES = Object.keys(USES) as Use[];

/** Together they are all the time for which GPUs were held. */
export type GpuSeconds = Record<Use, number>;

export const noGpuSeconds = (): GpuSeconds => ({ training: 0, starting: 0, stalled: 0, redone: 0, afterEnd: 0, unknown: 0 });

export const isLoss = (use: Use): boolean => use !== 'training' && use !== 'unknown';

export const heldIn = (seconds: GpuSeconds): number => USE_NAMES.reduce((sum, use) => sum + seconds[use], 0);

export const lostIn = (seconds: GpuSeconds): number => heldIn(seconds) - seconds.training - seconds.unknown;

export type Starter = 'kubelet' | 'operator' | 'queue' | 'person';

/** What stopped the work. */
export interface Trouble {
  /** From the diagnosis. */
  cause?: Cause;
  /** The finding that the job had then. */
  finding?: FindingCode;
  pod?: string;
  node?: string;
  blamesNode?: true;
}

/** From the start of a job's training containers until one of them is started again. */
export interface Attempt extends Trouble {
  startedAt: Time;
  endedAt?: Time;
  /** Who began it. The first attempt has none. */
  startedBy?: Starter;
  /** The first and the last step that were read. */
  firstStep?: number;
  lastStep?: number;
  /** Where the steps count within an epoch. */
  firstEpoch?: number;
  lastEpoch?: number;
  /** The diagnosis of its end, in one line. */
  message?: string;
  /** It stands for this many in a row, in a job that has had too many to keep apart. */
  count?: number;
}

export interface RunChart {
  unit: 'step' | 'epoch';
  /** One for each attempt. */
  lines: [at: Time, value: number][][];
  /** What most of its GPUs did. */
  periods: { from: Time; to: Time; use: Use }[];
}

export interface RunLink {
  /** As a row's. */
  id: string;
  uid?: string;
  /** Only its record is left. */
  isGone?: true;
}

/** The fields that `GET JOB` has from the job's past. They need the right to list pods. */
export interface RunView {
  /** Oldest first. */
  attempts?: Attempt[];
  gpuSeconds?: GpuSeconds;
  /** The time up to which they are counted, while the job holds GPUs. */
  gpuSecondsAt?: Time;
  /** At least this many steps were done twice. */
  stepsRedone?: number;
  chart?: RunChart;
  /** The job that Run Again made this one from, and those made from this one that are in the cluster. */
  copyOf?: RunLink;
  copies?: RunLink[];
}
