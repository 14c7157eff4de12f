// Power and SM activity come from a real Prometheus, and logs through the real API server. The figures are an H100's.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MINUTE } from '../../lib/sandbox/objects';
import { trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { startCluster } from '../support/cluster';
import { startPrometheus } from '../support/prometheus';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';

const namespace = 'ml';
const [UTIL, POWER, SMS] = ['DCGM_FI_DEV_GPU_UTIL', 'DCGM_FI_DEV_POWER_USAGE', 'DCGM_FI_PROF_SM_ACTIVE'];
const NO_VALUE = 140737488355328;
/** Far less than the ten minutes that a log alone needs. */
const PAUSED_MINUTES = 3;

const always = (value) => () => value;
const falls = (from, to) => (ago) => (ago >= PAUSED_MINUTES ? from : to);
const FULL_USE = [UTIL, always(100)];
const IDLE_POWER = [POWER, falls(693, 121)];

/** The old exporter pod's series gets no stale mark. */
const acrossExporters = (metric, valueAt) => [
  [metric, (ago) => (ago >= 2 ? valueAt(ago) : undefined), 'exporter="old"'],
  [metric, (ago) => (ago < 2 ? valueAt(ago) : undefined), 'exporter="new"'],
];

const SERIES = {
  waits: [FULL_USE, IDLE_POWER],
  'one-idle': [[UTIL, (ago, rank) => (rank === 1 ? falls(100, 0)(ago) : 100)], IDLE_POWER],
  'new-exporter': [...acrossExporters(...FULL_USE), ...acrossExporters(...IDLE_POWER)],
  mig: [
    [UTIL, always(100), 'GPU_I_ID="1"'],
    [POWER, always(693), 'GPU_I_ID="1"'],
    [SMS, falls(0.95, 0.02), 'GPU_I_ID="1"'],
  ],
  evaluates: [FULL_USE, [POWER, falls(693, 450)]],
  'one-evaluates': [FULL_USE, [POWER, (ago, rank) => falls(693, rank === 0 ? 450 : 121)(ago)]],
  'no-power': [FULL_USE],
  'some-power': [FULL_USE, [POWER, (ago, rank) => (rank === 2 ? undefined : falls(693, 121)(ago))]],
  'no-values': [FULL_USE, [POWER, falls(NO_VALUE, 200)]],
  'time-slice': [FULL_USE, [...IDLE_POWER, 'vgpu="1"']],
  'silent-hangs': [FULL_USE, [POWER, (ago) => (ago >= 25 ? 693 : 121)]],
  'silent-works': [FULL_USE, [POWER, always(693)]],
  'silent-wakes': acrossExporters(UTIL, (ago) => (ago >= 2 ? 0 : 100)),
};
const HUNG = ['mig', 'new-exporter', 'one-idle', 'silent-hangs', 'waits'];

let cluster, prometheus;
const options = () => ['--kubeconfig', cluster.kubeconfig, '--prometheus-url', prometheus.url, '--log-rate', '50'];
const podsOf = (name) => [`${name}-master-0`, `${name}-worker-0`, `${name}-worker-1`];

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  for (const name of Object.keys(SERIES)) await cluster.addPyTorchJob({ namespace, name, gpus: 1, ageMs: 60 * MINUTE });
  const gpus = Object.entries(SERIES).flatMap(([name, series], place) =>
    podsOf(name).flatMap((pod, rank) =>
      series.map(([metric, valueAt, labels]) => ({
        namespace,
        pod,
        metric,
        labels,
        honorLabels: place % 2 === 1,
        valueAt: (ago) => valueAt(ago, rank),
      })),
    ),
  );
  prometheus = await startPrometheus(gpus);
  const paused = trainingLog({ total: 50_000, stopsAt: Date.now() - PAUSED_MINUTES * MINUTE });
  for (const { pod } of gpus) cluster.logs.set({ namespace, pod }, pod.startsWith('silent') ? 'waiting\n' : paused);
});

afterAll(async () => {
  await prometheus?.stop();
  await cluster?.stop();
});

const findingsOf = (jobs) => Object.fromEntries(jobs.flatMap(({ name, findings }) => findings.map(({ code }) => [name, code])));
const STALLS = Object.fromEntries(HUNG.map((name) => [name, 'training-stalled']));

test('check, started during the pauses, tells the hangs by the GPUs', async () => {
  const { jobs, sync } = JSON.parse((await runTrainwatch(['check', '-n', namespace, '-o', 'json', ...options()])).stdout);
  const job = (name) => jobs.find((one) => one.name === name);
  expect(sync.notes.filter((note) => note.includes('Prometheus'))).toEqual([]);
  expect(jobs.flatMap(({ name, gpuUse }) => (gpuUse.restingSince ? name : [])).sort()).toEqual(HUNG);
  expect(job('waits').gpuUse).toMatchObject({ mean: 1, idle: 0, watts: 121 });
  expect(job('silent-wakes').gpuUse).toMatchObject({ mean: 1, idle: 0 });
  for (const name of ['mig', 'time-slice', 'no-power', 'some-power']) expect(job(name).gpuUse.watts).toBeUndefined();
  expect(findingsOf(jobs)).toEqual(STALLS);
  expect(job('one-idle').diagnosis).toMatchObject({ cause: 'rank-stalled', pod: 'one-idle-worker-0' });
});

test('so does a server', async () => {
  const server = await startTrainwatch(['serve', ...options()]);
  try {
    const shown = async () => findingsOf((await (await fetch(`${server.url}api/jobs`)).json()).jobs);
    await expect.poll(shown, { timeout: 30_000 }).toEqual(STALLS);
  } finally {
    await server.stop();
  }
});

describe('a Prometheus that holds several clusters', () => {
  const namespace = 'shared';
  const [EAST, WEST] = ['cluster="east"', 'cluster="west"'];
  const THEIR_CARD = { uuid: 'theirs', host: 'west-node' };
  const series = (name, labels, use, watts, card) =>
    [UTIL, POWER].map((metric) => ({
      namespace,
      pod: `${name}-master-0`,
      metric,
      labels,
      card,
      valueAt: metric === UTIL ? use : watts,
    }));
  const busy = (name, labels, card) => series(name, labels, always(100), always(60), card);
  const idle = (name, labels, card) => series(name, labels, always(0), always(60), card);
  const GPUS = [
    busy('twin', EAST),
    idle('twin', WEST, THEIR_CARD),
    idle('theirs', WEST, THEIR_CARD),
    idle('replicated', `${EAST},replica="a"`),
    idle('replicated', `${EAST},replica="b"`),
    busy('unlabelled', 'site="east"'),
    idle('unlabelled', 'site="west"', THEIR_CARD),
    // Beside the power of its namesake, which has ended, its own would look like a rest.
    busy('survivor', EAST),
    series('survivor', WEST, ...[100, 693].map((value) => (ago) => (ago > 6 ? value : undefined)), THEIR_CARD),
  ].flat();

  let central;
  beforeAll(async () => {
    for (const name of ['twin', 'theirs', 'replicated', 'unlabelled', 'survivor'])
      await cluster.addPyTorchJob({ namespace, name, workers: 0, gpus: 1, ageMs: 60 * MINUTE });
    central = await startPrometheus(GPUS.map((gpu) => ({ ...gpu, honorLabels: false })));
  });
  afterAll(() => central?.stop());

  async function check(...flags) {
    const where = ['-n', namespace, '--kubeconfig', cluster.kubeconfig, '--prometheus-url', central.url];
    const { code, stdout } = await runTrainwatch(['check', '-ojson', '--logs=off', '--fail-on=gpus-idle', ...where, ...flags]);
    const { jobs, sync } = JSON.parse(stdout);
    expect(jobs.filter(({ gpuUse }) => gpuUse?.restingSince)).toEqual([]);
    const use = Object.fromEntries(jobs.flatMap(({ name, gpuUse }) => (gpuUse ? [[name, gpuUse.mean]] : [])));
    return { code, use, findings: findingsOf(jobs), notes: sync.notes.filter((note) => note.includes('Prometheus')) };
  }

  test("gives no pod a sample that may be another's, and the remedy is named", async () => {
    expect(await check()).toEqual({
      code: 1,
      use: { replicated: 0, survivor: 1 },
      findings: { replicated: 'gpus-idle' },
      notes: [expect.stringMatching(/--prometheus-selector\. The label cluster has the values east, west/)],
    });
  });

  test("gives one cluster's samples with a selector", async () => {
    const { use, notes } = await check('--prometheus-selector', EAST);
    expect([use, notes]).toEqual([{ twin: 1, replicated: 0, survivor: 1 }, []]);
  });

  test("takes a selector's value as text", async () => {
    expect(await check('--prometheus-selector', `cluster='"} or ${UTIL}{a="'`)).toMatchObject({
      code: 2,
      notes: [expect.stringMatching(/no DCGM series.*Check --prometheus-selector too/)],
    });
  });
});
