// The sampler over hours of made-up time.
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { at, PEER_CLOSED, raised, Run, START, TIMED_OUT } from '@/lib/judge/diagnosis/run.fixture';
import { groupOf } from '@/lib/judge/triage/groups';
import { named, objectsOf, sampled, stepping } from './sampler.fixture';

const MINUTE = 60;

beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

test('reads one log a minute, raises a stall after reading them all, and clears it when the job goes on', async () => {
  const steps = stepping('master-0', (second) => second <= 300 || second > 40 * MINUTE);
  const timeouts = (name, second) => (second === 300 + 15 * MINUTE && !name.endsWith('worker-1') ? `${TIMED_OUT}\n` : '');
  const site = sampled(objectsOf(new Run()), (name, second) => steps(name, second) + timeouts(name, second));
  expect(await site.until(300 + 9.5 * MINUTE)).toEqual([]);
  expect(site.requests.filter(({ at }) => at > 70).map(({ pod }) => pod)).toEqual(Array(13).fill('train-master-0'));

  expect(await site.until(300 + 12 * MINUTE)).toEqual(['training-stalled']);
  expect(site.row()).toMatchObject({ progress: { step: 300 }, diagnosis: { cause: 'unknown' }, gpusWasted: 4 });
  await site.until(300 + 24 * MINUTE);
  expect(site.row().diagnosis).toMatchObject({ cause: 'rank-stalled', pod: 'train-worker-1' });

  await site.until(42 * MINUTE);
  expect(site.row()).toMatchObject({ findings: [], diagnosis: undefined });
});

test('takes reads that fail for no silence', async () => {
  const site = sampled(
    objectsOf(new Run()),
    stepping('master-0', () => true),
  );
  await site.until(200);
  const { checkedAt } = site.row().progress;
  site.fault = 'fail';
  expect(await site.until(30 * MINUTE)).toEqual([]);
  expect(site.row().progress.checkedAt).toBe(checkedAt);
  site.fault = undefined;
  expect(await site.until(32 * MINUTE)).toEqual([]);
  expect(site.row().progress.step).toBeGreaterThan(30 * MINUTE);
});

test('takes reads that failed for no pause, if the next finds an evaluation', async () => {
  const steps = stepping('master-0', (second) => second <= 200 || (second > 40 * MINUTE && second <= 45 * MINUTE));
  const counts = (name, second) =>
    name.endsWith('master-0') && second > 200 && second <= 40 * MINUTE ? `Inference done ${second}/9000\n`.repeat(10) : '';
  const site = sampled(objectsOf(new Run()), (name, second) => steps(name, second) + counts(name, second));
  await site.until(190);
  site.fault = 'fail';
  await site.until(36 * MINUTE);
  site.fault = undefined;
  expect(await site.until(45 * MINUTE + 9 * MINUTE)).toEqual([]);
  expect(await site.until(45 * MINUTE + 12 * MINUTE)).toEqual(['training-stalled']);
});

const diverging = (name, second) =>
  name.endsWith('master-0') ? `step ${second} loss=${second > 100 && second < 40 * MINUTE ? 'nan' : 2}\n` : '';

test.each([
  ['training-stalled', stepping('master-0', (second) => second <= 100 || second > 40 * MINUTE)],
  ['loss-not-finite', diverging],
])('keeps %s, with its age, while the log cannot be read, and ends it when the log shows the end', async (code, print) => {
  const site = sampled(objectsOf(new Run()), print);
  expect(await site.until(14 * MINUTE)).toEqual([code]);
  const [{ since, lastSeenAt }] = site.row().findings;
  expect(lastSeenAt).toBeUndefined();
  site.fault = 'fail';
  await site.until(45 * MINUTE);
  expect(site.row()).toMatchObject({ gpusWasted: 4, findings: [{ code, since, lastSeenAt: site.row().progress.checkedAt }] });
  site.fault = undefined;
  await site.until(47 * MINUTE);
  expect(site.row().findings).toEqual([]);
});

test.each([
  ['its container restarts', ({ pods }) => (pods[0].status.containerStatuses[0].restartCount = 1)],
  ['its owner allows the pause', ({ job }) => (job.metadata.annotations = { 'trainwatch/stall-after': 'never' })],
])('ends a stall whose log cannot be read when %s', async (_, change) => {
  const run = new Run();
  const site = sampled(
    objectsOf(run),
    stepping('master-0', (second) => second <= 100),
  );
  await site.until(14 * MINUTE);
  site.fault = 'fail';
  await site.until(16 * MINUTE);
  objectsOf(run.with(change)).forEach(site.put);
  await site.until(16 * MINUTE + 2);
  expect(site.row().findings.map(({ code }) => code)).not.toContain('training-stalled');
});

test('keeps gpus-idle while Prometheus gives nothing, and ends it at a busy sample', async () => {
  const run = new Run();
  const site = sampled(objectsOf(run), (_, second) => (second === 0 ? 'starting\n' : ''));
  let use = 0;
  site.board.addSignalSource(() => {
    const value = new Map(run.pods.map(({ metadata }) => [metadata.name, { now: [use], peak: use, sampledAt: Date.now() }]));
    return use === undefined ? {} : { gpuUse: { value, checkedAt: Date.now(), freshUntil: Date.now() + 60_000 } };
  });
  expect(await site.until(33 * MINUTE)).toEqual(['gpus-idle']);
  use = undefined;
  await site.until(40 * MINUTE);
  expect(site.row().findings).toMatchObject([{ code: 'gpus-idle', lastSeenAt: expect.any(String) }]);
  use = 0.9;
  await site.until(42 * MINUTE);
  expect(site.row().findings).toEqual([]);
});

test('a hung job is being freed from its deletion until its pods have gone', async () => {
  const run = new Run();
  for (const pod of run.pods) pod.metadata.labels['training.kubeflow.org/operator-name'] = 'pytorchjob-controller';
  const site = sampled(
    objectsOf(run),
    stepping('master-0', (second) => second <= 100),
  );
  await site.until(14 * MINUTE);
  site.remove(run.job);
  for (const pod of run.pods) site.put({ ...pod, metadata: { ...pod.metadata, deletionTimestamp: at(15 * MINUTE) } });
  await site.until(14 * MINUTE + 1);
  expect(site.row()).toMatchObject({ state: 'Deleted', findings: [], gpusWasted: 4, beingFreed: { pods: 4, gpus: 4 } });
  expect(groupOf(site.row())).toBe('notice');
  run.pods.forEach(site.remove);
  await site.until(14 * MINUTE + 2);
  expect(site.board.rows.size).toBe(0);
});

test('finds the progress on the last rank, and stays with it', async () => {
  const site = sampled(
    objectsOf(new Run()),
    stepping('worker-2', () => true),
  );
  await site.until(5 * MINUTE);
  expect(site.row().progress.pod).toBe('train-worker-2');
  expect(new Set(site.requests.slice(2).map(({ pod }) => pod))).toEqual(new Set(['train-worker-2']));
});

test('takes the older pieces of a bar that it no longer asks for as no pause', async () => {
  const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
  const bar = (name, second) =>
    name.endsWith('master-0') && second < 60 * MINUTE
      ? `\r 10%|█         | ${second}/9000 [${clock(second)}<01:00:00,  1.00s/it]`
      : '';
  const site = sampled(objectsOf(new Run()), bar);
  expect(await site.until(60 * MINUTE)).toEqual([]);
  expect(await site.until(76 * MINUTE)).toEqual(['training-stalled']);
});

test('follows a bar that comes in pieces twenty minutes apart, and finds its end', async () => {
  const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
  const bar = (name, second) =>
    name.endsWith('master-0') && second % 4 === 0 && second < 100 * MINUTE
      ? `\r 10%|█         | ${second / 4}/9000 [${clock(second)}<${clock(36_000 - second)},  4.00s/it]`
      : '';
  const site = sampled(objectsOf(new Run()), bar, { requestsPerSecond: 1 });
  expect(await site.until(100 * MINUTE)).toEqual([]);
  expect(site.row().progress.step).toBeGreaterThan(1200);
  // Until three pieces are overdue, it may only have become a little slower.
  expect(await site.until(140 * MINUTE)).toEqual([]);
  expect(site.row().progress).toMatchObject({ isLowerBound: true, cannotTell: expect.stringContaining('TQDM_POSITION') });
  expect(await site.until(162 * MINUTE)).toEqual(['training-stalled']);
});

test('takes no stall from progress that a flood of other lines hides', async () => {
  const flood = (name, second) => (name.endsWith('master-0') ? 'NCCL INFO noise\n'.repeat(second > 100 ? 40 : 0) : '');
  const steps = stepping('master-0', (second) => second <= 100 || second % 60 === 10);
  const site = sampled(objectsOf(new Run()), (name, second) => steps(name, second) + flood(name, second));
  expect(await site.until(15 * MINUTE)).toEqual([]);
});

describe('where logs are rotated', () => {
  const maxFileBytes = 20_000;
  const noise = (bytes) => `${'n'.repeat(bytes)}\n`;
  const master = (print) => (name, second) => (name.endsWith('master-0') ? print(second) : '');
  const step = (second) => `step ${second}/90000 loss=2\n`;

  test('a hang that leaves the log empty is a stall', async () => {
    const print = (second) => (second < 200 ? step(second) : second === 200 ? noise(maxFileBytes) : '');
    const site = sampled(objectsOf(new Run()), master(print), { maxFileBytes });
    expect(await site.until(200 + 10 * MINUTE)).toEqual([]);
    expect(site.row().logsUnread).toBeUndefined();
    expect(await site.until(200 + 13 * MINUTE)).toEqual(['training-stalled']);
    expect(site.row().findings[0].message).toMatch(/stopped advancing after step 18\d/);
  });

  // It is read in the first seconds of each minute, and its file is rotated every 20 s.
  const noisy = (second) => (second < 100 || second % 60 === 25 ? step(second) : '') + (second < 100 ? '' : noise(1500));

  test('a job whose steps are lost in each gap has no stall', async () => {
    const site = sampled(objectsOf(new Run()), master(noisy), { maxFileBytes });
    expect(await site.until(40 * MINUTE)).toEqual([]);
    expect(site.row().progress.step).toBeLessThan(100);
    expect(site.row().progress.isLowerBound).toBe(true);
  });

  test('gaps are no pause, so they do not put off a later stall', async () => {
    const print = (second) => (second < 60 * MINUTE ? noisy(second) : second < 63 * MINUTE ? step(second) : '');
    const site = sampled(objectsOf(new Run()), master(print), { maxFileBytes });
    expect(await site.until(72 * MINUTE)).toEqual([]);
    expect(site.row().progress.isLowerBound).toBeUndefined();
    expect(await site.until(75 * MINUTE)).toEqual(['training-stalled']);
  });

  test('a rotation before the reading of all logs leaves that no proof of silence', async () => {
    const site = sampled(
      objectsOf(new Run()),
      master((second) => (second < 100 ? step(second) : '')),
    );
    await site.until(200);
    let rotatedAt;
    site.beforeReply = ({ sinceTime }, file) => {
      if (sinceTime || file.entries.length === 0) return;
      file.entries = [];
      rotatedAt = Date.now();
    };
    expect(await site.until(20 * MINUTE)).toEqual([]);
    expect(rotatedAt).toBeDefined();
    expect(await site.until(25 * MINUTE)).toEqual(['training-stalled']);
  });
});

test('keeps to its budget, and reads a new failure and an open job before the rest', async () => {
  const fleet = Array.from({ length: 200 }, (_, index) => named(new Run({ size: 2 }), `j${index}`)).flat();
  const large = new Run({ size: 257 });
  const errorOf = (name) => `${raised(1, name === 'train-worker-200' ? 'KeyError: 1' : PEER_CLOSED)}\n`;
  const print = (name, second) =>
    name.startsWith('train') && second === 10 ? errorOf(name) : second < 10 ? `step ${second} loss=1\n` : '';
  const site = sampled([...fleet, ...objectsOf(large)], print, {
    open: [`${large.job.metadata.namespace}/pytorchjobs.kubeflow.org/j199-train`],
  });
  await site.until(12);
  expect(site.requests[0].pod).toBe('j199-train-master-0');

  large.pods.forEach((_, place) => large.ends(place, place === 201 ? 11 : 12));
  objectsOf(large).forEach(site.put);
  await site.until(12 + 16);
  expect(site.row().diagnosis).toMatchObject({ cause: 'program-error', pod: 'train-worker-200', followers: 256 });
  await site.until(5 * MINUTE);
  expect(site.requests.filter(({ pod, at }) => pod.startsWith('train') && at >= 12).length).toBeLessThanOrEqual(66);
  const perSecond = new Map();
  for (const { at } of site.requests) perSecond.set(at, (perSecond.get(at) ?? 0) + 1);
  expect(Math.max(...perSecond.values())).toBe(5);
});

const KEY_ERROR = `${raised(1, 'KeyError: 1')}\n`;

/** The replica at that place ends first, and the others a second later. */
const failing = (run, first, seconds) =>
  run.with(({ pods }) => pods.forEach((_, place) => run.ends(place, seconds - Number(place === first))));

const onLostNode = ({ status }) =>
  (status.conditions = [
    { type: 'Ready', status: 'False', lastTransitionTime: at(5) },
    { type: 'ContainersReady', status: 'True' },
  ]);

test('when 300 jobs fail at once, each gets its likeliest log before any its second, and progress is still read', async () => {
  const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index}`);
  const [failed, healthy] = [names('f', 300), names('h', 100)];
  const errorOf = (name) => (name.endsWith('worker-1') ? KEY_ERROR : `${raised(1, PEER_CLOSED)}\n`);
  const print = (name, second) =>
    name.startsWith('h') ? (second % 20 ? '' : `step ${second} loss=1\n`) : second === 0 ? errorOf(name) : '';
  const objects = [
    ...failed.flatMap((name) => named(failing(new Run(), 2, 1), name)),
    ...healthy.flatMap((name) => named(new Run({ size: 2 }), name)),
  ];
  const site = sampled(objects, print);
  const diagnoses = () => failed.map((name) => site.row(`${name}-train`).diagnosis);
  await site.until(1);
  for (const diagnosis of diagnoses()) expect(diagnosis).toMatchObject({ logsPending: true, message: '4 replicas failed.' });

  await site.until(90);
  const ofFailures = site.requests.filter(({ pod }) => pod.startsWith('f')).map(({ pod }) => pod);
  expect(ofFailures.slice(0, 300).sort()).toEqual(failed.map((name) => `${name}-train-worker-1`).sort());
  for (const diagnosis of diagnoses()) expect(diagnosis).toMatchObject({ cause: 'program-error', fromLogs: true });
  expect(diagnoses().at(-1)).toMatchObject({ logsPending: true, certainty: 'possible' });
  expect(healthy.filter((name) => !site.row(`${name}-train`).progress)).toEqual([]);
}, 60_000);

test('claims nothing of logs that it has not read, and settles once it has', async () => {
  const print = (name, second) => (second > 0 ? '' : name.endsWith('worker-0') ? KEY_ERROR : `${raised(1, PEER_CLOSED)}\n`);
  const site = sampled(objectsOf(failing(new Run(), 3, 1)), print, { requestsPerSecond: 0.2 });
  await site.until(3);
  expect(site.requests.map(({ pod }) => pod)).toEqual(['train-worker-2']);
  expect(site.row().diagnosis).toMatchObject({ cause: 'unknown', fromLogs: true, logsPending: true });
  expect(site.row().diagnosis.message).not.toMatch(/log/);
  await site.until(20);
  expect(site.row().diagnosis).toMatchObject({ pod: 'train-worker-0', certainty: 'likely', logsPending: undefined });
});

test('asks for no log on a lost node, and waits for none that hangs', async () => {
  const run = new Run().ends(2, 1).ends(3, 2);
  onLostNode(run.pods[0]);
  const lost = new Run().with(({ pods }) => pods.forEach(onLostNode));
  const site = sampled([...objectsOf(run), ...named(lost, 'lost')], (_, second) => (second === 0 ? KEY_ERROR : ''));
  site.hangs = (pod) => pod === 'train-worker-1';
  await site.until(3);
  expect(site.requests.map(({ pod }) => pod).sort()).toEqual(['train-worker-0', 'train-worker-1', 'train-worker-2']);
  expect(site.row().diagnosis).toMatchObject({ fromLogs: true, logsPending: true });
  await site.until(3 * MINUTE);
  expect(site.row().diagnosis.logsPending).toBeUndefined();
  expect(site.requests.filter(({ pod }) => /^lost|master/.test(pod))).toEqual([]);
});

test('reads the newest 500 old failures, and another when someone opens it', async () => {
  const open = [];
  const objects = Array.from({ length: 501 }, (_, index) =>
    named(new Run({ size: 1 }).ends(0, index - 90 * MINUTE), `j${index}`),
  );
  const site = sampled(objects.flat().reverse(), () => '', { open, requestsPerSecond: 200 });
  await site.until(5);
  expect(site.requests).toHaveLength(500);
  const { id, diagnosis } = site.row('j0-train');
  expect(diagnosis.logsPending).toBe(true);
  open.push(id);
  await site.until(8);
  expect(site.row('j0-train').diagnosis).toMatchObject({ fromLogs: true, logsPending: undefined });
});

test('for a command, it reads the largest jobs first, stops at its limit, and says which it did not reach', async () => {
  const jobOf = (name, gpus) => named(new Run({ size: 2, gpus }), name);
  const objects = [jobOf('small', 1), jobOf('large', 8), jobOf('silent', 4)].flat();
  const site = sampled(
    objects,
    stepping('master-0', (second) => second <= 100),
    { follows: false },
  );
  site.hangs = (pod) => pod.startsWith('silent');
  vi.setSystemTime((site.world.time = START + 3600_000));
  const reading = site.sampler.readOnce(site.board.subjects(), 3000);
  await vi.advanceTimersByTimeAsync(3000);
  const { logs, unreached } = await reading;
  expect([...new Set(site.requests.map(({ pod }) => pod.split('-')[0]))]).toEqual(['large', 'silent', 'small']);
  expect([...unreached].map(({ name }) => name)).toEqual(['silent-train']);
  expect([...logs.keys()].map((subject) => site.board.judge(subject).findings[0]?.code)).toEqual([
    'training-stalled',
    undefined,
    'training-stalled',
  ]);
});

test('when the budget is short, the largest job is read first and most often, and the smallest in its turn', async () => {
  const jobOf = (name, gpus) => named(new Run({ size: 1, gpus }), name);
  const others = Array.from({ length: 20 }, (_, index) => jobOf(`j${index}`, 8));
  const objects = [jobOf('small', 1), ...others, jobOf('large', 512)].flat();
  const steps = stepping('master-0', (second) => second % 10 === 0);
  const site = sampled(objects, steps, { requestsPerSecond: 0.05 });
  expect(await site.until(60 * MINUTE)).toEqual([]);
  const readsOf = (name) => site.requests.filter(({ pod }) => pod.startsWith(`${name}-`)).map(({ at }) => at);
  expect(readsOf('large')[0]).toBe(0);
  expect(readsOf('large').length).toBeGreaterThan(3 * readsOf('j0').length);
  expect(readsOf('small').length).toBeGreaterThan(1);
  expect(Date.parse(site.row('small-train').progress.checkedAt)).toBeLessThanOrEqual(START + readsOf('small').at(-1) * 1000);
});

test.each(['master-0', 'worker-0'])(
  'keeps the last good loss that a longer read found, if %s prints a second late',
  async (late) => {
    const line = (step) => (Number.isInteger(step) ? `step ${step}/90000 loss=${step < 300 ? 2 : 'nan'}\n` : '');
    const site = sampled([], (pod, second) => line((second - Number(pod.endsWith(late))) / 10), { requestsPerSecond: 1 });
    await site.until(9001);
    objectsOf(new Run({ size: 2 })).forEach(site.put);
    for (const minutes of [0.5, 3, 30]) {
      await site.until(9000 + minutes * MINUTE);
      expect(site.row().findings).toMatchObject([{ message: expect.stringContaining('last good at step 299') }]);
    }
  },
);
