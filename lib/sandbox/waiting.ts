import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { TrainwatchError } from '@/lib/util/errors';

/** Asks until the answer is truthy, and returns it. */
export async function waitFor<T>(what: string, ask: () => T | Promise<T>, timeoutMs = 90_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline)
      throw new TrainwatchError('sandbox', `Gave up after ${timeoutMs / 1000} s of waiting for ${what}.`);
    await sleep(100);
  }
}

const AT_ONCE = 8;

/** Works through the items a few at a time, starting them in order. A failure is thrown once all have ended. */
export async function inParallel<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
  const limit = pLimit(AT_ONCE);
  const results = await Promise.allSettled([...items].map((item) => limit(work, item)));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
