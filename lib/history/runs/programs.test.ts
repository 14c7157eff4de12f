// The account of a run whose log, or whose watch, shows less than a line for each step.
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { heldIn } from '@/lib/api/runs';
import { sampled } from '@/lib/fleet/samples/sampler.fixture';
import { at, Run, START } from '@/lib/judge/diagnosis/run.fixture';
import { isFault } from './faults';
import { expectUses, GPUS, LAST_MINUTE, restart, training, trains } from './runs.fixture';

beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

const line = (step, total = 90_000) => `step ${step}/${total} loss=2\n`;

describe('a healthy job has no loss but its start', () => {
  test.each([
    ['if two ranks print its steps, one of them late', (now) => (now > 12 ? line(now - 9) + line(now - 11) : '')],
    [
      'if its steps count within epochs that have no number',
      (now) => (now >= 10 && now % 10 === 0 ? line(50 * (1 + ((now / 10 - 1) % 7)), 391) : ''),
    ],
  ])('%s', async (_, print) => {
    const job = training([print]);
    await job.until(2000);
    expectUses(await job.view(), { starting: [10, 14], training: [1920, 1990], unknown: [0, 70] });
    expect(job.incidents()).toEqual([]);
  });

  test('if its lines come in a burst every five minutes', async () => {
    const burst = (now) => Array.from({ length: 30 }, (_, place) => line(now - 300 + 10 * place + 1)).join('');
    const job = training([(now) => (now >= 320 && now % 300 === 20 ? burst(now) : '')]);
    await job.until(2200);
    expectUses(await job.view(), { starting: 20, training: 1800, unknown: 380 });
  });

  test('and not even that, if its only step comes at the end', async () => {
    const job = training([(now) => (now === 3000 ? line(4000, 4000) : '')]);
    await job.until(3100);
    expectUses(await job.view(), { unknown: 3100 });
  });
});

test("a Trainer's bar that the runtime holds back still shows the steps done twice", async () => {
  const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
  const trainer = (from, until, resumed) => (now) => {
    const draw = `\r 10%|█         | ${resumed + now - from}/90000 [${clock(now - from)}<10:00:00,  1.00s/it]`;
    return now > from && now <= until ? draw : '';
  };
  const losses = (now) => (now % 10 === 0 && ((now > 100 && now <= 1600) || now > 3100) ? "{'loss': '2.1'}\n" : '');
  const job = training([trainer(100, 1600, 0), trainer(3100, 9000, 500)], { onOtherStream: losses });
  await restart(job, 3000);
  await job.until(5000);
  const { attempts, gpuSeconds } = await job.view();
  expect(attempts.map(({ firstStep }) => Math.round(firstStep / 10) * 10)).toEqual([0, 500]);
  // The last piece of the old pod's bar went with it, and a piece holds some 270 draws.
  expect(gpuSeconds.redone / GPUS).toBeGreaterThan(1000 - 300);
  expect(gpuSeconds.redone / GPUS).toBeLessThanOrEqual(1000);
});

test('a program that goes back to a checkpoint by itself has had an incident', async () => {
  const job = training([trains(10, 1009), trains(1100, 9000, 501)]);
  await job.until(2000);
  expectUses(await job.view(), { starting: 10, stalled: 91, redone: 499, training: [1335, 1400], unknown: LAST_MINUTE });
  expect(job.incidents()).toMatchObject([{ at: START + 1009_000, cause: 'unknown', recoveredAt: START + 1100_000 }]);
});

test('a hang that ends in a crash before it is a stall is dated by its last step', async () => {
  const job = training([trains(10, 600), trains(1000, 9000, 501)]);
  await job.until(905);
  job.restartInPlace([0, 1, 2, 3], 1);
  await job.until(1200);
  expect(job.incidents()).toMatchObject([{ at: START + 600_000, recoveredAt: START + 1000_000 }]);
});

test('the log of a pod that replaces a failed one is read at once', async () => {
  const run = new Run({ size: 1 });
  const [old] = run.pods;
  const retry = structuredClone(old);
  Object.assign(retry.metadata, { name: 'train-master-0-retry', uid: 'retry', creationTimestamp: at(20) });
  retry.status.containerStatuses[0].state.running.startedAt = at(20);
  run.ends(0, 10, 1).job.status.conditions = [{ type: 'Running', status: 'True', lastTransitionTime: at(0) }];
  run.job.spec.pytorchReplicaSpecs.Master.restartPolicy = 'OnFailure';
  const site = sampled([run.job, old, retry], (name, now) => (name.endsWith('retry') && now > 30 ? line(now) : ''));
  await site.until(150);
  expect(site.row().progress).toMatchObject({ pod: 'train-master-0-retry' });
});

describe('what goes while the data is stale counts until it was last seen', () => {
  test('and the pods that replace it begin another attempt', async () => {
    const job = training([trains(10, 600), trains(2100, 9000, 501)]);
    await job.until(2000);
    const { put, remove, world } = job.site;
    const missed = [];
    world.sync = { state: 'stale', notes: [] };
    Object.assign(job.site, { put: (one) => missed.push(() => put(one)), remove: (one) => missed.push(() => remove(one)) });
    await job.until(2050);
    job.remove();
    job.create();
    await job.until(3000);
    world.sync = { state: 'live', notes: [] };
    for (const change of missed) change();
    await job.until(3200);
    const { attempts, gpuSeconds } = await job.view();
    expect(attempts).toMatchObject([{ lastStep: 591, finding: 'training-stalled' }, { firstStep: 501 }]);
    expect([gpuSeconds.stalled / GPUS, heldIn(gpuSeconds) / GPUS].map((seconds) => Math.round(seconds / 10) * 10)).toEqual([
      1400, 3150,
    ]);
  });

  test('and a restart that nobody saw is no fault', async () => {
    const job = training([trains(10, 900), trains(1000, 9000, 892)]);
    await job.until(500);
    const records = await job.stop();
    await restart(job, 900);
    await job.until(1200);
    job.start(records);
    await job.until(1300);
    expect((await job.view()).attempts).toMatchObject([{ cause: undefined }, { startedBy: undefined }]);
    expect(job.incidents().filter(isFault)).toEqual([]);
  });
});
