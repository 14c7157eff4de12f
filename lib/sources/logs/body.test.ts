import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { pulledBody } from './body';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const silent = { next: () => new Promise<never>(() => {}) };

it('stops reading for a reader that takes nothing, and in the end lets go', async () => {
  const life = new AbortController();
  const next = vi.fn(async () => ({ value: new Uint8Array(16 * 1024) }));
  pulledBody({ next }, life, 1000);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([next.mock.calls.length, life.signal.aborted]).toEqual([4, false]);
  await vi.advanceTimersByTimeAsync(61_000);
  expect(life.signal.aborted).toBe(true);
});

it('keeps a quiet log open with heartbeats, until the reader leaves', async () => {
  const life = new AbortController();
  const reader = pulledBody(silent, life, 5000).getReader();
  await vi.advanceTimersByTimeAsync(600_000);
  expect([String((await reader.read()).value), life.signal.aborted]).toEqual(['\n', false]);
  await reader.cancel();
  expect([life.signal.aborted, vi.getTimerCount()]).toEqual([true, 0]);
});

it('fails, and does not end cleanly, when it is aborted', async () => {
  const life = new AbortController();
  const reading = pulledBody(silent, life).getReader().read();
  life.abort();
  await expect(reading).rejects.toThrow('closed before its end');
});
