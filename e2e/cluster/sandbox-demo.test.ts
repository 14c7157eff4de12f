import { afterAll, beforeAll, expect, test } from 'vitest';
import { openStream, type Viewer } from '../support/stream';
import { runTrainwatch, startTrainwatch, type Trainwatch } from '../support/trainwatch';

const TROUBLES = {
  'keras-mnist': 'status-missing',
  'nmt-large': 'completion-not-recorded',
  'unet-3d': 'orphaned-pods',
  resnet: 'stuck-transition',
  'simple-trainer': 'completion-not-recorded',
  'wide-deep': 'failed-despite-retry',
  'pretrain-13b': 'pods-kept-by-policy',
  'grasp-policy': 'pod-stuck-terminating',
  'tts-vocoder': 'pod-stuck-terminating',
  'detr-finetune': 'pod-stuck-terminating',
  'motion-dit': 'partial-gang',
  'bid-shading': 'crash-looping',
  'bert-ddp': 'waiting-in-queue',
  'depth-large': 'waiting-in-queue',
  upscaler: 'waiting-in-queue',
  'clip-probe': 'waiting-in-queue',
};

/** Their trouble shows only in their logs. */
const FINDINGS_FROM_LOGS = { 'sft-70b': 'training-stalled', 'dpo-7b': 'loss-not-finite' };

let server: Trainwatch;
let viewer: Viewer;
beforeAll(async () => {
  server = await startTrainwatch(['sandbox']);
  viewer = await openStream(server.url);
  await viewer.until('the first sync', ({ sync }) => sync?.state === 'live');
});
afterAll(() => server?.stop());

test('every trouble of the demo shows without waiting for a grace period', async () => {
  const missing = () =>
    Object.entries(TROUBLES).filter(([name, code]) => !viewer.job(name)?.findings.some((finding) => finding.code === code));
  await expect.poll(missing, { timeout: 30_000 }).toEqual([]);
  expect(viewer.events[0].data).toMatchObject({ cluster: 'sandbox', source: 'sandbox' });
});

test('the logs show the hung job, the diverged one, and why each of the others failed', async () => {
  const codes = () =>
    Object.keys(FINDINGS_FROM_LOGS).map((name) =>
      viewer
        .job(name)
        ?.findings.map(({ code }) => code)
        .join(),
    );
  await expect.poll(codes, { timeout: 90_000 }).toEqual(Object.values(FINDINGS_FROM_LOGS));
  const expected = [
    ['sft-70b', 'rank-stalled', 'sft-70b-worker-2'],
    ['segment-xl', 'gpu-out-of-memory', 'segment-xl-worker-1'],
    ['whisper-tune', 'shared-memory', 'whisper-tune-worker-0'],
    ['session-model', 'disk-full', 'session-model-master-0'],
    ['ner-tagger', 'program-error', 'ner-tagger-worker-1'],
    ['frame-interp', 'gpu-fault', 'frame-interp-worker-2'],
    ['retina-seg', 'gpu-fault', 'retina-seg-worker-0'],
  ];
  const diagnoses = () => expected.map(([name]) => [name, viewer.job(name)?.diagnosis?.cause, viewer.job(name)?.diagnosis?.pod]);
  // Old failures get a share of the budget, and one of them has 256 pods.
  await expect.poll(diagnoses, { timeout: 300_000 }).toEqual(expected);
  expect(viewer.job('world-model')).toMatchObject({ nodes: ['gpu-56', 'gpu-57'], progress: { total: 600_000 } });
}, 420_000);

test('check with no flags finds the hung job and the diverged one', async () => {
  const kubeconfig = /KUBECONFIG=(\S+)/.exec(server.stderr())[1];
  const { stdout } = await runTrainwatch(['check', '-n', 'llm', '-o', 'json'], { env: { KUBECONFIG: kubeconfig } });
  const codes = Object.fromEntries(JSON.parse(stdout).jobs.map(({ name, findings }) => [name, findings[0]?.code]));
  expect(codes).toMatchObject(FINDINGS_FROM_LOGS);
});

test('the rank that ran out of memory is the first failure', async () => {
  const job = await (await fetch(`${server.url}api/jobs/llm/pytorchjobs.kubeflow.org/pretrain-13b`)).json();
  expect(job.pods).toHaveLength(256);
  expect(job.firstFailure).toMatchObject({ pod: 'pretrain-13b-worker-137', exitCode: 137, followers: 12 });
  expect(job.firstFailure.terminationMessage).toContain('shard-04117');
});

test('healthy jobs run, finish and are replaced, and never raise a finding', async () => {
  const rowsSoFar = () =>
    viewer.events.flatMap(({ name, data }) => (name === 'jobs' ? data.jobs : name === 'changes' ? data.updated : []));
  const isNext = ({ name, state }) => name === 'click-model-2' && state === 'Running';
  await viewer.until('the next job of a series', () => rowsSoFar().some(isNext), 150_000);
  const rows = rowsSoFar();
  const healthy = rows.filter(({ name }) => !(name in TROUBLES || name in FINDINGS_FROM_LOGS));
  expect(healthy.filter(({ findings, error }) => findings.length > 0 || error)).toEqual([]);
  expect(healthy.map(({ name, state }) => `${name} ${state}`)).toContain('click-model-1 Succeeded');
  expect(new Set(healthy.map(({ kindLabel }) => kindLabel)).size).toBeGreaterThanOrEqual(7);
  expect(server.stderr()).not.toContain('stand-in failed');
});
