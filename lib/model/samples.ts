// Which log to read, and what GPU metrics hold. Both the readers and the judge speak of these.
import type { Ms, Pod } from './objects/types';
import { MINUTE } from './time';

/** The container runtime writes a log entry at a newline, or when this much has gathered. */
export const PIECE_BYTES = 16 * 1024;

/** How far back the peak use of a GPU looks. */
export const IDLE_FOR = 30 * MINUTE;

export interface LogTarget {
  pod: Pod;
  container: string;
  /** The container's run before its last restart. */
  previous: boolean;
}

export interface PodGpuUse {
  /** Of each GPU now, 0 to 1. */
  now: readonly number[];
  /** The highest use of any of them within `IDLE_FOR`. Absent unless there are samples from that long ago. */
  peak?: number;
  /** When the oldest of the present samples was taken. */
  sampledAt: Ms;
}

/** By pod name. */
export type GpuSamples = ReadonlyMap<string, PodGpuUse>;
