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

/** The highest sample of any of a pod's GPUs in each of many equal spans of time. */
export interface Peaks {
  stepMs: number;
  endsAt: Ms;
  /** Oldest first. NaN for a span with no sample. */
  values: readonly number[];
}

export interface GpuMeasure {
  /** Of each GPU now. */
  now: readonly number[];
  /** When the oldest of the present samples was taken. */
  sampledAt: Ms;
  /** Each has longer spans than the one before, and goes further back. */
  history: readonly Peaks[];
}

export interface PodGpuUse {
  /** Of each GPU now, 0 to 1. */
  now: readonly number[];
  /** The highest use of any of them within `IDLE_FOR`. Absent unless there are samples from that long ago. */
  peak?: number;
  /** When the oldest of the present samples was taken. */
  sampledAt: Ms;
  /** Such as `NVIDIA H100 80GB HBM3`. */
  model?: string;
  /** In watts. Absent for a part of a card, as the power is the whole card's. */
  power?: GpuMeasure;
  /** The share of the streaming multiprocessors that are active, 0 to 1. */
  smActivity?: GpuMeasure;
}

/** By pod name. */
export type GpuSamples = ReadonlyMap<string, PodGpuUse>;
