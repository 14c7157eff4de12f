import { describe, expect, test } from 'vitest';
import { TrainwatchError } from '@/lib/util/errors';
import { wrapped } from '@/lib/model/kinds/appwrapper/appwrapper.fixture';
import { scene } from '@/lib/judge/scene.fixture';
import { planFor } from './plan';
import { runConfirmed } from './runner';
import { Waiter } from './waiter';

const running = () => scene('pytorchjob-healthy-running');
const finished = () => scene('tfjob-succeeded-pods-not-deleted');
const suspended = () => running().spec({ runPolicy: { suspend: true } });
const planOf = (action, one, override = false) => planFor(action, one.verdict(), override, { cluster: 'test' });

/**
 * Runs an action on a recorded job, on a clock that only moves when the runner sleeps. `readBack` gives the job as it is that many
 * milliseconds later, `reply` each write's result, and `plans` what each fresh plan finds.
 */
async function run(
  action,
  one,
  { readBack = () => one, reply = () => ({ outcome: 'done' }), plans = [], signal, override = action === 'forceRemove' } = {},
) {
  let now = 0;
  const timer = { now: () => now, sleep: async (ms) => void (now += ms) };
  const planned = planOf(action, one, override);
  const [written, logged] = [[], []];
  const conclusion = await runConfirmed(planned.plan.id, {
    user: 'alice',
    log: (event, { outcome, message }) => logged.push({ event, outcome, message }),
    waiter: new Waiter(signal ?? new AbortController().signal, timer),
    plan: async () => ({
      ...(plans.shift()?.(planned) ?? planned),
      readAgain: async () => readBack(now)?.verdict(),
      remains: async () => readBack(now)?.verdict()?.subject ?? { pods: [] },
    }),
    write: async (step) => ({ description: step.description, ...reply(written.push(step.target.name)) }),
    finish: async (_, outcome) => outcome,
  }).catch((error) => ({ error }));
  return { ...conclusion, ...conclusion.result, written, logged, elapsedMs: now };
}

const outcomes = ({ steps }) => steps.map(({ outcome }) => outcome);

describe('done means that the effect was read back', () => {
  test('Suspend waits for the status and for the pods', async () => {
    const stages = (ms) =>
      ms < 2000 ? suspended() : ms < 5000 ? suspended().says('Suspended') : suspended().says('Suspended').terminating('', -30);
    const result = await run('suspend', running(), { readBack: stages });
    expect(result.outcome).toBe('done');
    expect(result.elapsedMs).toBeGreaterThanOrEqual(5000);
  });

  const queued = () => scene('job-kueue-waiting-for-quota');
  const inactive = () => queued().patch('Workload', '', { spec: { active: false } });
  const revivedByUsAlone = () => scene('tfjob-exitcode-137-marked-failed').with(({ job }) => job.status.conditions.pop());

  test.each([
    ['suspend', 'the operator is down', running, suspended, /operator may be down/],
    ['suspend', 'the pods run on', running, () => suspended().says('Suspended'), /Not stopped yet/],
    ['suspend', 'the job is deleted', running, () => undefined, /was deleted/],
    ['resume', 'Kueue is down', inactive, queued, /Kueue has not acted/],
    ['resume', 'Kueue undoes it', inactive, inactive, /undone/],
    ['revive', 'only our own write shows', () => scene('tfjob-exitcode-137-marked-failed'), revivedByUsAlone, /is running|not/],
    ['restart', 'the same pods run on', () => scene('vcjob-restart-policy-missed'), undefined, /nothing has acted/],
    ['cleanUp', 'the pods stay', finished, undefined, /Still there/],
    ['forceRemove', 'the pod stays', () => scene('pytorchjob-restarting-on-lost-node'), undefined, /Still there/],
  ])('%s is unconfirmed after ten seconds when %s', async (action, _, before, after = before, message) => {
    const result = await run(action, before(), { readBack: after });
    expect(result).toMatchObject({ outcome: 'unconfirmed', message: expect.stringMatching(message) });
    expect(Math.floor(result.elapsedMs / 1000)).toBe(10);
  });

  /** As it is that long after a restart suspended it. Its pods were told to stop within 30 s. */
  const restarting = (ms) =>
    suspended()
      .says('Suspended')
      .terminating('', -30)
      .with(({ job, now }) => {
        const annotations = { 'trainwatch/restarting': `${new Date(now).toISOString()} generation=2` };
        Object.assign(job.metadata, { generation: 2, annotations });
      })
      .later(ms / 1000);
  const firstGeneration = () => running().with(({ job }) => (job.metadata.generation = 1));

  test('a restart gives up on a pod that stays, and does not resume the job', async () => {
    const result = await run('restart', firstGeneration(), { readBack: restarting });
    expect(result).toMatchObject({ outcome: 'unconfirmed', message: expect.stringMatching(/have not stopped.*stays suspended/) });
    expect([result.written.length, Math.floor(result.elapsedMs / 1000)]).toEqual([1, 60]);
  });

  test('a restart that no operator acts on says that the pods still run', async () => {
    const unheeded = (ms) =>
      restarting(ms).with(({ items }) => items.forEach(({ metadata }) => delete metadata.deletionTimestamp));
    const { message } = await run('restart', firstGeneration(), { readBack: unheeded });
    expect(message).toMatch(/pods still run.*stops them when it is back, and nothing resumes the job/);
  });

  test('a restart tries its resume again after a conflict, and is not done without new pods', async () => {
    let isResumed = false;
    const reply = (count) => (
      (isResumed = count === 3),
      count === 2 ? { outcome: 'failed', isConflict: true } : { outcome: 'done' }
    );
    const readBack = (ms) => (isResumed ? running() : restarting(ms)).drop('Pod');
    const result = await run('restart', firstGeneration(), { reply, readBack });
    expect(result).toMatchObject({ outcome: 'unconfirmed', message: expect.stringContaining('no new pod') });
    expect(result.written).toHaveLength(3);
  });

  test('a restart that a shutdown cuts short says that the job stays suspended', async () => {
    const result = await run('restart', firstGeneration(), { readBack: restarting, signal: AbortSignal.abort() });
    expect(result).toMatchObject({ outcome: 'unconfirmed', message: expect.stringMatching(/is stopping.*stays suspended/) });
  });

  test('a copy whose creation got no reply, and was not found, is not said to exist', async () => {
    const reply = (count) => ({ outcome: count === 3 ? 'unconfirmed' : 'done' });
    expect(await run('runAgain', running(), { reply, readBack: () => undefined })).toMatchObject({
      outcome: 'unconfirmed',
      message: expect.stringContaining('stopped at: Create'),
    });
  });

  const stopping = () =>
    running()
      .terminating('', -30)
      .drop('PyTorchJob')
      .with((one) => (one.label.expect.state = 'Deleted'));

  test('a copy is created only when the old pods have used their shutdown period and gone', async () => {
    const result = await run('runAgain', running(), { readBack: (ms) => (ms < 33_000 ? stopping() : undefined) });
    expect([result.outcome, result.written.length]).toEqual(['done', 3]);
    expect(result.elapsedMs).toBeGreaterThanOrEqual(33_000);
  });

  test('a shutdown period of ten minutes is waited out too', async () => {
    const slow = () => stopping().patch('Pod', '', { metadata: { deletionGracePeriodSeconds: 600 } });
    expect((await run('runAgain', running(), { readBack: (ms) => (ms < 590_000 ? slow() : undefined) })).outcome).toBe('done');
  });

  test('no copy is created beside pods that stay', async () => {
    const result = await run('runAgain', running(), { readBack: stopping });
    expect(result).toMatchObject({ outcome: 'failed', message: expect.stringMatching(/have not stopped.*from its manifest/) });
    expect([result.written.length, result.elapsedMs < 60_000]).toEqual([2, true]);
  });

  test('a job that a TTL deletes at once was completed', async () => {
    expect((await run('complete', running().end('master'), { readBack: () => undefined })).outcome).toBe('done');
  });

  test('a read that fails is told as that, and no controller is blamed', async () => {
    const readBack = () => {
      throw new Error('pods is forbidden.');
    };
    expect(await run('cleanUp', finished(), { readBack })).toMatchObject({
      outcome: 'unconfirmed',
      message: 'It could not be read back. pods is forbidden.',
    });
  });

  test('shutting down ends the waiting', async () => {
    const result = await run('suspend', running(), { readBack: suspended, signal: AbortSignal.abort() });
    expect(result).toMatchObject({ outcome: 'unconfirmed', elapsedMs: 0 });
  });
});

describe('a write with no clear reply', () => {
  const reply = () => ({ outcome: 'unconfirmed', detail: 'No reply.' });

  test('is done if the job shows its effect', async () => {
    const result = await run('complete', running().end('master'), { reply, readBack: () => running().says('Succeeded') });
    expect([result.outcome, ...outcomes(result)]).toEqual(['done', 'done']);
  });

  test('is otherwise unconfirmed, and never failed or sent again', async () => {
    const result = await run('complete', running().end('master'), { reply });
    expect(result).toMatchObject({ outcome: 'unconfirmed', message: expect.stringContaining('No reply.') });
    expect(result.written).toHaveLength(1);
  });

  test('stops the steps that depend on it', async () => {
    const result = await run('complete', scene('trainjob-nodes-wait-for-initializer'), { reply, override: true });
    expect([result.outcome, ...outcomes(result)]).toEqual(['unconfirmed', 'unconfirmed', 'skipped']);
  });
});

describe('after a conflict', () => {
  const conflict = { outcome: 'failed', detail: 'It has changed.', isConflict: true };
  const same = (planned) => planned;
  const events = ({ logged }) => logged.map(({ event, outcome }) => outcome ?? event);

  test('the same plan is written again, under one log record', async () => {
    const reply = (count) => (count === 1 ? conflict : { outcome: 'done' });
    const result = await run('complete', running().end('master'), { reply, readBack: () => running().says('Succeeded') });
    expect(result.written).toHaveLength(2);
    expect(events(result)).toEqual(['action-started', 'done']);
  });

  test('it gives up after three tries', async () => {
    const result = await run('complete', running().end('master'), { reply: () => conflict });
    expect(result.written).toHaveLength(3);
    expect(events(result)).toEqual(['action-started', 'failed']);
  });

  const outage = () => {
    throw new TrainwatchError('unreachable', 'No API server.', 503);
  };

  test.each([
    ['has changed', () => planOf('complete', running().says('Succeeded')), 'changed', /plan changed/],
    ['is denied', (planned) => ({ ...planned, plan: { ...planned.plan, denied: 'You lack it.' } }), 'denied', /You lack it/],
    ['cannot be made', outage, undefined, /No API server/],
  ])('the log record is closed when the next plan %s', async (_, next, is, message) => {
    const result = await run('complete', running().end('master'), { reply: () => conflict, plans: [same, next] });
    expect(result.is).toBe(is);
    expect(events(result)).toEqual(['action-started', 'failed']);
    expect(result.logged[1].message).toMatch(message);
    expect(result.logged[1].message).toContain('Nothing was written.');
  });
});

test('a plan that has changed writes and logs nothing', async () => {
  const result = await run('cleanUp', finished(), { plans: [() => planOf('cleanUp', finished().drop('Pod', 'ps-0'))] });
  expect(result).toMatchObject({ is: 'changed', written: [], logged: [] });
});

describe('a deleted job that a finalizer holds', () => {
  const held = (one, finalizer) =>
    one.patch(one.job.kind, '', { metadata: { deletionTimestamp: one.ago(1), finalizers: [finalizer] } });
  const wrapper = () => wrapped('pytorchjob-healthy-running');

  test('is done if its operator only waits for the pods to terminate', async () => {
    const waiting = () => held(wrapper(), 'workload.codeflare.dev/finalizer');
    expect((await run('delete', wrapper(), { readBack: () => waiting().terminating('', -30) })).outcome).toBe('done');
    expect((await run('delete', wrapper(), { readBack: waiting })).outcome).toBe('unconfirmed');
  });

  test('gets no copy', async () => {
    const result = await run('runAgain', running(), { readBack: () => held(running(), 'example.com/hold') });
    expect(result).toMatchObject({ outcome: 'failed', message: expect.stringContaining('example.com/hold') });
    // The dry run and the deletion.
    expect(result.written).toHaveLength(2);
    expect(outcomes(result)).toEqual(['done', 'done', 'failed']);
  });
});
