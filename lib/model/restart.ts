// What the objects show of a restart by suspension. The restart, its finding and Resume all go by this.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { count, isFields, time } from './objects/loose';
import type { KubeObject, Ms, Pod } from './objects/types';
import { hasNotEnded, isTerminating } from './pods';
import { DEFAULT_SHUTDOWN_SECONDS } from './kinds/shared';
import type { Reading } from './subject';
import { iso, latest, SECOND } from './time';

/** How long a restart waits for a pod after its shutdown period, and for an operator that has deleted none. */
export const STOP_PATIENCE = 30 * SECOND;

export interface RestartMark {
  at: Ms;
  /** Of the object, once it was suspended. */
  generation: number;
}

/** The object whose spec stops and starts the job. Kueue would undo a change to the job itself. */
export const switchOf = ({ workload, subject }: Reading): KubeObject | undefined => workload?.object ?? subject.job;

export const isHeld = ({ workload, model }: Reading): boolean => (workload ? !workload.active : model.suspendAsked === true);

/** Each change to a spec adds one. */
export const nextGenerationOf = ({ generation = 0 }: KubeObject): number => generation + 1;

export const markFor = (object: KubeObject, now: Ms): string => `${iso(now)} generation=${nextGenerationOf(object)}`;

/** Set while the job is in the suspension that a restart began. A resume and a later suspension add two generations. */
export function restartMarkOf(reading: Reading): RestartMark | undefined {
  const object = switchOf(reading);
  const text = object?.labels[ANNOTATIONS.restarting];
  if (!object || !text || !isHeld(reading)) return undefined;
  const [, stamp, digits] = /^(\S+) generation=(\d+)$/.exec(text) ?? [];
  const [at, generation] = [time(stamp), Number(digits)];
  const edits = (object.generation ?? generation) - generation;
  // A manifest that was saved and submitted again has the mark of another object.
  const isOwn = at !== undefined && at + 2 * SECOND >= (object.createdAt ?? 0);
  return isOwn && (edits === 0 || edits === 1) ? { at, generation } : undefined;
}

export function restartedAtOf(reading: Reading): Ms | undefined {
  const object = switchOf(reading);
  const at = latest([time(object?.labels[ANNOTATIONS.restartedAt]), reading.model.restartedAt]);
  return at !== undefined && at >= (object?.createdAt ?? 0) ? at : undefined;
}

/** The operator would take the end of any of these for the end of the new run. */
export function oldPodsOf({ subject, model }: Reading): Pod[] {
  const due = new Set(model.state === 'Suspended' ? model.removal.pods : []);
  return subject.pods.filter((pod) => hasNotEnded(pod) || isTerminating(pod) || due.has(pod));
}

/** Its controllers have finished the suspension. */
export function hasStopped(reading: Reading): boolean {
  const { model, workload } = reading;
  return model.state === 'Suspended' && !model.inTransition && !workload?.stopping && oldPodsOf(reading).length === 0;
}

function shutdownSecondsIn(value: unknown): number[] {
  if (Array.isArray(value)) return value.flatMap(shutdownSecondsIn);
  if (!isFields(value)) return [];
  if ('containerNames' in value) return [count(value.terminationGracePeriodSeconds) ?? DEFAULT_SHUTDOWN_SECONDS];
  return Object.values(value).flatMap(shutdownSecondsIn);
}

/** The longest shutdown period in the job's pod templates. */
export function shutdownMsOf({ subject: { job, children } }: Reading): number {
  return (latest(shutdownSecondsIn([job, ...children].map((object) => object?.spec))) ?? DEFAULT_SHUTDOWN_SECONDS) * SECOND;
}

/** When the last old pod is due to have gone. A pod that has gone leaves no timestamp, and may have used all of its period. */
export function stopDueAt(reading: Reading, { at }: RestartMark): Ms {
  const { model } = reading;
  const pods = oldPodsOf(reading);
  if (pods.length > 0) return latest([at, ...pods.map(({ deletionAt }) => deletionAt)]) ?? at;
  return Math.max(at, (model.state === 'Suspended' && model.stateSince) || at) + shutdownMsOf(reading);
}
