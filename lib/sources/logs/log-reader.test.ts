import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { TrainwatchError } from '@/lib/util/errors';
import { LogReader } from './log-reader';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const RANGE = { lines: 1000, bytes: 64 * 1024 };
const GONE = 'unable to retrieve container logs for containerd://1';
const requestFor = (name) => ({ target: { pod: { name, namespace: 'ml', conditions: [] }, container: 'main' }, range: RANGE });

/** `answer` gives a reply's chunks. */
function readerOn(answer = () => ['a line\n']) {
  const asked = [];
  const stream = async ({ path, query }) => {
    asked.push(path.split('/').at(-2));
    return Readable.from(answer(query).map((chunk) => Buffer.from(chunk)));
  };
  const reader = new LogReader({ stream });
  const queue = (name, priority) =>
    new Promise((resolve) =>
      reader.setPriority((read) => void resolve(read(requestFor(name)).catch((error) => error)), priority),
    );
  const now = (...names) => [...reader.readNow(names.map(requestFor), new AbortController().signal).values()];
  const open = () => reader.opener('ml', [], new AbortController().signal)({ pod: 'seen' }, {}).then(buffer).then(String);
  return { reader, asked, queue, now, open };
}

test('shares one budget by weight, and within a share by priority', async () => {
  const { asked, queue } = readerOn();
  for (const priority of ['oldOtherPods', 'lastLines', 'progress', 'otherPods', 'likeliestPod'])
    for (let count = 0; count < 100; count++) queue(priority, priority);
  await vi.advanceTimersByTimeAsync(32_000 - 100);
  const counts = {};
  for (const name of asked) counts[name] = (counts[name] ?? 0) + 1;
  expect(counts).toEqual({ likeliestPod: 90, progress: 30, lastLines: 30, oldOtherPods: 10 });
});

test('a share that had no waiters has saved up no turns', async () => {
  const { asked, queue } = readerOn();
  for (let count = 0; count < 500; count++) queue('progress', 'progress');
  await vi.advanceTimersByTimeAsync(60_000);
  asked.length = 0;
  for (let count = 0; count < 100; count++) queue('failure', 'likeliestPod');
  await vi.advanceTimersByTimeAsync(2000);
  expect(asked).toContain('progress');
});

test('a person and an action wait for no turn', async () => {
  const { queue, now, open } = readerOn();
  for (let count = 0; count < 100; count++) queue('background', 'begun');
  expect(await open()).toBe('a line\n');
  expect(await Promise.all(now(...Array(40).fill('saved')))).toHaveLength(40);
});

test('asks for fewer lines, in a turn of its own, until the end fits', async () => {
  const line = `${'x'.repeat(999)}\n`;
  const { asked, queue } = readerOn(({ tailLines }) => [line.repeat(tailLines).slice(0, RANGE.bytes)]);
  const tail = queue('long', 'progress');
  await vi.advanceTimersByTimeAsync(100);
  expect(asked).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(200);
  expect(await tail).toEqual({ text: line.repeat(32) });
});

test('a line that is too long to read still shows when a pod wrote', async () => {
  const { reader, now } = readerOn(({ limitBytes }) => ['2026-01-01T00:00:00.123456789Z '.padEnd(limitBytes, 'x')]);
  await expect(now('long')[0]).rejects.toThrow('its lines are too long');
  const writtenAt = reader.lastWrittenAt(requestFor('long').target);
  await vi.advanceTimersByTimeAsync(1);
  expect(await writtenAt).toBe(Date.parse('2026-01-01T00:00:00.123Z'));
});

test("a kubelet's error is no log for anyone, unless a program printed it", async () => {
  const { open, now } = readerOn(() => [GONE]);
  await expect(open()).rejects.toThrow('no longer has this log');
  await expect(now('gone')[0]).rejects.toThrow('no longer has this log');
  expect(await readerOn(() => [`${GONE}\n`, 'more\n']).open()).toBe(`${GONE}\nmore\n`);
});

test('after a refusal, the background leaves the namespace alone for five minutes, and an action asks again', async () => {
  const { asked, queue, now } = readerOn(() => {
    throw Object.assign(new TrainwatchError('forbidden', 'No.', 403), { upstreamStatus: 403 });
  });
  const refusals = [queue('first', 'progress'), queue('second', 'progress')];
  await vi.advanceTimersByTimeAsync(1000);
  for (const refusal of refusals) expect((await refusal).message).toContain('may not get pods/log in ml');
  await Promise.allSettled(now(...Array(100).fill('saved')));
  await vi.advanceTimersByTimeAsync(300_000);
  queue('later', 'progress');
  await vi.advanceTimersByTimeAsync(1000);
  expect(asked).toEqual(['first', ...Array(16).fill('saved'), 'later']);
});
