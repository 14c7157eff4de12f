import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@/lib/util/errors';

/** How long a controller gets to answer a write. */
export const CONTROLLER_WAIT_MS = 10_000;

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

export interface Timer {
  now(): number;
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

const REAL_TIMER: Timer = {
  now: () => performance.now(),
  sleep: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => {}),
};

/** Waits for the cluster to show something. The signal ends the waiting early. */
export class Waiter {
  constructor(
    private readonly signal: AbortSignal,
    private readonly timer = REAL_TIMER,
  ) {}

  get isCutShort(): boolean {
    return this.signal.aborted;
  }

  /** Calls `findProblem` until it finds none or the time is up, and returns the last problem. A failed read is a problem too. */
  async until(limitMs: number, findProblem: () => Promise<string | undefined>): Promise<string | undefined> {
    const deadline = this.timer.now() + limitMs;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      const problem = await findProblem().catch((error: unknown) => `It could not be read back. ${messageOf(error)}`);
      if (problem === undefined || this.timer.now() >= deadline || this.signal.aborted) return problem;
      await this.timer.sleep(pause, this.signal);
    }
  }
}
