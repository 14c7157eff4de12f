import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { TrainwatchError } from '@/lib/util/errors';
import { ApiServerError } from './errors';
import { ListWatch } from './list-watch';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
const sleep = (ms, signal) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal.onabort = resolve;
  });
const event = (type, resourceVersion, rest = {}) => ({ type, object: { metadata: { resourceVersion }, ...rest } });
const RESET = new TrainwatchError('unreachable', 'The connection was reset.', 503);

/** Each list and each watch takes the next entry of its script. With none left, a list works and a watch is quiet. */
function loopOn({ lists = [], watches = [], version = '10', options = {} } = {}) {
  const calls = [];
  const reader = {
    collection: { apiVersion: 'v1', resource: 'pods' },
    clock: { now: () => Date.now(), latestPossible: () => Date.now() },
    failure: (error) => error,
    async list() {
      calls.push('list');
      if (lists.length > 0) throw lists.shift();
      return { items: ['a'], resourceVersion: '10' };
    },
    async *watch(from, seconds, signal) {
      calls.push(`watch ${from} for ${seconds}`);
      const { events = [], error, lasts = seconds, tricklesEvery } = watches.shift() ?? {};
      if (events.length > 0) yield events;
      if (error) throw error;
      while (tricklesEvery && !signal.aborted)
        yield await sleep(tricklesEvery * 1000, signal).then(() => [event('BOOKMARK', '11')]);
      await sleep(lasts * 1000, signal);
      signal.throwIfAborted();
    },
    presentVersion: async () => calls.push('version') && version,
  };
  const sink = { keep: (raw) => raw, replace: vi.fn(), change: vi.fn(), rewound: vi.fn(), notify: vi.fn() };
  const loop = new ListWatch(reader, sink, { sleep, ...options });
  onTestFinished(() => loop.stop());
  return { loop, sink, calls, lists, watches };
}

test('each watch goes on from the last event or bookmark, and its timely end confirms the data', async () => {
  const events = [event('ADDED', '11'), event('DELETED', '12'), event('BOOKMARK', '20')];
  const { loop, sink, calls } = loopOn({ watches: [{ events }] });
  const startedAt = Date.now();
  await pass(14);
  expect(sink.change.mock.calls.map(([, isGone]) => isGone)).toEqual([false, true]);
  expect(loop.confirmedAt).toBe(startedAt);
  await pass(2);
  expect(loop.confirmedAt).toBe(startedAt + 15_000);
  expect(calls).toEqual(['list', 'watch 10 for 15', 'watch 20 for 15']);
});

test('a resource where nothing happens asks for the present version every three minutes, before etcd would drop its own', async () => {
  const { calls } = loopOn();
  await pass(9 * 60 + 1);
  expect(calls.filter((call) => call === 'version')).toHaveLength(3);
});

test('asked to confirm, it swaps the watch for a short one', async () => {
  const { loop, calls } = loopOn();
  await pass(5);
  const askedAt = Date.now();
  loop.confirm();
  await pass(1);
  expect(calls.slice(1, 3)).toEqual(['watch 10 for 15', 'watch 10 for 1']);
  expect(loop.confirmedAt).toBeGreaterThanOrEqual(askedAt);
});

test('a watch that ends early confirms nothing, and the loop is behind until a short one has ended', async () => {
  const { loop, calls } = loopOn({ watches: [{ lasts: 5 }] });
  const startedAt = Date.now();
  await pass(5.5);
  expect([loop.confirmedAt, loop.behindSince]).toEqual([startedAt, startedAt + 5000]);
  await pass(1);
  expect([loop.behindSince, loop.error]).toEqual([undefined, undefined]);
  expect(calls).toEqual(['list', 'watch 10 for 15', 'version', 'watch 10 for 1', 'watch 10 for 15']);
});

test('410 inside a watch leads to a new list', async () => {
  const { sink, calls } = loopOn({ watches: [{ events: [event('ERROR', undefined, { code: 410 })] }] });
  await pass(1);
  expect(calls.slice(0, 3)).toEqual(['list', 'watch 10 for 15', 'list']);
  expect(sink.replace).toHaveBeenCalledTimes(2);
});

test.each([
  ['9', 1],
  ['10', 0],
])('after a broken link, a cluster at version %s counts as restored from a backup %i times', async (version, times) => {
  const { sink } = loopOn({ watches: [{ error: RESET }], version });
  await pass(1);
  expect(sink.rewound).toHaveBeenCalledTimes(times);
});

test('failures are retried ever more slowly, and at most 8 s apart', async () => {
  const { loop, calls } = loopOn({ lists: Array(100).fill(RESET) });
  await pass(30);
  expect(loop.standing).toBe('failed');
  const before = calls.length;
  await pass(80);
  expect(before).toBeGreaterThan(6);
  expect(calls.length - before).toBeGreaterThanOrEqual(10);
  expect(calls.length - before).toBeLessThanOrEqual(20);
});

test('429 is waited out, and is no failure at first', async () => {
  const { loop, calls } = loopOn({ lists: [new ApiServerError(429, '', 4000)] });
  await pass(3.9);
  expect([loop.standing, calls]).toEqual(['syncing', ['list']]);
  await pass(0.2);
  expect(loop.standing).toBe('listed');
});

test('a right that is lost empties the data once, and the list is retried only when it is its turn', async () => {
  const refusal = new ApiServerError(403, 'forbidden');
  const turns = [];
  const waitForRetry = (_, lostAt) => new Promise((resolve) => turns.push({ lostAt, resolve }));
  const { loop, sink, calls, lists, watches } = loopOn({ options: { waitForRetry } });
  await pass(1);
  watches.push({ error: refusal });
  lists.push(refusal, refusal);
  await pass(600);
  expect([loop.standing, calls.filter((call) => call === 'list').length]).toEqual(['forbidden', 2]);
  expect(turns[0].lostAt).toBeDefined();
  for (const index of [0, 1]) {
    turns[index].resolve();
    await pass(1);
  }
  expect(loop.standing).toBe('listed');
  expect(sink.replace.mock.calls).toEqual([[['a']], [[]], [['a']]]);
});

test('a watch that hangs is silent after 25 s', async () => {
  const { loop } = loopOn({ watches: [{ lasts: 600 }] });
  await pass(24);
  expect(loop.isSilent).toBe(false);
  await pass(2);
  expect(loop.isSilent).toBe(true);
});

test('the time that its sink takes over a list does not count as silence', async () => {
  const { loop, sink } = loopOn();
  sink.notify.mockImplementationOnce(() => vi.setSystemTime(Date.now() + 20_000));
  await pass(14);
  expect(loop.isSilent).toBe(false);
});

test('it makes no request after one list if told so, or after it is stopped', async () => {
  const [once, stopped] = [loopOn({ options: { listsOnce: true } }), loopOn()];
  await pass(1);
  stopped.loop.stop();
  await pass(60);
  expect([once.calls, stopped.calls]).toEqual([['list'], ['list', 'watch 10 for 15']]);
});

test('a watch that only trickles, and does not end, is silent after 25 s too', async () => {
  const { loop } = loopOn({ watches: [{ lasts: 600, tricklesEvery: 5 }] });
  await pass(26);
  expect(loop.isSilent).toBe(true);
});

/** The server makes `madeAt(second)` changes each second, and a watch passes on `most` of them. */
function loopUnder(madeAt, most) {
  const startedAt = Date.now();
  const present = () => {
    const seconds = Math.floor((Date.now() - startedAt) / 1000);
    return Array.from({ length: seconds }, (_, second) => madeAt(second)).reduce((sum, made) => sum + made, 10);
  };
  const reader = {
    collection: { apiVersion: 'v1', resource: 'pods' },
    clock: { now: () => Date.now(), latestPossible: () => Date.now() },
    failure: (error) => error,
    list: async () => ({ items: [], resourceVersion: '10' }),
    async *watch(from, seconds, signal) {
      for (let second = 0, version = Number(from); second < seconds; second++) {
        await sleep(1000, signal);
        signal.throwIfAborted();
        yield Array.from({ length: Math.min(most, present() - version) }, () => event('MODIFIED', String(++version)));
      }
    },
    // Other resources move the version too.
    presentVersion: async () => String(present() + 1),
  };
  const loop = new ListWatch(reader, { keep: (raw) => raw, replace() {}, change() {}, rewound() {} }, { sleep });
  onTestFinished(() => loop.stop());
  return loop;
}

test('a watch that is read too slowly is behind and confirms nothing, though each ends on time', async () => {
  const loop = loopUnder((second) => (second < 60 ? 300 : 0), 100);
  await pass(31);
  const { behindSince, confirmedAt } = loop;
  expect(behindSince).toBeDefined();
  await pass(140);
  expect([loop.behindSince, loop.confirmedAt]).toEqual([behindSince, confirmedAt]);
  await pass(12);
  expect(loop.behindSince).toBeUndefined();
});

test.each([
  ['steadily', () => 300],
  ['in bursts', (second) => (second % 15 === 10 ? 900 : 0)],
  ['after each pause', (second) => (second % 45 < 15 || second % 45 > 24 ? 300 : 0)],
])('a watch that is busy %s and keeps up is never behind for long', async (_, madeAt) => {
  const loop = loopUnder(madeAt, 1000);
  for (let second = 0; second < 200; second++) {
    await pass(1);
    expect(Date.now() - (loop.behindSince ?? Infinity)).toBeLessThanOrEqual(1000);
  }
});
