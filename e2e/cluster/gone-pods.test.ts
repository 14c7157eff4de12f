// The cause of a failure outlives the pod that showed it.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventOn } from '../../lib/sandbox/objects';
import { traceback } from '../../lib/sandbox/stand-ins/training-log';
import { startCluster, waitFor } from '../support/cluster';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';

const namespace = 'night';
const folder = mkdtempSync(join(tmpdir(), 'trainwatch-gone-'));
const servers = [];
let cluster;

async function serve(history) {
  const server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--history', history, '--grace', '1s']);
  servers.push(server);
  return async (path, holds) =>
    waitFor(path, async () => {
      const body = await (await fetch(`${server.url}api/${path}`)).json();
      return holds(body) && body;
    });
}

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
});

afterAll(async () => {
  await Promise.all(servers.map((server) => server.stop()));
  await cluster?.stop();
  rmSync(folder, { recursive: true });
});

const pathOf = (name) => `jobs/${namespace}/pytorchjobs.kubeflow.org/${name}`;

async function failWithoutPods(name) {
  for (const pod of await cluster.podNames(namespace))
    if (pod.startsWith(`${name}-`)) await cluster.delete('pods', namespace, pod, { gracePeriodSeconds: 0 });
  const conditions = [
    { type: 'Failed', status: 'True', reason: 'PyTorchJobFailed', lastTransitionTime: new Date().toISOString() },
  ];
  await cluster.patch('pytorchjobs', namespace, `${name}/status`, { status: { conditions } });
}

async function diagnosisBy(...args) {
  const { stdout } = await runTrainwatch(['check', ...args, '-o', 'json']);
  return JSON.parse(stdout).jobs.find(({ name }) => name === 'taken').diagnosis;
}

test('an eviction is found by a server that watched, by a later one, by check and in the record, and by no other job', async () => {
  const until = await serve(folder);
  const { job, pods } = await cluster.addPyTorchJob({ namespace, name: 'taken', workers: 2 });
  await cluster.addPyTorchJob({ namespace, name: 'taken-worker', workers: 2 });
  await until(pathOf('taken'), (one) => one.pods?.length === 3);
  const pod = pods.find(({ metadata }) => metadata.name === 'taken-worker-1');
  await failWithoutPods('taken');
  await until(pathOf('taken'), (one) => one.pods.length === 0 && one.state === 'Failed');
  // Karpenter reports an eviction once it is done.
  const at = Date.parse((await cluster.get('pytorchjobs', namespace, 'taken')).status.conditions[0].lastTransitionTime);
  await cluster.admin.create(eventOn(pod, { reason: 'Evicted', message: 'Evicted pod: Underutilized', source: 'karpenter', at }));

  const wanted = { cause: 'evicted', pod: 'taken-worker-1', message: expect.stringContaining('Underutilized') };
  const isEvicted = (one) => one.diagnosis?.cause === 'evicted';
  expect((await until(pathOf('taken'), isEvicted)).diagnosis).toMatchObject(wanted);
  expect((await (await serve('off'))(pathOf('taken'), isEvicted)).diagnosis).toMatchObject(wanted);
  expect(await diagnosisBy('--kubeconfig', cluster.kubeconfig, '-n', namespace)).toMatchObject(wanted);
  const { events } = await until(`history/${job.metadata.uid}`, isEvicted);
  expect(events.map(({ reason }) => reason)).toContain('Evicted');
  const record = readdirSync(folder).find((name) => name.includes(job.metadata.uid));
  expect(await diagnosisBy('--file', join(folder, record))).toMatchObject(wanted);
  expect(JSON.stringify(await until(pathOf('taken-worker'), (one) => one.uid))).not.toContain('Underutilized');
});

test('a crash loop keeps its diagnosis when the job fails and its pods are deleted, also with no history', async () => {
  const until = await serve('off');
  await cluster.addPyTorchJob({ namespace, name: 'loops', workers: 2 });
  const pod = await cluster.get('pods', namespace, 'loops-worker-0');
  cluster.logs.set({ namespace, pod: 'loops-worker-0', previous: true }, `${traceback('ValueError: no labels').join('\n')}\n`);
  const terminated = { exitCode: 1, reason: 'Error', finishedAt: new Date().toISOString() };
  const crashed = {
    ready: false,
    restartCount: 3,
    state: { running: null, waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated },
  };
  await cluster.patch('pods', namespace, 'loops-worker-0/status', {
    status: { containerStatuses: [{ ...pod.status.containerStatuses[0], ...crashed }] },
  });
  const { diagnosis } = await until(
    pathOf('loops'),
    (one) => one.diagnosis?.cause === 'program-error' && !one.diagnosis.logsPending,
  );
  await failWithoutPods('loops');
  expect((await until(pathOf('loops'), (one) => one.state === 'Failed' && one.pods.length === 0)).diagnosis).toEqual(diagnosis);
});
