// A job that is gone can still be understood.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { traceback } from '../../lib/sandbox/stand-ins/training-log';
import { connectAssistant } from '../support/assistant';
import { startCluster, waitFor } from '../support/cluster';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { post } from './acting.fixture';

const namespace = 'night';
const ERROR = 'ValueError: the batch holds no labels';
const SECRET = 'hunter2';
const scratch = mkdtempSync(join(tmpdir(), 'trainwatch-history-'));
const folder = join(scratch, 'history');

let cluster, server;

async function serve() {
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--history', folder, '--grace', '1s']);
  await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
}

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  await serve();
});

afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
  rmSync(scratch, { recursive: true });
});

const get = async (path) => (await fetch(server.url + path)).json();
const jobPath = (name) => `api/jobs/${namespace}/pytorchjobs.kubeflow.org/${name}`;
const until = (path, holds) => waitFor(path, async () => ((one) => holds(one) && one)(await get(path)));
const fileOf = (uid, where = folder) =>
  join(
    where,
    readdirSync(where).find((name) => name.includes(uid)),
  );

async function addJob(name) {
  const { job, pods } = await cluster.addPyTorchJob({ namespace, name, workers: 2 });
  const { spec } = job;
  Object.assign(spec.pytorchReplicaSpecs.Worker.template.spec.containers[0], {
    env: [{ name: 'HF_TOKEN', value: SECRET }],
    command: ['sh', '-c', `login ${SECRET}`],
    args: [`--hf-token=${SECRET}`, '--api-key', SECRET],
  });
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ spec }) };
  await cluster.patch('pytorchjobs', namespace, name, { metadata: { annotations }, spec });
  for (const { metadata } of pods) cluster.logs.set({ namespace, pod: metadata.name }, `this is ${metadata.name}\n`);
  await until(jobPath(name), (one) => one.uid === job.metadata.uid && one.pods.length === 3);
  return job.metadata.uid;
}

function finish(name, type) {
  const conditions = [{ type, status: 'True', reason: `PyTorchJob${type}`, lastTransitionTime: new Date().toISOString() }];
  return cluster.patch('pytorchjobs', namespace, `${name}/status`, { status: { conditions } });
}

async function deletePods(name) {
  for (const pod of await cluster.podNames(namespace))
    if (pod.startsWith(`${name}-`)) await cluster.delete('pods', namespace, pod, { gracePeriodSeconds: 0 });
}

test('a failure is kept through the loss of its pods, a kill of the server and the deletion of the job', async () => {
  const uid = await addJob('sft');
  cluster.logs.set({ namespace, pod: 'sft-worker-1' }, `${traceback(ERROR).join('\n')}\n`);
  await cluster.endPod(namespace, 'sft-worker-1', 1);
  await until(`api/history/${uid}`, ({ logs }) => logs?.some(({ pod }) => pod === 'sft-worker-1'));
  await deletePods('sft');
  await finish('sft', 'Failed');
  await until(`api/history/${uid}`, (job) => job.state === 'Failed' && job.podsWithLogs.every(({ goneAt }) => goneAt));
  expect((await get(`api/history?namespace=${namespace}`)).jobs).toEqual([]);
  const assistant = await connectAssistant(['--kubeconfig', cluster.kubeconfig, '--history', folder]);
  onTestFinished(assistant.close);
  for (const tool of ['explain_job', 'read_log']) expect((await assistant.call(tool, { job: 'sft' })).text).toContain(ERROR);
  await expect
    .poll(() => server.logs.filter(({ event }) => event === 'job-finished'))
    .toMatchObject([{ name: 'sft', uid, state: 'Failed' }]);

  await server.kill();
  await cluster.delete('pytorchjobs', namespace, 'sft');
  await serve();
  const { jobs } = await until(`api/history?namespace=${namespace}`, (page) => page.jobs.length > 0);
  const diagnosis = { cause: 'program-error', pod: 'sft-worker-1' };
  expect(jobs).toMatchObject([{ uid, name: 'sft', goneAt: expect.any(String), diagnosis }]);
  expect((await get(`api/history/${uid}`)).pods).toHaveLength(3);
  expect(await (await fetch(`${server.url}api/history/${uid}/logs?pod=sft-worker-1`)).text()).toContain(ERROR);
  const unsaved = await fetch(`${server.url}api/history/${uid}/logs?pod=sft-worker-9`);
  expect([unsaved.status, (await unsaved.json()).error]).toEqual([404, { code: 'no-logs', message: 'No such log was saved.' }]);

  expect((await assistant.call('explain_job', { job: 'sft-worker-1' })).text).toMatch(
    new RegExp(`is gone since .*${ERROR}`, 's'),
  );

  const checked = await runTrainwatch(['check', '--file', fileOf(uid), '-o', 'json']);
  expect(JSON.parse(checked.stdout).jobs).toMatchObject([{ name: 'sft', state: 'Failed', findings: [], diagnosis }]);
  expect(readFileSync(fileOf(uid), 'utf8')).toContain('HF_TOKEN');
  expect(readFileSync(fileOf(uid), 'utf8')).not.toContain(SECRET);
});

test('runs of one name stay apart', async () => {
  const uids = [];
  for (let times = 0; times < 2; times++) {
    uids.unshift(await addJob('again'));
    await cluster.delete('pytorchjobs', namespace, 'again');
    await deletePods('again');
    await until(`api/history/${uids[0]}`, ({ goneAt }) => goneAt);
  }
  expect((await get('api/history?q=again')).jobs.map(({ uid }) => uid).sort()).toEqual(uids.sort());
});

test('Clean Up saves the last lines first, and the record has the action and the finding', async () => {
  const uid = await addJob('kept');
  await cluster.endPod(namespace, 'kept-master-0', 0);
  await finish('kept', 'Succeeded');
  await until(jobPath('kept'), ({ state, findings }) => state === 'Succeeded' && findings.length > 0);
  const url = `${jobPath('kept')}/actions/clean-up`;
  const { body } = await post(server.url + url, { planId: (await get(`${url}?override=true`)).id, override: true });
  expect(body).toMatchObject({ outcome: 'done', logs: { saved: 2, missing: [] } });
  const job = await until(`api/history/${uid}`, ({ findingHistory }) => findingHistory.every(({ endedAt }) => endedAt));
  expect(job.logs.flatMap(({ lastLines }) => lastLines)).toEqual(
    expect.arrayContaining(['this is kept-worker-0', 'this is kept-worker-1']),
  );
  expect(job.actionHistory).toMatchObject([{ action: 'clean-up', outcome: 'done' }]);
  const lines = () => server.logs.filter((line) => line.uid === uid && line.code === job.findingHistory.at(-1).code);
  await expect.poll(() => lines().map(({ event }) => event)).toEqual(['finding-began', 'finding-ended']);
});

test('with --history off, an action says that it kept no log', async () => {
  await addJob('lost');
  await cluster.endPod(namespace, 'lost-master-0', 0);
  await finish('lost', 'Succeeded');
  const args = ['clean-up', 'pytorchjob/lost', '-n', namespace, '--kubeconfig', cluster.kubeconfig, '--override', '--yes'];
  const { stdout } = await runTrainwatch([...args, '--history', 'off']);
  expect(stdout).toContain('the logs of 2 pods were not kept. The history is off.');
  expect(stdout).not.toContain('saved');
});

test('save and the button give the same record of a running job', async () => {
  const uid = await addJob('ticket');
  const to = join(scratch, 'ticket');
  const { code, stdout } = await runTrainwatch([
    'save',
    'pytorchjob/ticket',
    '-n',
    namespace,
    '--to',
    to,
    '--kubeconfig',
    cluster.kubeconfig,
  ]);
  expect([code, stdout.trim()]).toEqual([0, fileOf(uid, to)]);
  const [saved, downloaded] = [JSON.parse(readFileSync(stdout.trim(), 'utf8')), await get(`${jobPath('ticket')}/record`)];
  expect(saved.items).toEqual(downloaded.items);
  expect([saved.evidence.logs.length, downloaded.evidence.logs.length]).toEqual([3, 3]);
  expect(JSON.stringify(saved)).not.toContain(SECRET);
});
