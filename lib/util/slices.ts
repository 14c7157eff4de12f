// Long work is done in steps, and requests and watches get a turn between them.
import { setImmediate as letOthersRun } from 'node:timers/promises';

const SLICE_MS = 5;
const STEPS_AT_ONCE = 50;

/** It carries over from one piece of work to the next, as many short ones add up. */
let busyMs = 0;

export async function inSlice<T>(step: () => T): Promise<T> {
  if (busyMs > SLICE_MS) {
    busyMs = 0;
    await letOthersRun();
  }
  const startedAt = performance.now();
  const result = step();
  busyMs += performance.now() - startedAt;
  return result;
}

export async function mapInSlices<T, U>(things: readonly T[], change: (thing: T) => U): Promise<U[]> {
  const changed: U[] = [];
  for (const thing of things) changed.push(await inSlice(() => change(thing)));
  return changed;
}

/** For many steps that each take microseconds. */
export async function eachInSlices<T>(things: readonly T[], step: (thing: T) => void): Promise<void> {
  for (let from = 0; from < things.length; from += STEPS_AT_ONCE)
    await inSlice(() => things.slice(from, from + STEPS_AT_ONCE).forEach(step));
}
