import { afterEach, expect, test, vi } from 'vitest';
import { digestLog } from '@/lib/judge/diagnosis/log/digest';
import { stamped, START, steps } from '@/lib/judge/diagnosis/run.fixture';
import { digest, digestOnce } from './digests';

afterEach(() => vi.restoreAllMocks());

const after = (seconds) => ({ readAt: START + seconds * 1000 });

test.each([
  ['one long log', [stamped(steps(1, 2000))]],
  ['many short ones', Array(20).fill(stamped(steps(1, 5)))],
])('lets other work run during %s', async (_, logs) => {
  let clock = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (clock += 2));
  let turns = 0;
  let next;
  const count = () => (next = setImmediate(count, ++turns));
  count();
  const digests = await Promise.all(logs.map((log) => digest(log, after(3000))));
  clearImmediate(next);
  expect(turns).toBeGreaterThan(4);
  expect(digests[0]).toEqual(digestLog(logs[0], after(3000)));
});

test('digests a saved log once, unless the time of reading or the pattern changes the result', async () => {
  const log = () => Buffer.from(stamped(steps(1, 100)));
  const first = await digestOnce(log(), after(200));
  expect(await digestOnce(log(), after(900))).toBe(first);
  expect(await digestOnce(log(), after(900), 'round (?<step>\\d+)')).not.toBe(first);
  for (const seconds of [50, 900])
    expect(await digestOnce(log(), after(seconds))).toEqual(digestLog(String(log()), after(seconds)));
});
