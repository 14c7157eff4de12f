// What is known about a job from outside its Kubernetes objects, such as samples of its log.
import type { Diagnosis } from '@/lib/api/diagnosis';
import type { Reclaim, Time } from '@/lib/api/jobs';
import type { JobLogs } from './diagnosis/samples';
import type { GpuSamples } from '@/lib/model/samples';
import type { Ms } from '@/lib/model/objects/types';
import type { Clock } from '@/lib/model/time';

export interface Signal<T> {
  value: T;
  /** When it was last read with success. */
  checkedAt: Ms;
  /** After this it says nothing about the present. Infinity for what cannot change, such as the log of a pod that has ended. */
  freshUntil: Ms;
}

/** A signal that is absent is not known. */
export interface Signals {
  logs?: Signal<JobLogs>;
  gpuUse?: Signal<GpuSamples>;
  reclaim?: Signal<Reclaim>;
  /** From the job's record: why it ended at that time. */
  recorded?: Signal<{ diagnosis: Diagnosis; stateSince?: Time }>;
  /** From a live view: why it failed, as concluded while the pod that showed it was there. */
  earlier?: Signal<Diagnosis>;
}

export const POD_LOGS = 'pods/log';

/** What a person must be allowed to read for a signal to be part of their verdict. */
const READ_THROUGH: Record<keyof Signals, readonly string[]> = {
  logs: ['pods', POD_LOGS],
  gpuUse: ['pods'],
  reclaim: ['pods'],
  recorded: ['pods', POD_LOGS, 'events'],
  earlier: ['pods', POD_LOGS, 'events'],
};

export function signalsWithout(signals: Signals, hidden: readonly string[]): Signals {
  const shown = { ...signals };
  for (const name of Object.keys(READ_THROUGH) as (keyof Signals)[])
    if (READ_THROUGH[name].some((resource) => hidden.includes(resource))) delete shown[name];
  return shown;
}

/** Asking the clock makes the board judge the job again when the signal gets too old. */
export function freshValue<T>(signal: Signal<T> | undefined, clock: Clock): T | undefined {
  return signal && !clock.hasPassed(signal.freshUntil) ? signal.value : undefined;
}
