import { MutationObserver, onlineManager, QueryClient } from '@tanstack/react-query';
import { afterEach, expect, test, vi } from 'vitest';
import { fetchPlan, replyOfError, runPlan, WRITE_OPTIONS } from './actions';
import { RequestError } from './api';

const body = { error: { code: 'x', message: 'why' } };
const plan = () => ({ id: 'p', job: 'ns/tfjobs.kubeflow.org/job', action: 'complete', override: false, steps: [] });

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test.each([
  ['a changed plan', new RequestError('why', 409, 'plan-changed', { ...body, plan: { id: 'new' } }), 'replanned'],
  [
    'a lost right to write',
    new RequestError('why', 403, 'forbidden', { ...body, plan: { id: 'same', denied: 'why' } }),
    'denied',
  ],
  ['a lost right to read', new RequestError('why', 403, 'forbidden', body), 'denied'],
  ['no fresh read', new RequestError('why', 503, 'stale', body), 'refused'],
  ['a crash midway', new RequestError('why', 500, 'internal', body), 'unknown'],
  ['a gateway’s own 503', new RequestError('why', 503, 'bad-gateway'), 'unknown'],
  ['a cut connection', new RequestError('why', 0, 'unreachable'), 'unknown'],
])('%s is told as what it is', (_, error, kind) => {
  expect(replyOfError(error).kind).toBe(kind);
});

test('a silent connection times out, for a run as not known', async () => {
  vi.useFakeTimers();
  vi.stubGlobal('fetch', (_, { signal }) => new Promise((_, reject) => signal.addEventListener('abort', reject)));
  const run = runPlan(plan());
  const preview = fetchPlan(plan().job, 'complete', false, new AbortController().signal).catch((error) => error.message);
  await vi.advanceTimersByTimeAsync(30_000);
  const message = 'The Trainwatch server did not answer within 30 seconds.';
  expect([await run, await preview]).toEqual([{ kind: 'unknown', message }, message]);
});

test('a write is sent at once while the browser is offline, and is not sent again', async () => {
  const client = new QueryClient({ defaultOptions: { mutations: { retry: 3 } } });
  const mutationFn = vi.fn().mockRejectedValue(new Error('cut'));
  onlineManager.setOnline(false);
  await expect(new MutationObserver(client, { ...WRITE_OPTIONS, mutationFn }).mutate()).rejects.toThrow('cut');
  onlineManager.setOnline(true);
  await client.resumePausedMutations();
  expect(mutationFn).toHaveBeenCalledOnce();
});

test('one showing of a plan keeps its confirmation id, and another showing has its own', async () => {
  const sent = [];
  vi.stubGlobal('fetch', async (_, init) => {
    sent.push(JSON.parse(init.body).confirmationId);
    return Response.json({});
  });
  const shown = plan();
  for (const one of [shown, shown, plan()]) await runPlan(one);
  expect(sent[1]).toBe(sent[0]);
  expect(sent[2]).not.toBe(sent[0]);
});
