import { setTimeout as sleep } from 'node:timers/promises';

/** Undefined if the answer takes longer. The work goes on. */
export function within<Answer>(limitMs: number | undefined, answer: Promise<Answer>): Promise<Answer | undefined> {
  return limitMs === undefined ? answer : Promise.race([answer, sleep(limitMs, undefined, { ref: false })]);
}
