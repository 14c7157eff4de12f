import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Surveyor } from './surveyor';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

/** The time that each of these clusters spends on its places in 100 s, while its queues change all the time. */
function spentBy(costsMs) {
  let busyMs = 0;
  const start = Date.now();
  vi.spyOn(performance, 'now').mockImplementation(() => Date.now() - start + busyMs);
  const spent = costsMs.map(() => 0);
  const stops = costsMs.map((ms, index) => {
    const all = (kind) => {
      if (kind !== 'wish') return [];
      busyMs += ms;
      spent[index] += ms;
      return [];
    };
    const ledger = Object.defineProperty({ all }, 'version', { get: () => Date.now() });
    return new Surveyor({ store: { ledger } }, () => {}).keepCurrent(() => true);
  });
  vi.advanceTimersByTime(100_000);
  for (const stop of stops) stop();
  return spent;
}

test('ten small clusters spend no more on places than one that is as large', () => {
  const [ofOne] = spentBy([140]);
  const ofTen = spentBy(Array(10).fill(14)).reduce((all, ms) => all + ms);
  expect(ofOne).toBeGreaterThan(0);
  expect(ofTen).toBeLessThanOrEqual(ofOne * 1.25);
});

test("a small cluster's places follow each second, beside a large one's", () => {
  expect(spentBy([140, 1])[1]).toBe(100);
});
