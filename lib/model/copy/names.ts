// The names of a copy and of its parts.
import type { KubeObject } from '../objects/types';

/** Operators add to a job's name to name pods and Services, so a copy's name is no longer than this, or than the original's. */
const SAFE_NAME_LENGTH = 30;
const SUFFIX = /-r([0-9a-f]{4})$/;

function numbered(name: string, number: number): string {
  const room = Math.max(name.length, SAFE_NAME_LENGTH) - '-r0000'.length;
  const stem = name
    .replace(SUFFIX, '')
    .slice(0, room)
    .replace(/(?<![-.])[-.]+$/, '');
  return `${stem}-r${(number % 0x10000).toString(16).padStart(4, '0')}`;
}

/**
 * The same for each plan of one job, until that copy exists. `taken` has the names of jobs and of pods: the pods of a deleted copy
 * would block those of a new job of its name, or be adopted by it.
 */
export function nameOfCopy({ name, uid }: KubeObject, taken: readonly string[]): string {
  for (let number = Number.parseInt(uid.slice(0, 4), 16) || 0; ; number += 1) {
    const next = numbered(name, number);
    if (!taken.some((other) => other === next || other.startsWith(`${next}-`))) return next;
  }
}

/** For an object that the copy creates under a name of its own. The position keeps apart long names that are cut to the same start. */
export function nameOfPart(name: string, position: number, copyName: string): string {
  return numbered(name, Number.parseInt(SUFFIX.exec(copyName)?.[1] ?? '0', 16) + position * 0x101);
}
