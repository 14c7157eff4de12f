import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LogQueue } from './queue';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Each job wants another turn as soon as it has had one. */
function turnsOf(sizes, turns) {
  const given = [];
  const queue = new LogQueue(1, (job) => {
    given.push(job);
    queue.set(job, undefined);
    queue.set(job, 'progress', sizes[job]);
    return true;
  });
  sizes.forEach((gpus, job) => queue.set(job, 'progress', gpus));
  vi.advanceTimersByTime(turns * 1000 - 1);
  queue.close();
  return given;
}

test('the jobs with the most GPUs go first, and equal ones in the order of their coming', () => {
  expect([...new Set(turnsOf([0, 8, 512, 8, 64], 100))]).toEqual([2, 4, 1, 3, 0]);
});

test('four times the GPUs get twice the turns, and the smallest job is never left out', () => {
  const given = turnsOf([1, 4, 16, ...Array(10).fill(1024)], 3270);
  const turns = [0, 1, 2, 3].map((job) => given.filter((one) => one === job).length);
  for (const [job, share] of [10, 20, 40, 320].entries()) expect(Math.abs(turns[job] - share)).toBeLessThanOrEqual(1);
});
