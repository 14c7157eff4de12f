// What the readers of logs and of GPU metrics hand to the judge.
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { Digest } from './log/digest';

export interface LogTarget {
  pod: Pod;
  container: string;
  /** The container's run before its last restart. */
  previous: boolean;
}

export interface PodLog extends LogTarget, Digest {
  readAt: Ms;
}

export interface JobLogs {
  /** The logs that are read again and again for their progress. Their clues are not kept. */
  followed: readonly PodLog[];
  /** The ends of many pods' logs, read together after a failure or a long pause. */
  tails: readonly PodLog[];
  /** When the last reading of the tails began. */
  tailsAt?: Ms;
  /** Why the job's own progress pattern cannot be used, as a sentence. */
  patternProblem?: string;
  /** Why a log that is needed has not been read, as a sentence. */
  problem?: string;
}

export interface PodGpuUse {
  /** Of each GPU now, 0 to 1. */
  now: readonly number[];
  /** The highest use of any of them in the last 30 minutes. Absent unless there are samples from that long ago. */
  peak?: number;
  /** When the oldest of the present samples was taken. */
  sampledAt: Ms;
}

/** By pod name. */
export type GpuSamples = ReadonlyMap<string, PodGpuUse>;
