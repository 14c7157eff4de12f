// A run's past and the report, on a real API server. The tests follow one another.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { heldIn } from '../../lib/api/runs';
import { traceback } from '../../lib/sandbox/stand-ins/training-log';
import { startCluster, waitFor } from '../support/cluster';
import { addFinishedJob } from '../support/finished-jobs';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';

const OOM = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.50 GiB.';
const SFT = 'api/jobs/llm/pytorchjobs.kubeflow.org/sft';
const CRASHED = {
  cause: 'gpu-out-of-memory',
  pod: 'sft-worker-0',
  node: 'gpu-1',
  message: 'worker-0 ran out of GPU memory.',
};

const history = mkdtempSync(join(tmpdir(), 'trainwatch-runs-'));
let cluster, server;

async function serve(...flags) {
  await server?.kill();
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--history', history, '--grace', '1s', ...flags]);
  await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
}

const ask = (path, user) => fetch(server.url + path, { headers: user && { 'kubeflow-userid': user } });
const get = async (path, user) => (await ask(path, user)).json();
const until = (path, holds) => waitFor(path, async () => ((one) => holds(one) && one)(await get(path)), 60_000);

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  await serve();
});

afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
  rmSync(history, { recursive: true });
});

test('a container that the kubelet restarts ends an attempt, with the cause that its log shows', async () => {
  const crash = ({ end }) => (end ? [{ at: Date.parse(end.finishedAt), text: `${traceback(OOM).join('\n')}\n` }] : []);
  cluster.logs.set({ namespace: 'llm', pod: 'sft-worker-0', previous: true }, crash);
  await cluster.addPyTorchJob({ namespace: 'llm', name: 'sft', workers: 1, gpus: 4, nodeOf: (index) => `gpu-${index}` });
  await cluster.patch('pytorchjobs', 'llm', 'sft', { metadata: { annotations: { owner: 'ana', team: '=language' } } });
  const { gpuSeconds } = await until(SFT, ({ attempts }) => attempts?.[0]?.lastStep);
  // Its log shows ten minutes of steps, nearly all from before the server.
  expect(gpuSeconds.unknown).toBeGreaterThan(8 * 570);

  await cluster.endPod('llm', 'sft-worker-0', { exitCode: 1, restart: true });
  const { attempts } = await until(SFT, ({ attempts }) => attempts[0].cause === CRASHED.cause);
  expect(attempts).toMatchObject([CRASHED, { startedBy: 'kubelet' }]);
  expect(await (await ask('metrics')).text()).toContain('trainwatch_failures_total{cause="gpu-out-of-memory"} 1');
});

test('the attempts outlast a kill, a restart that nobody saw, and a trip as a file', async () => {
  const { uid } = await get(SFT);
  await until(`api/history/${uid}`, ({ attempts }) => attempts?.[0].cause === CRASHED.cause);
  await server.kill();
  await new Promise((resolve) => setTimeout(resolve, 4000));
  await cluster.endPod('llm', 'sft-worker-0', { exitCode: 137, reason: 'OOMKilled', restart: true });
  await serve();
  const { attempts } = await get(SFT);
  expect(attempts).toMatchObject([CRASHED, { cause: 'out-of-memory' }, { startedBy: 'kubelet' }]);
  expect(await (await ask('metrics')).text()).toContain('trainwatch_failures_total{cause="gpu-out-of-memory"} 0');

  const file = join(history, '.ticket.json');
  writeFileSync(file, await (await ask(`${SFT}/record`)).text());
  const snapshot = await startTrainwatch(['serve', '--file', file]);
  const [job, report] = await Promise.all([SFT, 'api/report'].map((path) => fetch(snapshot.url + path)));
  expect((await job.json()).attempts).toMatchObject([CRASHED, { cause: 'out-of-memory' }, {}]);
  expect(report.status).toBe(404);
  await snapshot.stop();
});

test('the report is the same from the API, as CSV and from the command, and has what Clean Up freed', async () => {
  await addFinishedJob(cluster, { namespace: 'vision', name: 'done' });
  const done = 'api/jobs/vision/pytorchjobs.kubeflow.org/done';
  const { gpusHeld } = await until(done, ({ findings }) => findings?.length);
  const { id: planId } = await get(`${done}/actions/clean-up`);
  const headers = { 'content-type': 'application/json' };
  await fetch(`${server.url}${done}/actions/clean-up`, { method: 'POST', headers, body: JSON.stringify({ planId }) });
  const { gpuSeconds } = await until(done, (job) => job.gpusHeld === 0);

  const report = await get('api/report?since=24h&by=namespace');
  expect(report.freed).toEqual({ jobs: 1, gpus: gpusHeld, gpusByPolicy: 0 });
  expect(report.groups.find(({ key }) => key === 'vision').gpuSeconds).toEqual(gpuSeconds);
  expect([gpuSeconds.afterEnd > 0, report.unseen.seconds > 86_000]).toEqual([true, true]);
  const csv = await ask('api/report?format=csv');
  expect(csv.headers.get('content-disposition')).toMatch(/^attachment; filename="trainwatch-report-team-[\d-]+\.csv"$/);
  expect(await csv.text()).toMatch(/^team,jobs,incidents,gpu_hours_held,[^]*\r\n'=language,1,/);

  await server.stop();
  const { stdout } = await runTrainwatch(['report', '--history', history, '--since', '24h', '--by', 'namespace', '-o', 'json']);
  const { groups, freed, totals } = JSON.parse(stdout);
  expect([groups.map(({ key }) => key), freed]).toEqual([['vision', 'llm'], report.freed]);
  expect(heldIn(totals.gpuSeconds) / report.totals.gpuSecondsHeld).toBeCloseTo(1, 1);
  expect((await runTrainwatch(['report', '--history', history])).stdout).toMatch(/Loss by cause[^]*Out of GPU memory/);
});

test('each person gets what their rights allow', async () => {
  const list = (apiGroup, ...resources) => ({ apiGroups: [apiGroup], resources, verbs: ['list', 'get'] });
  await cluster.grant('alice', [list('kubeflow.org', 'pytorchjobs'), list('', 'pods', 'pods/log', 'events')], 'llm');
  await cluster.grant('bob', [list('kubeflow.org', 'pytorchjobs'), list('', 'pods', 'events')], 'llm');
  await serve('--auth', 'header', '--metrics-port', '0');
  const alices = await get('api/report?by=namespace', 'alice');
  expect([alices.groups.map(({ key }) => key), alices.freed.gpus]).toEqual([['llm'], 0]);
  expect(JSON.stringify([alices, await get(SFT, 'alice')])).toContain('gpu-out-of-memory');
  const { uid } = await get(SFT, 'bob');
  for (const path of ['api/report', SFT, `${SFT}/record`, `api/history/${uid}`, `api/history/${uid}/record`])
    expect(await (await ask(path, 'bob')).text(), path).not.toMatch(/gpu-out-of-memory|CUDA|"step":|lastStep|,"training",/);
  expect((await get('api/report', 'carol')).totals.jobs).toBe(0);
});

test.each([
  ['since=week', 'since must be'],
  ['by=colour', 'by must be team, owner, namespace, cause, node or cluster'],
  ['format=xml', 'format must be'],
])('%s is refused', async (query, message) => {
  const reply = await ask(`api/report?${query}`, 'alice');
  expect([reply.status, (await reply.json()).error.message]).toEqual([400, expect.stringContaining(message)]);
});

test('the command names a folder that is not there, and makes none', async () => {
  const { code, stderr } = await runTrainwatch(['report', '--history', join(history, 'missing')]);
  expect([code, stderr, readdirSync(history).includes('missing')]).toEqual([
    2,
    expect.stringContaining('no folder of records'),
    false,
  ]);
});
