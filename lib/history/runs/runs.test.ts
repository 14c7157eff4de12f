// Each test knows what the job did at every second, and compares the account with that.
import fc from 'fast-check';
import { Registry } from 'prom-client';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { heldIn } from '@/lib/api/runs';
import { named } from '@/lib/fleet/samples/sampler.fixture';
import { at, Run, START, TIMED_OUT } from '@/lib/judge/diagnosis/run.fixture';
import { RunCounters } from '@/lib/server/run-counters';
import { expectUses, GPUS, LAST_MINUTE, restart, training, trains } from './runs.fixture';

const MINUTE = 60;
const time = (seconds) => at(seconds).replace('.000', '');

beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

const timeouts = (moment) => (name, now) => (now === moment && !name.endsWith('worker-1') ? `${TIMED_OUT}\n` : '');

describe('a hang and a restart', () => {
  const scripts = [trains(100, 1100), trains(3140, 9000, 801)];
  const ending = { finding: 'training-stalled', cause: 'rank-stalled', pod: 'train-worker-1', node: 'gpu-2' };

  test('cost the stall, the new start and the steps since the last save', async () => {
    const job = training(scripts, { others: timeouts(1700) });
    await restart(job, 3000);
    await job.until(4000);
    const view = await job.view();
    expect(view.attempts).toMatchObject([
      { startedAt: time(0), endedAt: time(3000), firstStep: 1, lastStep: 1001, ...ending },
      { startedAt: time(3040), endedAt: undefined, firstStep: 801, startedBy: 'person', cause: undefined },
    ]);
    expect(view.stepsRedone).toBe(201);
    expectUses(view, { starting: 200, stalled: 1930, redone: 200, training: [1595, 1660], unknown: LAST_MINUTE });
    expect(Math.abs(heldIn(view.gpuSeconds) - GPUS * 3990)).toBeLessThanOrEqual(2 * GPUS);
    expect(view.chart.periods.map(({ use }) => use).join()).toMatch(/^starting,training,stalled,starting,redone,training/);
    expect(job.incidents()).toEqual([{ ...ending, at: START + 1100_000, recoveredAt: START + 3140_000, fromLogs: true }]);
  });

  test('show a person without logs no step and no cause from them, and one without pods nothing', async () => {
    const job = training(scripts, { others: timeouts(1700) });
    await restart(job, 3000);
    await job.until(4000);
    const view = await job.view(['pods/log']);
    expect(JSON.stringify(view)).not.toMatch(/rank-stalled|worker-1|gpu-2|Step|message/);
    expectUses(view, { stalled: 1930, unknown: 2060 });
    expect(await job.view(['pods', 'pods/log'])).toEqual({});
  });

  test.each([
    ['while it trains', 500, 800, { starting: 200, stalled: 1930, redone: 200, unknown: [300, 370], training: [1290, 1360] }],
    ['when it hangs', 1000, 2000, { starting: 200, stalled: 1930, redone: 200, unknown: [100, 170], training: [1490, 1560] }],
    ['while it hangs', 2000, 2500, { starting: 200, stalled: 1930, redone: 200, unknown: LAST_MINUTE, training: [1590, 1660] }],
    [
      'when it is restarted',
      2900,
      3200,
      { starting: 100, stalled: 1800, redone: 140, unknown: [160, 230], training: [1590, 1660] },
    ],
  ])('keep their attempts if the server is down %s, and that time is not training', async (_, from, to, expected) => {
    const job = training(scripts, { others: timeouts(1700) });
    let records;
    const steps = [
      [from, async () => (records = await job.stop())],
      [to, () => job.start(records)],
      [3000, () => restart(job, 3000)],
    ];
    for (const [moment, step] of steps.sort((a, b) => a[0] - b[0])) await job.until(moment).then(step);
    await job.until(4000);
    const view = await job.view();
    expect(view.attempts).toMatchObject([{ firstStep: 1, lastStep: 1001, ...ending }, { firstStep: 801 }]);
    expectUses(view, expected, 5);
  });

  test('are counted for Prometheus once, as what they turned out to be', async () => {
    const job = training(scripts, { others: timeouts(1700) });
    const registry = new Registry();
    const counters = new RunCounters(job.tracker, registry);
    const valuesOf = async (name, label) =>
      Object.fromEntries((await registry.getSingleMetric(name).get()).values.map(({ labels, value }) => [labels[label], value]));
    for (let now = 30; now < 3000; now += 30) await job.until(now).then(() => counters.update());
    await restart(job, 3000);
    for (let now = 3060; now <= 4000; now += 20) await job.until(now).then(() => counters.update());
    const gpuSeconds = await valuesOf('trainwatch_gpu_seconds_total', 'use');
    expectUses({ gpuSeconds }, { starting: 200, stalled: 1930, redone: 200, training: [1595, 1660] });
    const failures = Object.entries(await valuesOf('trainwatch_failures_total', 'cause')).filter(([, count]) => count > 0);
    expect(failures).toEqual([[expect.stringMatching(/stalled/), 1]]);
  });
});

test('failures are counted by their own causes, in whatever order they come', async () => {
  const job = training([trains(10, 600), trains(2000, 2500, 592), trains(2600, 9000, 1000)]);
  const registry = new Registry();
  const counters = new RunCounters(job.tracker, registry);
  await job.until(2500).then(() => counters.update());
  job.restartInPlace([2], 137, 'OOMKilled');
  await job.until(2700).then(() => counters.update());
  const counted = (await registry.getSingleMetricAsString('trainwatch_failures_total')).match(/(?<=cause=).* [1-9]/g);
  expect((await job.view()).attempts).toMatchObject([{ lastStep: 1092 }, { firstStep: 1000 }]);
  expect(counted).toEqual(['"out-of-memory"} 1', '"training-stalled"} 1']);
});

test('a stall that ends by itself is an incident within its attempt', async () => {
  const job = training([trains(10, 600), trains(2000, 9000, 592)]);
  await job.until(2500);
  const view = await job.view();
  expect(view.attempts).toMatchObject([{ endedAt: undefined, cause: undefined }]);
  expectUses(view, { starting: 10, stalled: 1400, training: [1025, 1090], unknown: LAST_MINUTE });
  expect(job.incidents()).toMatchObject([{ recoveredAt: START + 2000_000 }]);
});

test.each([
  ['that the log does not explain is not known', () => '', { training: [835, 900], unknown: [400, 465] }],
  [
    'for a save that it announces is training',
    (now) => (now === 601 ? 'Saving checkpoint\n' : ''),
    { training: [1235, 1300], unknown: LAST_MINUTE },
  ],
])('a short pause %s', async (_, says, expected) => {
  const job = training([trains(10, 600), says, trains(1000, 9000, 592)]);
  await job.until(1310);
  expectUses(await job.view(), { starting: 10, ...expected });
});

test('steps that come a quarter of an hour apart are training, and the time before the first is not all starting', async () => {
  const job = training([trains(1000, 90000, 1, 900)], { annotations: { 'trainwatch/stall-after': '1h' } });
  await job.until(1000 + 4 * 900 + 100);
  expectUses(await job.view(), { starting: 100, training: 3600, unknown: 1000 });
});

test('a log with no steps shows nothing as training, or as starting', async () => {
  const job = training([(now) => (now % 20 === 0 ? `chunk ${now} is through\n` : '')]);
  await job.until(40 * MINUTE);
  expectUses(await job.view(), { unknown: 40 * MINUTE });
});

test('steps with a NaN loss are lost once, and are not done twice', async () => {
  const job = training([trains(10, 1500, 1, 1, (now) => (now > 1009 ? 'nan' : 2)), trains(1600, 9000, 901)]);
  await restart(job, 1500);
  await job.until(2500);
  const view = await job.view();
  expect(view.attempts[0]).toMatchObject({ finding: 'loss-not-finite', cause: undefined });
  expectUses(view, { starting: 70, stalled: 520, redone: 100, training: [1735, 1800], unknown: LAST_MINUTE });
});

describe('an attempt', () => {
  test('ends when the kubelet restarts a container, and the rest of the gang follows into the same one', async () => {
    const job = training([trains(10, 600), trains(700, 9000, 501)]);
    await job.until(601);
    job.restartInPlace([2], 137, 'OOMKilled');
    await job.until(640);
    job.restartInPlace([0, 1], 1);
    await job.until(650);
    job.restartInPlace([3], 1);
    await job.until(1000);
    expect((await job.view()).attempts).toMatchObject([
      { endedAt: time(601), cause: 'out-of-memory', pod: 'train-worker-1', node: 'gpu-2' },
      { startedAt: time(601), startedBy: 'kubelet', firstStep: 501, cause: undefined },
    ]);
  });

  test('ends when the operator replaces a failed pod', async () => {
    const job = training([trains(10, 600), trains(700, 9000, 501)]);
    await job.until(601);
    job.exit([1], 139);
    await job.until(605);
    job.remove([1]);
    await job.until(610);
    job.create([1]);
    await job.until(1000);
    expect((await job.view()).attempts).toMatchObject([
      { endedAt: time(601), lastStep: 591, cause: 'crashed', pod: 'train-worker-0' },
      { startedAt: time(610), startedBy: 'operator', firstStep: 501 },
    ]);
  });

  test('that a person stops has no cause, though its pods then fail and an earlier one did', async () => {
    const job = training([trains(10, 100), trains(120, 300, 80), trains(400, 9000, 200)]);
    await job.until(101);
    job.restartInPlace([1], 137, 'OOMKilled');
    await job.until(300);
    job.says('Suspended');
    job.terminate([0]);
    await job.until(305);
    job.exit([2, 3], 1);
    await restart(job, 306);
    await job.until(600);
    expect((await job.view()).attempts.map(({ cause }) => cause)).toEqual(['out-of-memory', undefined, undefined]);
  });

  test('that the operator begins for a person is known by the Event of the action', async () => {
    const job = training([trains(10, 300), trains(400, 9000, 200)]);
    await job.until(300);
    job.remove();
    job.create();
    await job.until(305);
    expect((await job.view()).attempts).toMatchObject([{ cause: undefined }, { startedBy: 'operator' }]);
    const involvedObject = { apiVersion: job.job.apiVersion, kind: 'PyTorchJob', namespace: 'ml', name: 'train', uid: 'job' };
    const metadata = { namespace: 'ml', name: 'told', uid: 'told' };
    job.site.put({
      apiVersion: 'v1',
      kind: 'Event',
      metadata,
      involvedObject,
      type: 'Normal',
      reason: 'TrainwatchRestart',
      lastTimestamp: at(305),
    });
    await job.until(310);
    expect((await job.view()).attempts).toMatchObject([{ cause: undefined }, { startedBy: 'person' }]);
  });

  test('goes on when a job trains on without a pod, and gets one later', async () => {
    const job = training([trains(10, 9000)]);
    await job.until(300);
    job.terminate([3]);
    await job.until(330);
    job.remove([3]);
    await job.until(900);
    job.create([3]);
    await job.until(1000);
    const { attempts, gpuSeconds } = await job.view();
    expect(attempts).toHaveLength(1);
    expect(Math.abs(heldIn(gpuSeconds) - (GPUS * 1000 - 570))).toBeLessThanOrEqual(2 * GPUS);
  });

  test('of a crash loop is one of a bounded list, and they are one incident', async () => {
    const job = training([]);
    for (let crash = 1; crash <= 130; crash++) await job.until(crash * 20).then(() => job.restartInPlace([1], 137, 'OOMKilled'));
    await job.until(2610);
    const { attempts } = await job.view();
    expect([attempts.length, attempts.reduce((sum, { count = 1 }) => sum + count, 0)]).toEqual([100, 131]);
    expect(job.incidents()).toMatchObject([{ cause: 'out-of-memory' }]);
  });
});

test('workers that outlive their job hold their GPUs after the end, also as orphans', async () => {
  const job = training([trains(10, 590)]);
  await job.until(600);
  job.exit([0], 0, 'Completed');
  job.says('Succeeded');
  await job.until(1600);
  expect((await job.view()).attempts).toMatchObject([{ endedAt: time(600), cause: undefined }]);
  job.change([1, 2, 3], ({ metadata }) => (metadata.labels['training.kubeflow.org/operator-name'] = 'pytorchjob-controller'));
  job.site.remove(job.job);
  await job.until(2600);
  const { gpuSeconds } = await job.view();
  expect(Math.abs(gpuSeconds.afterEnd - 3 * 2000)).toBeLessThanOrEqual(2 * GPUS);
  expect(job.tracker.runs.values().next().value.uid).toBe('job');
});

test.each([
  ['failed repeats its steps, and ends its incident', 1, 'Failed', 100, [{ of: 'job', recoveredAt: START + 1100_000 }]],
  ['succeeded is a run of its own', 0, 'Succeeded', undefined, []],
])('the copy of a job that %s', async (_, exitCode, state, stepsRedone, incidents) => {
  const copyTrains = trains(1100, 9000, 201);
  const job = training([(now) => (now < 1000 ? trains(1, 300)(now) : copyTrains(now))]);
  await job.until(400);
  job.exit([0, 1, 2, 3], exitCode);
  job.says(state);
  await job.until(1000);
  const copy = JSON.stringify(named(new Run({ annotations: { 'trainwatch/copy-of': 'ORIGINAL' } }), 'next'));
  job.site.newLog('next-train-master-0');
  JSON.parse(copy.replace('ORIGINAL', 'train').replaceAll(at(0), at(1000))).forEach(job.site.put);
  await job.until(1500);
  const id = 'ml/pytorchjobs.kubeflow.org/';
  expect(await job.view([], 'next-train')).toMatchObject({ copyOf: { id: `${id}train`, uid: 'job' }, stepsRedone });
  expect((await job.view()).copies).toEqual([{ id: `${id}next-train`, uid: 'next-job' }]);
  expect(job.incidents('next-train')).toMatchObject(incidents);
});

test('whatever happens, the parts add up to the time held, and no more is training than was watched and trained', async () => {
  const happenings = fc.array(
    fc.tuple(fc.constantFrom('hang', 'crash', 'restart', 'outage', 'stale'), fc.integer({ min: 45, max: 900 })),
    { maxLength: 5 },
  );
  const property = fc.asyncProperty(happenings, async (list) => {
    vi.clearAllTimers();
    vi.setSystemTime(START);
    const stretches = [{ from: 20, until: Infinity, step: 1 }];
    const job = training([(now) => stretches.map(({ from, until, step }) => trains(from, until, step)(now)).join('')]);
    let [now, unheld, unwatched, attempts] = [200, 0, 0, 1];
    for (const [what, seconds] of list) {
      await job.until(now);
      const last = stretches.at(-1);
      const goOn = (stepsBack) => {
        last.until = now - 1;
        stretches.push({ from: now + seconds, until: Infinity, step: Math.max(1, last.step + now - last.from - stepsBack) });
      };
      if (what === 'outage' || what === 'stale') {
        const records = what === 'outage' && (await job.stop());
        job.site.world.sync = { state: 'stale', notes: [] };
        await job.until(now + seconds);
        job.site.world.sync = { state: 'live', notes: [] };
        if (records) job.start(records);
        unwatched += seconds;
      } else goOn(what === 'hang' ? 0 : 50);
      if (what === 'crash') job.restartInPlace([0, 1, 2, 3], 1);
      if (what === 'restart') await restart(job, now).then(() => (unheld += 10));
      attempts += Number(what === 'crash' || what === 'restart');
      now += seconds + 200;
    }
    await job.until(now);
    const view = await job.view();
    const shortPauses = list.reduce((sum, [what, seconds]) => sum + (what === 'hang' && seconds <= 120 ? seconds : 0), 0);
    const trained = stretches.reduce((sum, { from, until }) => sum + Math.min(until + 1, now) - from, shortPauses);
    expect(view.attempts).toHaveLength(attempts);
    expect(Math.abs(heldIn(view.gpuSeconds) / GPUS - (now - unheld))).toBeLessThanOrEqual(2);
    const worked = (view.gpuSeconds.training + view.gpuSeconds.redone) / GPUS;
    expect(worked).toBeLessThanOrEqual(trained - unwatched + 2 * list.length);
    expect(worked).toBeGreaterThanOrEqual(trained - unwatched - 65 * attempts - 5 * list.length);
    await job.stop();
  });
  await fc.assert(property, { seed: 21, numRuns: 15 });
});
