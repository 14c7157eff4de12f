import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const LOOK_MS = 250;
const QUIET_CORES = 0.2;

const busyMs = (): number => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);

/** The API server goes on collecting garbage after a list, and Chromium setting up after a new tab. That is not the next run's time. */
export async function untilQuiet(withinMs = 6000): Promise<void> {
  for (let waitedMs = 0; waitedMs < withinMs; waitedMs += LOOK_MS) {
    const before = busyMs();
    await sleep(LOOK_MS);
    if (busyMs() - before <= QUIET_CORES * LOOK_MS) return;
  }
}
