import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ClusterClock } from './clock';

const MINUTE = 60_000;
const START = Date.parse('2026-03-01T09:00:00.400Z');
let startedAt;

beforeEach(() => {
  vi.useFakeTimers({ now: START });
  startedAt = performance.now();
});
afterEach(() => vi.useRealTimers());

const trueTime = () => START + performance.now() - startedAt;
const moveLocalClock = (ms) => vi.setSystemTime(Date.now() + ms);
function reply(clock, { delayMs = 0, serverAheadMs = 0 } = {}) {
  const sentAt = performance.now();
  const header = new Date(trueTime() + serverAheadMs).toUTCString();
  vi.advanceTimersByTime(delayMs);
  clock.observe(header, sentAt);
}

test('a local clock that is right keeps its milliseconds, even when a reply is slow', () => {
  const clock = new ClusterClock();
  reply(clock);
  reply(clock, { delayMs: 30_000 });
  expect([clock.now(), clock.localErrorMs]).toEqual([trueTime(), 0]);
});

test.each([5 * MINUTE, -5 * MINUTE])('a local clock that is off by %i ms is measured and not followed', (error) => {
  moveLocalClock(error);
  const clock = new ClusterClock();
  reply(clock);
  expect(clock.now() - trueTime()).toBe(-400);
  expect(clock.localErrorMs).toBe(error + 400);

  vi.advanceTimersByTime(650);
  reply(clock);
  expect(clock.now() - trueTime()).toBe(-50);
});

test.each([5 * MINUTE, -5 * MINUTE])(
  'a jump of the local clock by %i ms moves nothing, and is told at the next reply',
  (jump) => {
    const clock = new ClusterClock();
    reply(clock);
    moveLocalClock(jump);
    expect([clock.now(), clock.localErrorMs]).toEqual([trueTime(), 0]);
    reply(clock);
    expect([clock.now(), clock.latestPossible(), clock.localErrorMs]).toEqual([trueTime(), trueTime(), jump]);
  },
);

test('after the computer has slept, it allows for the sleep and then catches up, and the local clock is not blamed', () => {
  const clock = new ClusterClock();
  reply(clock);
  moveLocalClock(60 * MINUTE);
  expect(clock.latestPossible() - clock.now()).toBe(60 * MINUTE);
  reply(clock, { serverAheadMs: 60 * MINUTE });
  expect([clock.now(), clock.localErrorMs]).toEqual([Date.now() - 400, 0]);
});

test.each([undefined, 'yesterday'])('the header %s is ignored', (header) => {
  const clock = new ClusterClock();
  clock.observe(header, performance.now());
  expect(clock.now()).toBe(START);
});
