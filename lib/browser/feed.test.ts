import { QueryClient, QueryObserver } from '@tanstack/react-query';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { idIn } from '@/lib/api/paths';
import { job } from '@/lib/judge/triage/job.fixture';
import { getJson } from './api';
import { now } from './clock';
import { listKey, startFeed } from './feed';
import { currentSync, freshnessOf, isPartlyCurrent, outdatedSince } from './job-list';

const LIVE = { state: 'live', notes: [] };
const [a, b] = [job('a'), job('b')];
let client, feed, streams, answer;

const wait = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const list = () => client.getQueryData(listKey(undefined));

function send(name, data) {
  streams.at(-1).body.enqueue(new TextEncoder().encode(`event: ${name}\ndata: ${JSON.stringify(data)}\n\n`));
  return wait();
}

async function greet(jobs = [a, b], sync = LIVE) {
  await send('session', { cluster: 'prod', now: '2026-03-01T12:00:00Z' });
  await send('jobs', { jobs, sync });
}

function setVisibility(visibilityState) {
  Object.assign(document, { visibilityState }).dispatchEvent(new Event('visibilitychange'));
  return wait();
}

beforeEach(async () => {
  vi.useFakeTimers();
  streams = [];
  answer = undefined;
  vi.stubGlobal('window', new EventTarget());
  vi.stubGlobal('document', Object.assign(new EventTarget(), { visibilityState: 'visible' }));
  vi.stubGlobal('fetch', async (url, { signal }) => {
    if (answer) return answer();
    const body = new ReadableStream({ start: (controller) => void streams.push({ url, signal, body: controller }) });
    return new Response(body, { headers: { 'Content-Type': 'text/event-stream' } });
  });
  client = new QueryClient();
  feed = startFeed(client, undefined);
  await greet();
});

afterEach(() => {
  feed.stop();
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test('a burst of changes shares one update, and other jobs keep their identity', async () => {
  const before = list().jobs.get(b.id);
  const updates = vi.fn();
  client.getQueryCache().subscribe(updates);
  for (let gpusHeld = 1; gpusHeld <= 50; gpusHeld++) await send('changes', { updated: [{ ...a, gpusHeld }], removed: [] });
  await wait(400);
  expect(updates).toHaveBeenCalledTimes(2);
  expect(list().jobs.get(a.id).gpusHeld).toBe(50);
  expect(list().jobs.get(b.id)).toBe(before);
});

test('a change that was waiting does not overwrite a newer list', async () => {
  await send('changes', { updated: [], removed: [b.id] });
  await send('changes', { updated: [{ ...a, gpusHeld: 9 }], removed: [] });
  await send('jobs', { jobs: [a], sync: LIVE });
  await wait(1000);
  expect([...list().jobs.values()]).toEqual([a]);
});

test('only the open job is read again when jobs are touched, on the same stream', async () => {
  const queryFn = vi.fn(async () => 'detail');
  const stop = new QueryObserver(client, { queryKey: ['job', a.id], queryFn }).subscribe(() => {});
  await send('touched', { ids: [b.id] });
  expect(queryFn).toHaveBeenCalledTimes(1);
  await send('touched', { ids: [b.id, a.id] });
  expect(queryFn).toHaveBeenCalledTimes(2);
  expect(streams.map(({ url, signal }) => [url, signal.aborted])).toEqual([['api/stream?touched=true&deltas=true', false]]);
  stop();
});

describe('events that come late', () => {
  const beat = (openMs) => send('heartbeat', { now: new Date(Date.parse('2026-03-01T12:00:00Z') + openMs), openMs });
  const shown = () => [freshnessOf(list()), outdatedSince(list())];

  test('are not called live, and are dated from when they were sent, until they come on time', async () => {
    await wait(9000);
    await beat(5000);
    expect(shown()).toEqual(['live', undefined]);
    expect(currentSync(list())).toEqual(LIVE);
    await wait(8000);
    await beat(10_000);
    expect(shown()).toEqual(['stale', expect.stringMatching(/^2026-03-01T12:00:0[56]/)]);
    expect(currentSync(list())).toBeUndefined();
    await wait(2000);
    await beat(15_000);
    expect(freshnessOf(list())).toBe('stale');
    await wait(1500);
    await beat(20_000);
    expect([...shown(), streams.length]).toEqual(['live', undefined, 1]);
  });

  test('also while changes trickle in and the heartbeat is still behind them', async () => {
    for (let turn = 0; turn < 3; turn++) {
      expect(freshnessOf(list())).toBe('live');
      await wait(4000);
      await send('changes', { updated: [], removed: [] });
    }
    expect(shown()).toEqual(['stale', '2026-03-01T12:00:00.000Z']);
    expect(isPartlyCurrent({ ...list(), sync: { clusters: [LIVE] } })).toBe(false);
  });

  test('by a minute lead to a new stream', async () => {
    for (let turn = 1; turn <= 8; turn++) await wait(10_000).then(() => beat(turn * 1000));
    await greet();
    expect([freshnessOf(list()), streams.length]).toEqual(['live', 2]);
  });

  test('are not seen in timers that drift apart', async () => {
    for (let turn = 1; turn <= 2000; turn++) await wait(5004).then(() => beat(turn * 5000));
    expect([freshnessOf(list()), streams.length]).toEqual(['live', 1]);
  });
});

test('a silent server is noticed after three heartbeats, even across planned reconnects', async () => {
  await wait(10_000);
  await send('heartbeat', { openMs: 10_000 });
  await wait(10_000);
  feed.reconnect();
  await wait(4000);
  expect(freshnessOf(list())).toBe('live');
  await wait(1000);
  expect(list().link).toMatchObject({ state: 'lost', since: '2026-03-01T12:00:10.000Z' });
  expect(list().jobs.size).toBe(2);
  await wait(500);
  await greet([a]);
  expect([freshnessOf(list()), list().jobs.size]).toEqual(['live', 1]);
});

test('a hidden tab holds no stream, and is not live again until it has caught up', async () => {
  await setVisibility('hidden');
  await wait(60_000);
  expect(streams.map(({ signal }) => signal.aborted)).toEqual([true]);
  await setVisibility('visible');
  expect(freshnessOf(list())).toBe('connecting');
  await greet();
  expect(freshnessOf(list())).toBe('live');
});

test.each([
  ['a 401', () => new Response('', { status: 401 })],
  ['a redirect to the login page', () => ({ ok: false, status: 0, type: 'opaqueredirect' })],
])('%s to any request drops all data', async (_, signedOut) => {
  client.setQueryData(['job', a.id], a);
  answer = signedOut;
  await expect(getJson('api/session')).rejects.toMatchObject({ code: 'signed-out' });
  await wait(30_000);
  expect(list()).toEqual({ link: { state: 'signed-out' } });
  expect([client.getQueryData(['job', a.id]), client.getQueryData(['session'])]).toEqual([undefined, undefined]);
  expect(streams[0].signal.aborted).toBe(true);
});

test('the server’s own refusal is what the person reads', async () => {
  answer = () => Response.json({ error: { code: 'too-many-streams', message: 'Too many viewers.' } }, { status: 503 });
  streams[0].body.close();
  await wait(1000);
  expect(list().link).toMatchObject({ state: 'lost', problem: 'Too many viewers.' });
});

test('ages count from the server’s clock, and stand still in a snapshot', async () => {
  await wait(3000);
  expect(now()).toBe(Date.parse('2026-03-01T12:00:03Z'));
  await greet([a], { state: 'snapshot', since: '2025-01-01T00:00:00Z', notes: [] });
  await wait(3000);
  expect(now()).toBe(Date.parse('2025-01-01T00:00:00Z'));
});

test('a job that changes faster than it loads is still read to the end, and once more after', async () => {
  const reads = [];
  const queryFn = () => new Promise((resolve) => reads.push(resolve));
  const stop = new QueryObserver(client, { queryKey: ['job', a.id], queryFn }).subscribe(() => {});
  for (let change = 0; change < 5; change++) await send('touched', { ids: [a.id] });
  expect(reads).toHaveLength(1);
  reads[0]('first');
  await wait();
  expect([client.getQueryData(['job', a.id]), reads.length]).toEqual(['first', 2]);
  stop();
});

test('each cluster has its own clock, which follows the heartbeat', async () => {
  const at = (time) => `2026-03-01T${time}Z`;
  const beat = (west) => ({
    openMs: 3000,
    now: at('12:00:00'),
    connected: [
      { name: 'east', now: at('12:00:00') },
      { name: 'west', now: at(west) },
    ],
  });
  await send('session', beat('11:50:00'));
  await wait(3000);
  expect([now('east'), now('west')]).toEqual([at('12:00:03'), at('11:50:03')].map(Date.parse));
  await send('heartbeat', beat('13:00:00'));
  expect(now('west')).toBe(Date.parse(at('13:00:00')));
});

test('a job is read again for its own orphans, and not for its namesake in another cluster', async () => {
  const queryFn = vi.fn(async () => 'detail');
  const id = idIn('arn:aws:eks:cluster/west', a.id);
  const stop = new QueryObserver(client, { queryKey: ['job', id], queryFn }).subscribe(() => {});
  await send('touched', { ids: [idIn('east', a.id)] });
  expect(queryFn).toHaveBeenCalledTimes(1);
  await send('touched', { ids: [`${id}/orphans`] });
  expect(queryFn).toHaveBeenCalledTimes(2);
  stop();
});
