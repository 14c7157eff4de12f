// Where records are kept by default, whose they are, and what happens when they cannot be written.
import { cpSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../lib/sandbox/objects';
import { traceback, trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { inParallel } from '../../lib/sandbox/waiting';
import { ApiProxy } from '../support/api-proxy';
import { startCluster, waitFor } from '../support/cluster';
import { addFinishedJob } from '../support/finished-jobs';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';

const READ = { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] };
const scratch = mkdtempSync(join(tmpdir(), 'trainwatch-records-'));
const servers = [];
let cluster, state;

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], standIns: ['kubelet'] });
});
beforeEach(() => void (state = mkdtempSync(join(scratch, 'state-'))));
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill())));
afterAll(async () => {
  await cluster?.stop();
  rmSync(scratch, { recursive: true });
});

const serve = (...args) => serveWith(cluster.kubeconfig, ...args);

async function serveWith(kubeconfig, namespace, ...args) {
  const server = await startTrainwatch(['serve', '--kubeconfig', kubeconfig, '-n', namespace, '--grace', '1s', ...args], {
    XDG_STATE_HOME: state,
  });
  servers.push(server);
  await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
  const ask = (path, user) => fetch(server.url + path, { headers: user && { 'kubeflow-userid': user } });
  const get = async (path, user) => (await ask(path, user)).json();
  const until = (path, holds, user) => waitFor(path, async () => ((one) => holds(one) && one)(await get(path, user)), 60_000);
  return { ...server, ask, get, until };
}

const jobPath = (namespace, name) => `api/jobs/${namespace}/pytorchjobs.kubeflow.org/${name}`;
const clusterFolder = () => join(state, 'trainwatch', readdirSync(join(state, 'trainwatch'))[0]);

test('a command keeps its record in a private folder of the cluster, where the server finds it', async () => {
  const { job } = await addFinishedJob(cluster, { namespace: 'own', name: 'done' });
  const args = ['delete', 'pytorchjob/done', '-n', 'own', '--yes', '--kubeconfig', cluster.kubeconfig];
  expect((await runTrainwatch(args, { env: { XDG_STATE_HOME: state } })).stdout).toContain('saved');
  const [file] = readdirSync(clusterFolder());
  expect([clusterFolder(), join(clusterFolder(), file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);

  const server = await serve('own');
  await server.until('api/history', ({ jobs }) => jobs.length === 1);
  expect(await (await server.ask(`api/history/${job.metadata.uid}/logs?pod=done-worker-0`)).text()).toContain(
    'Waiting for the master',
  );
});

test("a kubeconfig with fewer rights does not get another's records from the cluster's folder", async () => {
  const { job } = await addFinishedJob(cluster, { namespace: 'shared', name: 'done' });
  const args = ['delete', 'pytorchjob/done', '-n', 'shared', '--yes', '--kubeconfig', cluster.kubeconfig];
  await runTrainwatch(args, { env: { XDG_STATE_HOME: state } });
  const user = 'dana@example.com';
  const revoke = await cluster.grant(
    user,
    [
      { apiGroups: ['', 'kubeflow.org'], resources: ['pods', 'pytorchjobs'], verbs: ['list', 'watch'] },
      { apiGroups: [''], resources: ['namespaces'], verbs: ['get'] },
    ],
    'shared',
  );
  const server = await serveWith(cluster.kubeconfigFor({ user }), 'shared', '--read-only');
  const path = `api/history/${job.metadata.uid}`;
  expect(await server.until(path, ({ goneAt }) => goneAt)).toMatchObject({ name: 'done', logs: [] });
  expect((await server.ask(`${path}/yaml`)).status).toBe(403);
  await revoke();
  await server.until('api/history', ({ jobs }) => jobs.length === 0);
  expect((await server.ask(path)).status).toBe(404);
});

test('--history off keeps nothing', async () => {
  await cluster.addPyTorchJob({ namespace: 'off', name: 'train' });
  const server = await serve('off', '--history', 'off');
  await cluster.delete('pytorchjobs', 'off', 'train');
  await server.until('api/jobs', ({ jobs }) => jobs.length === 0);
  expect(await server.get('api/history')).toMatchObject({ jobs: [], keptIn: 'nowhere' });
  await server.stop();
  expect(readdirSync(state)).toEqual([]);
});

test('with no place to write it starts and says so, and writes what waited when it can', async () => {
  // A file in the folder's place stops root too.
  cpSync(cluster.kubeconfig, join(state, 'trainwatch'));
  await cluster.addPyTorchJob({ namespace: 'full', name: 'waits' });
  const server = await serve('full');
  expect((await server.get('api/history')).notes).toEqual([expect.stringContaining('No record can be kept')]);
  await cluster.delete('pytorchjobs', 'full', 'waits');
  await expect.poll(async () => (await server.ask('metrics')).text()).toContain('trainwatch_history_records_waiting 1');
  rmSync(join(state, 'trainwatch'));
  await server.until('api/history', ({ jobs, notes }) => jobs[0]?.name === 'waits' && notes.length === 0);
});

test('it also starts with a --history that cannot be created, as on a read-only root', async () => {
  symlinkSync(join(state, 'none'), join(state, 'link'));
  const server = await serve('full', '--history', join(state, 'link/history'));
  expect((await server.get('api/history')).notes).toEqual([expect.stringContaining('No record can be kept')]);
});

test('a kill just after many deletions loses no record in silence', async () => {
  const names = Array.from({ length: 200 }, (_, index) => `job-${index}`);
  await inParallel(names, (name) => cluster.addPyTorchJob({ namespace: 'many', name, workers: 0 }));
  const server = await serve('many', '--logs', 'off');
  await cluster.admin.send('DELETE', '/apis/kubeflow.org/v1/namespaces/many/pytorchjobs');
  await server.until('api/jobs', ({ jobs }) => jobs.every(({ state }) => state === 'Deleted'));
  await server.kill();

  const restarted = await serve('many', '--logs', 'off');
  const lost = async () =>
    Number(/^trainwatch_history_records_lost (\d+)/m.exec(await (await restarted.ask('metrics')).text())[1]);
  const kept = readdirSync(clusterFolder()).filter((name) => name.endsWith('.json')).length;
  await expect.poll(lost).toBeGreaterThanOrEqual(names.length - kept);
});

test('a running job that kubectl deletes keeps the log that was read', async () => {
  for (const pod of ['nan-master-0', 'nan-worker-0', 'nan-worker-1'])
    cluster.logs.set({ namespace: 'read', pod }, trainingLog({ divergesAt: Date.now() - 5 * MINUTE }));
  const { job } = await cluster.addPyTorchJob({ namespace: 'read', name: 'nan', ageMs: 60 * MINUTE });
  const server = await serve('read');
  const { progress } = await server.until(jobPath('read', 'nan'), ({ findings }) => findings.length > 0);
  cluster.logs.faultOf = ({ namespace }) => (namespace === 'read' ? 'fail' : undefined);
  await cluster.kubectl(['delete', 'pytorchjob', 'nan', '-n', 'read']);
  const path = `api/history/${job.metadata.uid}`;
  const record = await server.until(path, ({ goneAt, logs }) => goneAt && logs.length > 0);
  expect(record.findingHistory.map(({ code }) => code)).toEqual(['loss-not-finite']);
  expect(await (await server.ask(`${path}/logs?pod=${progress.pod}`)).text()).toMatch(new RegExp(`${progress.step}\\b.*nan`));
});

test('after a restart, a fault stays while its log cannot be read, and ends when the log shows its end', async () => {
  const [namespace, pods] = ['still', ['nan-master-0', 'nan-worker-0', 'nan-worker-1']];
  for (const pod of pods) cluster.logs.set({ namespace, pod }, trainingLog({ divergesAt: Date.now() - 5 * MINUTE }));
  await cluster.addPyTorchJob({ namespace, name: 'nan', ageMs: 60 * MINUTE });
  const server = await serve(namespace);
  const [{ since }] = (await server.until(jobPath(namespace, 'nan'), ({ findings }) => findings.length > 0)).findings;
  await server.stop();

  cluster.logs.faultOf = (asked) => (asked.namespace === namespace ? 'fail' : undefined);
  const blind = await serve(namespace);
  expect(await blind.until(jobPath(namespace, 'nan'), ({ findings }) => findings.length > 0)).toMatchObject({
    findings: [{ code: 'loss-not-finite', since, lastSeenAt: expect.any(String) }],
    gpusWasted: 3,
  });
  await blind.stop();

  cluster.logs.faultOf = () => undefined;
  for (const pod of pods) cluster.logs.set({ namespace, pod }, trainingLog({}));
  const seeing = await serve(namespace);
  await seeing.until(jobPath(namespace, 'nan'), ({ progress, findings }) => progress && findings.length === 0);
});

test('after a restart, a failed job whose pods are gone has the diagnosis of its record', async () => {
  const namespace = 'restart';
  const { job, pods } = await cluster.addPyTorchJob({ namespace, name: 'sft' });
  const server = await serve(namespace);
  cluster.logs.set({ namespace, pod: 'sft-worker-1' }, `${traceback('ValueError: no labels').join('\n')}\n`);
  await cluster.endPod(namespace, 'sft-worker-1', 1);
  const conditions = [
    { type: 'Failed', status: 'True', reason: 'PyTorchJobFailed', lastTransitionTime: new Date().toISOString() },
  ];
  await cluster.patch('pytorchjobs', namespace, 'sft/status', { status: { conditions } });
  await server.until(`api/history/${job.metadata.uid}`, ({ diagnosis }) => diagnosis?.fromLogs);
  await server.stop();
  for (const { metadata } of pods) await cluster.delete('pods', namespace, metadata.name, { gracePeriodSeconds: 0 });

  const restarted = await serve(namespace);
  const { diagnosis } = await restarted.until(jobPath(namespace, 'sft'), (one) => one.diagnosis?.fromLogs);
  expect(diagnosis).toMatchObject({ cause: 'program-error', pod: 'sft-worker-1' });
});

test("whoever gets a namespace of the same name cannot read the old one's records", async () => {
  const namespace = 'reused';
  const { job } = await cluster.addPyTorchJob({ namespace, name: 'private' });
  const path = `api/history/${job.metadata.uid}`;
  await cluster.grant('alice', [READ], namespace);
  await cluster.grant('carol', [READ]);
  const server = await serve(namespace, '--auth', 'header', '--metrics-port', '0');
  await cluster.delete('pytorchjobs', namespace, 'private');
  await server.until(path, ({ goneAt }) => goneAt, 'alice');

  await cluster.kubectl(['delete', 'namespace', namespace]);
  await cluster.addPyTorchJob({ namespace, name: 'new' });
  await cluster.grant('bob', [READ], namespace);
  await server.until('api/jobs', ({ jobs }) => jobs.some(({ name }) => name === 'new'), 'bob');
  expect((await server.get('api/history', 'bob')).jobs).toEqual([]);
  for (const below of ['', '/record', '/yaml', '/logs?pod=private-master-0'])
    expect((await server.ask(path + below, 'bob')).status).toBe(404);
  expect(await server.get(path, 'carol')).toMatchObject({ name: 'private' });
});

test('--owner-label, --team-label and --group-label hold in records, their list and their search', async () => {
  const namespace = 'named';
  const { job } = await cluster.addPyTorchJob({ namespace, name: 'sft' });
  const metadata = { labels: { squad: 'vision', study: 'lr-scan' }, annotations: { 'example.com/by': 'ana@example.com' } };
  await cluster.patch('pytorchjobs', namespace, 'sft', { metadata });
  const server = await serve(namespace, '--owner-label', 'example.com/by', '--team-label', 'squad', '--group-label', 'study');
  const names = { owner: 'ana@example.com', team: 'vision', sweep: 'lr-scan' };
  expect(await server.get(jobPath(namespace, 'sft'))).toMatchObject(names);
  await cluster.delete('pytorchjobs', namespace, 'sft');
  expect(await server.until(`api/history/${job.metadata.uid}`, ({ goneAt }) => goneAt)).toMatchObject(names);
  for (const search of ['', 'ana@', 'team=vision', 'lr-scan'])
    expect((await server.get(`api/history?q=${search}`)).jobs).toMatchObject([names]);
  await server.stop();

  const renamed = await serve(namespace, '--team-label', 'study');
  expect((await renamed.get('api/history?q=team=lr-scan')).jobs).toMatchObject([{ team: 'lr-scan' }]);
  expect((await renamed.get(`api/history/${job.metadata.uid}`)).team).toBe('lr-scan');
});

test('someone who lacks only pods/log sees of a deleted job what they saw of it alive', async () => {
  const namespace = 'unread';
  const { job } = await cluster.addPyTorchJob({ namespace, name: 'sft', runPolicy: { cleanPodPolicy: 'Running' } });
  await cluster.patch('pytorchjobs', namespace, 'sft', { metadata: { labels: { owner: 'ana', stage: 'tuning' } } });
  await cluster.grant('all', [READ], namespace);
  await cluster.grant('erin', [{ ...READ, resources: ['pytorchjobs', 'pods', 'events'] }], namespace);
  const server = await serve(namespace, '--auth', 'header', '--metrics-port', '0');
  cluster.logs.set({ namespace, pod: 'sft-worker-1' }, `${traceback('ValueError: a private sample').join('\n')}\n`);
  await cluster.endPod(namespace, 'sft-worker-1', { exitCode: 1, at: Date.now() - 5 * MINUTE });
  const conditions = [{ type: 'Failed', status: 'True', lastTransitionTime: new Date(Date.now() - 4 * MINUTE).toISOString() }];
  await cluster.patch('pytorchjobs', namespace, 'sft/status', { status: { conditions } });
  const path = `api/history/${job.metadata.uid}`;
  await server.until(path, ({ diagnosis, findings }) => diagnosis?.message.includes('private') && findings.length > 0, 'all');
  const essence = ({ owner, labels, findings, diagnosis }) => ({
    owner,
    labels,
    findings: findings.map(({ code, message }) => ({ code, message })),
    diagnosis: diagnosis && { cause: diagnosis.cause, pod: diagnosis.pod, message: diagnosis.message },
  });
  const alive = essence(await server.get(jobPath(namespace, 'sft'), 'erin'));
  expect(alive).toMatchObject({ owner: 'ana', findings: [{ code: 'pods-outlive-job' }], diagnosis: { pod: 'sft-worker-1' } });

  await cluster.delete('pytorchjobs', namespace, 'sft');
  const past = await server.until(path, ({ goneAt }) => goneAt, 'erin');
  const [{ jobs }, file] = [await server.get('api/history?q=ana', 'erin'), await server.get(`${path}/record`, 'erin')];
  expect([past, ...jobs, file.trainwatch.job].map(essence)).toEqual([alive, alive, alive]);
  expect(past.findingHistory).toMatchObject(alive.findings);
  expect(JSON.stringify([past, jobs, file])).not.toContain('private');
  expect([past.progress, jobs[0].progress, file.evidence.logs]).toEqual([undefined, undefined, []]);
  const found = async (user) => (await server.get('api/history?q=private', user)).total;
  expect([await found('erin'), await found('all')]).toEqual([0, 1]);
});

test('a deletion that only a new list shows gives a full record', async () => {
  const namespace = 'missed';
  const { job } = await cluster.addPyTorchJob({ namespace, name: 'sft' });
  const labels = { stage: 'tuning' };
  const annotations = { owner: 'ana', 'trainwatch/link.run': 'https://example.com/7' };
  await cluster.patch('pytorchjobs', namespace, 'sft', { metadata: { labels, annotations: { ...annotations, key: 'hunter2' } } });
  const proxy = await ApiProxy.start(cluster);
  onTestFinished(() => proxy.close());
  const server = await serveWith(cluster.kubeconfigFor({ port: proxy.port }), namespace);
  proxy.intercept = ({ resource, isWatch }) => (resource === 'pytorchjobs' && isWatch ? { status: 410 } : undefined);
  proxy.drop('pytorchjobs');
  await cluster.delete('pytorchjobs', namespace, 'sft');
  const { items } = await server.until(`api/history/${job.metadata.uid}/record`, ({ trainwatch }) => trainwatch?.goneAt);
  const containerOf = ({ spec }) => spec.pytorchReplicaSpecs.Worker.template.spec.containers[0];
  const { image, resources } = containerOf(job);
  expect([items[0].metadata.labels, items[0].metadata.annotations]).toEqual([labels, annotations]);
  expect(containerOf(items[0])).toMatchObject({ image, resources });
});
