// What logs and GPU samples add to a job. Each field is absent where it is not known.
import type { Time } from './time';

export const CAUSES = [
  'program-error',
  'gpu-out-of-memory',
  'out-of-memory',
  'shared-memory',
  'disk-full',
  'gpu-fault',
  'network',
  'rendezvous',
  'rank-stalled',
  'crashed',
  'killed',
  'evicted',
  'unknown',
] as const;

export type Cause = (typeof CAUSES)[number];

export const CAUSE_NAMES: Record<Cause, string> = {
  'program-error': 'The program ended with an error',
  'gpu-out-of-memory': 'Out of GPU memory',
  'out-of-memory': 'Out of memory',
  'shared-memory': 'Out of shared memory',
  'disk-full': 'A full disk',
  'gpu-fault': 'A GPU fault',
  network: 'A network fault',
  rendezvous: 'Not all ranks joined',
  'rank-stalled': 'A rank stopped responding',
  crashed: 'The process crashed',
  killed: 'The process was killed',
  evicted: 'The pod was evicted',
  unknown: 'Not known',
};

export interface DiagnosisSummary {
  cause: Cause;
  /** The replica at fault. Absent when every rank fails alike, or nothing tells them apart. */
  pod?: string;
  /** That pod's node. */
  node?: string;
  /** The node may be at fault, not the program: a GPU, a link, or the node's own loss. */
  blamesNode?: true;
  /** `certain`: Kubernetes says so. `likely`: a log line says so. `possible`: it is inferred, or rests on a line that no table knows. */
  certainty: 'certain' | 'likely' | 'possible';
  /** One line. */
  message: string;
  /** How many other replicas failed or stopped because of it. */
  followers: number;
  /** When it happened. */
  at?: Time;
  /** Logs were read for it. Without this, it rests on the objects alone. */
  fromLogs?: true;
  /** Some or all of its logs are still to be read, so it may change. */
  logsPending?: true;
}

export interface LogEvidence {
  /** The pod whose log holds the line. Under a launcher that is not the pod at fault. */
  pod: string;
  container?: string;
  /** The line is in the container's run before its last restart. */
  previous?: true;
  /** The line's stamp, as `LogLine.at` gives it: in UTC with nine decimals. */
  at?: string;
  /** Without ANSI sequences, and cut to 1,000 characters. */
  line: string;
  /** The further lines of the same message, without stack frames: up to 12, and 2,000 characters in all. */
  more?: string[];
}

export interface Diagnosis extends DiagnosisSummary {
  /** Of the process at fault, where a log names it. */
  rank?: number;
  /** Absent where no step is known to help with this error. */
  nextStep?: string;
  /** A shell command for the next step. Only for a pod that still runs. */
  command?: string;
  /** The line that shows the cause comes first. Empty where the diagnosis uses only the objects. */
  evidence: LogEvidence[];
}

export interface Progress {
  /** Absent where the program prints none. */
  step?: number;
  total?: number;
  /** The training may be past `step`, as newer steps have not reached the log. There is then no time left. */
  isLowerBound?: true;
  /** From Trainer's `trainerStatus`, which may give no steps. 0 to 100. */
  percent?: number;
  /** Where the steps count within one epoch. */
  epoch?: number;
  /** The time left as of `at`, where the program gives a total. */
  secondsLeft?: number;
  loss?: number;
  /** In place of `loss`, as JSON has no such numbers. */
  lossNotFinite?: 'NaN' | 'Infinity' | '-Infinity';
  /** When it last advanced. Absent for a log without timestamps. */
  at?: Time;
  /** The last checkpoint in the lines that were read. Its step can be above a `step` that is a lower bound. */
  lastSave?: { step?: number; at?: Time };
  /** As of `checkedAt`, it has not advanced for two minutes or more, and for twice its usual time. That is not yet a stall. */
  pause?: { seconds: number; usualSeconds: number; for?: 'save' | 'evaluation' };
  /** For a job that has run ten minutes: why its log could not show a hang, and the setting that would cure it. */
  cannotTell?: string;
  /** When the log was last read with success. */
  checkedAt?: Time;
  /** The pod whose log it comes from. Absent when it comes from `trainerStatus`. */
  pod?: string;
}

export interface GpuUse {
  /** Over the job's GPUs that have samples, 0 to 1. */
  mean: number;
  /** How many of those GPUs are idle now. */
  idle: number;
  checkedAt: Time;
  /** The one pod whose GPUs are idle while all its peers' are busy. */
  oddPod?: string;
  /** The mean power of one of those GPUs. */
  watts?: number;
  /** Since then all the job's GPUs have been far under their earlier power or SM activity. They do no work, whatever `mean` says. */
  restingSince?: Time;
}

/** The end of the reporting pod's log, for a running job that shows no progress. */
export interface LastLogLine extends LogEvidence {
  checkedAt: Time;
}
