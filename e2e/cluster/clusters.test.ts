// One server on two real API servers. The tests follow one another, and the last ones freeze and kill a cluster.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { jobUrl, parseJobId } from '../../lib/api/paths';
import { writeJointKubeconfig } from '../../lib/sandbox/control-plane';
import { failedJob, runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { MINUTE } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import { startCluster, waitFor } from '../support/cluster';
import { addFinishedJob } from '../support/finished-jobs';
import { startReceiver } from '../support/receiver';
import { openStream } from '../support/stream';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { post } from './acting.fixture';

const WEST = 'arn:aws:eks:us-west-2:1:cluster/west';
const IN_WEST = `cluster=${encodeURIComponent(WEST)}`;
const JOBS = 'pytorchjobs.kubeflow.org';
const READ = ['get', 'list', 'watch'];
const VIEW = [
  { apiGroups: ['kubeflow.org', 'batch', 'kueue.x-k8s.io'], resources: ['*'], verbs: READ },
  { apiGroups: [''], resources: ['pods', 'pods/log', 'events'], verbs: READ },
];
const WORKLOAD = 'pytorchjob-sent-1a2b3';

const history = mkdtempSync(join(tmpdir(), 'trainwatch-clusters-'));
const servers = [];
let east, west, kubeconfig, webhook, server, viewer, team;

const eastId = (name, namespace = 'ml') => `east:${namespace}/${JOBS}/${name}`;
const westId = (name, namespace = 'ml') => `${encodeURIComponent(WEST)}:${namespace}/${JOBS}/${name}`;
const urlOf = (id, below) => jobUrl(parseJobId(id), below);
const clustersIn = ({ jobs }, name) => [...jobs.values()].filter((job) => job.name === name).map(({ cluster }) => cluster);
const statesIn = ({ sync }) => sync?.clusters.map(({ state }) => state).join();

async function serve(args, contexts = ['east', WEST]) {
  const started = await startTrainwatch([
    'serve',
    '--kubeconfig',
    kubeconfig,
    ...contexts.flatMap((name) => ['--context', name]),
    ...args,
  ]);
  servers.push(started);
  const ask = async (path, user) => {
    const reply = await fetch(started.url + path, { headers: user ? { 'kubeflow-userid': user } : {} });
    const text = await reply.text();
    return { status: reply.status, text, body: text.startsWith('{') ? JSON.parse(text) : undefined };
  };
  return { ...started, ask, get: async (path, user) => (await ask(path, user)).body };
}

/** The objects of a job that has just failed. With `role`, it is that part of a MultiKueue job. */
function failed(name, role) {
  const outline = { kind: 'PyTorchJob', namespace: 'ml', name, replicas: { Master: 1 }, restartPolicy: 'Never', gpus: 1 };
  const { job, pods } = runningJob(outline, Date.now() - 5 * MINUTE, () => 'node-1');
  for (const pod of pods) pod.status = endedStatus(pod, { exitCode: 1, at: Date.now() });
  return asPart(failedJob(job, pods, Date.now()), pods, role);
}

function asPart(job, pods, role) {
  job.metadata.labels = { ...job.metadata.labels, ...(role && { 'kueue.x-k8s.io/prebuilt-workload-name': WORKLOAD }) };
  if (role === 'worker') job.metadata.labels['kueue.x-k8s.io/multikueue-origin'] = 'multikueue';
  if (role !== 'manager') return [job, ...pods];
  job.spec.runPolicy = { ...job.spec.runPolicy, managedBy: 'kueue.x-k8s.io/multikueue' };
  return [job];
}

beforeAll(async () => {
  const start = () => startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  [east, west, webhook] = await Promise.all([start(), start(), startReceiver()]);
  kubeconfig = writeJointKubeconfig([
    { context: 'east', plane: east.plane },
    { context: WEST, plane: west.plane },
  ]);
  for (const [cluster, workers, said] of [
    [east, 2, 'in the east'],
    [west, 5, 'in the west'],
  ]) {
    await cluster.addPyTorchJob({ namespace: 'ml', name: 'same', workers });
    cluster.logs.set({ namespace: 'ml', pod: 'same-master-0' }, `${said}\n`);
    await addFinishedJob(cluster, { namespace: 'ml', name: 'done' });
    for (const name of ['a', 'b']) await addFinishedJob(cluster, { namespace: 'auto', name });
  }
  await west.addPyTorchJob({ namespace: 'ml', name: 'only-west' });
  await Promise.all([east.grant('alice', VIEW, 'ml'), east.grant('bob', VIEW, 'ml'), west.grant('bob', VIEW, 'ml')]);

  // It has been a server for the west alone.
  await west.restore(failed('earlier'));
  const alone = await serve(['--history', history], [WEST]);
  await waitFor('a record', () => readdirSync(history).some((name) => name.includes('earlier')));
  await west.delete('pytorchjobs', 'ml', 'earlier');
  const past = await waitFor('its deletion', async () => (await alone.get('api/history')).jobs[0]);
  expect(past).toMatchObject({ id: `ml/${JOBS}/earlier`, cluster: WEST });
  await alone.stop();

  const reclaim = ['--reclaim', 'on', '--reclaim-namespace', 'auto', '--reclaim-max-jobs', '1'];
  const notify = ['--webhook-url', webhook.url, '--public-url', 'https://ml.example.com/'];
  [server, team] = await Promise.all([
    serve(['--history', history, '--log-rate', '20', '--grace', '2s', ...reclaim, ...notify]),
    serve(['--auth', 'header', '--webhook-url', `${webhook.url}/east`, '--notify-cluster', 'east']),
  ]);
  viewer = await openStream(server.url);
  await viewer.until('both to be live', ({ sync }) => sync?.state === 'live');
  await waitFor('the same for a person', async () => statesIn(await team.get('api/jobs', 'bob')) === 'live,live');
});

afterAll(async () => {
  viewer?.close();
  webhook?.stop();
  west?.thawApiServer();
  await Promise.all(servers.map((one) => one.kill()));
  await Promise.all([east?.stop(), west?.stop()]);
  rmSync(history, { recursive: true, force: true });
});

describe('a job of one name in both', () => {
  test('is two rows, each with its own pods and logs', async () => {
    expect([eastId('same'), westId('same')].map((id) => viewer.jobs.get(id))).toMatchObject([
      { cluster: 'east', replicas: [{}, { phases: { Running: 2 } }] },
      { cluster: WEST, replicas: [{}, { phases: { Running: 5 } }] },
    ]);
    expect(await server.get(urlOf(westId('same')))).toMatchObject({ id: westId('same'), cluster: WEST, pods: { length: 6 } });
    expect((await server.ask(`${urlOf(eastId('same'), 'logs')}&pod=same-master-0&download=true`)).text).toContain('in the east');
    expect((await server.ask(`${urlOf(westId('same'), 'logs')}&pod=same-master-0&download=true`)).text).toContain('in the west');
    expect(clustersIn(await server.get(`api/jobs?${IN_WEST}`), 'same')).toEqual([WEST]);
    expect((await server.get('api/session')).connected.map(({ name }) => name)).toEqual(['east', WEST]);
  });

  test('is told apart by a search, in the API and in check', async () => {
    const check = ['check', '--kubeconfig', kubeconfig, '--context', 'east', '--context', WEST, '--logs', 'off', '-o', 'json'];
    for (const [q, expected] of [
      ['kind=pytorchjob same-worker-4', { jobs: [{ id: westId('same') }] }],
      [
        'cluster=east same-worker-4 ns=ml',
        { jobs: [], noMatch: { reason: 'together', terms: ['cluster=east', 'same-worker-4'] } },
      ],
    ]) {
      expect(await server.get(`api/jobs?${new URLSearchParams({ q })}`)).toMatchObject(expected);
      expect(JSON.parse((await runTrainwatch([...check, '-q', q])).stdout)).toMatchObject(expected);
    }
    for (const route of ['jobs', 'history'])
      expect(await server.ask(`api/${route}?q=%22open`)).toMatchObject({ status: 400, text: expect.stringContaining('quote') });
  });

  test('is refused by every route that does not name its cluster, and a job that only one has is not', async () => {
    for (const below of ['', '/logs', '/yaml', '/record', '/stream', '/capacity', '/actions/clean-up'])
      expect(await server.ask(`api/jobs/ml/${JOBS}/same${below}`), below).toMatchObject({
        status: 409,
        body: { error: { code: 'ambiguous' } },
      });
    expect((await server.get(`api/jobs/ml/${JOBS}/only-west`)).id).toBe(westId('only-west'));
    expect((await server.ask(`api/jobs/ml/${JOBS}/nowhere`)).status).toBe(404);
    expect((await server.get('api/jobs?cluster=north')).error.code).toBe('no-such-cluster');
  });

  test('has a plan for each, which the other refuses', async () => {
    const [there, here] = [westId('done'), eastId('done')].map((id) => server.url + urlOf(id, 'actions/clean-up'));
    const plan = await (await fetch(there)).json();
    expect(plan).toMatchObject({ job: westId('done'), cluster: WEST, offered: true });
    expect(plan.steps[0].command).toContain(WEST);
    const before = await Promise.all([east.podNames('ml'), west.podNames('ml')]);
    const noSuchJob = server.url + urlOf(eastId('only-west'), 'actions/clean-up');
    for (const [url, planId] of [
      [here, plan.id],
      [here, plan.id.split(':').at(-1)],
      [noSuchJob, plan.id],
      [there.split('?')[0], plan.id],
    ])
      expect((await post(url, { planId })).status, url).toBe(409);
    expect(await Promise.all([east.podNames('ml'), west.podNames('ml')])).toEqual(before);

    expect((await post(there, { planId: plan.id })).body.outcome).toBe('done');
    await expect.poll(() => west.podNames('ml')).not.toContain('done-worker-0');
    expect(await east.podNames('ml')).toEqual(before[0]);
  });
});

test('a person with a right in one cluster learns nothing of the other', async () => {
  const list = await team.get('api/jobs', 'alice');
  expect([...new Set(list.jobs.map(({ cluster }) => cluster))]).toEqual(['east']);
  expect(clustersIn(await team.get('api/jobs', 'bob'), 'same')).toEqual(['east', WEST]);
  const stream = await openStream(team.url, { headers: { 'kubeflow-userid': 'alice' } });
  await stream.until('both to be live', ({ sync }) => sync?.state === 'live');
  stream.close();
  expect([...stream.jobs.keys()].sort()).toEqual(list.jobs.map(({ id }) => id).sort());
  for (const below of ['', 'logs', 'yaml', 'record', 'stream', 'capacity', 'actions/clean-up'])
    expect((await team.ask(urlOf(westId('same'), below), 'alice')).status, below).toBe(403);
  expect((await team.get(`api/jobs/ml/${JOBS}/same`, 'alice')).id).toBe(eastId('same'));
  const hidden = await team.ask(`api/jobs/ml/${JOBS}/only-west`, 'alice');
  expect(hidden.text).toBe((await team.ask(`api/jobs/ml/${JOBS}/nowhere`, 'alice')).text.replace('nowhere', 'only-west'));
  expect((await team.get('api/report?by=cluster', 'alice')).groups.map(({ key }) => key)).toEqual(['east']);
});

test('a probe, which needs no login, names no cluster', async () => {
  const { status, text } = await team.ask('readyz?cluster=north');
  expect([status, text.includes(WEST)]).toEqual([404, false]);
});

test('a MultiKueue job is one row with its pods, and each part links to the other', async () => {
  const outline = { kind: 'PyTorchJob', namespace: 'ml', name: 'sent', replicas: { Master: 1, Worker: 1 }, gpus: 1 };
  const part = (role) => {
    const { job, pods } = runningJob(outline, Date.now() - MINUTE, () => 'node-2');
    return asPart(job, pods, role);
  };
  await east.restore(part('manager'));
  await expect.poll(() => clustersIn(viewer, 'sent')).toEqual(['east']);
  await west.restore(part('worker'));
  await expect.poll(() => viewer.jobs.get(westId('sent'))).toMatchObject({ gpusHeld: 2, multiKueue: { other: eastId('sent') } });
  expect(clustersIn(viewer, 'sent')).toEqual([WEST]);
  expect((await server.get(urlOf(eastId('sent')))).multiKueue).toMatchObject({ role: 'manager', other: westId('sent') });
  expect(clustersIn(await team.get('api/jobs', 'alice'), 'sent')).toEqual(['east']);
  expect((await team.get(urlOf(eastId('sent')), 'alice')).multiKueue.other).toBeUndefined();
});

test('each cluster tells of its own failures, and a MultiKueue job fails once', async () => {
  await west.restore([...failed('sent-and-lost', 'worker'), ...failed('broken')]);
  await viewer.until('the copy', () => viewer.job('sent-and-lost')?.state === 'Failed');
  await east.restore([...failed('sent-and-lost', 'manager'), ...failed('broken')]);
  const told = (name, to = '/') =>
    webhook.posts.flatMap(({ path, body }) => (path === to ? body.incidents : [])).filter(({ job }) => job === name);
  await expect.poll(() => told('broken').length).toBe(2);
  const links = told('broken').map(({ cluster, link }) => [cluster, new URL(link).searchParams.get('job')]);
  expect(Object.fromEntries(links)).toEqual({ east: eastId('broken'), [WEST]: westId('broken') });
  await expect.poll(() => told('sent-and-lost').map(({ cluster }) => cluster)).toEqual([WEST]);
  // Where only the manager's cluster is told of, its failure is no repeat.
  for (const name of ['broken', 'sent-and-lost'])
    await expect.poll(() => told(name, '/east')).toMatchObject([{ cluster: 'east' }]);
});

test('history, report and metrics cover all or one, and what was stored before is still there', async () => {
  await Promise.all([east, west].map((cluster) => cluster.delete('pytorchjobs', 'ml', 'broken')));
  const idsIn = async (query) => (await server.get(`api/history?${query}`)).jobs.map(({ id }) => id).sort();
  await expect.poll(() => idsIn('')).toEqual([westId('broken'), westId('earlier'), eastId('broken')]);
  expect(await idsIn('cluster=east')).toEqual([eastId('broken')]);
  expect(await idsIn(`job=${encodeURIComponent(westId('broken'))}`)).toEqual([westId('broken')]);
  expect((await server.get(`api/history?job=ml/${JOBS}/broken`)).error.code).toBe('ambiguous');
  const { jobs, next } = await server.get('api/history?limit=2');
  expect(await idsIn(`after=${encodeURIComponent(next)}`)).toEqual([westId('earlier')]);
  for (const { uid, id } of jobs) expect((await server.get(`api/history/${uid}`)).id).toBe(id);
  expect(readdirSync(join(history, 'clusters'))).toEqual(['east']);

  const [all, ...each] = await Promise.all(
    ['by=cluster', 'cluster=east', IN_WEST].map((query) => server.get(`api/report?${query}`)),
  );
  expect(Object.fromEntries(all.groups.map(({ key, jobs }) => [key, jobs]))).toEqual({
    east: each[0].totals.jobs,
    [WEST]: each[1].totals.jobs,
  });
  expect(all.incidents.filter(({ job }) => job.endsWith('/sent-and-lost'))).toMatchObject([{ cluster: WEST }]);
  const fromFolder = JSON.parse((await runTrainwatch(['report', '--history', history, '--by', 'cluster', '-o', 'json'])).stdout);
  expect(fromFolder.incidents.map(({ job }) => job)).toEqual(expect.arrayContaining([eastId('broken'), westId('earlier')]));
  // No kubeconfig is given.
  const named = (...names) => runTrainwatch(['report', '--history', history, ...names.flatMap((name) => ['--context', name])]);
  expect((await named('east', WEST)).stdout).toContain('broken');
  expect((await named('north')).stderr).toContain(`no records of north. It has those of ${WEST} and east.`);

  const { text } = await server.ask('metrics');
  expect(text.match(/^trainwatch_live\b.*/gm)).toEqual([
    `trainwatch_live{cluster="east"} 1`,
    `trainwatch_live{cluster="${WEST}"} 1`,
  ]);
  expect(text.split('\n').filter((line) => /^\w/.test(line) && !line.includes('cluster='))).toEqual(['trainwatch_streams 1']);
  expect((await server.ask('metrics?cluster=east')).text).not.toContain(WEST);
});

test('automatic clean-up keeps to its limit in each cluster', async () => {
  const heldBack = () => [...viewer.jobs.values()].filter(({ reclaim }) => reclaim?.heldBack?.includes('limit of 1 job'));
  await expect
    .poll(() =>
      heldBack()
        .map(({ cluster }) => cluster)
        .sort(),
    )
    .toEqual([WEST, 'east']);
  for (const cluster of [east, west])
    await expect.poll(async () => (await cluster.podNames('auto')).filter((name) => name.includes('worker'))).toHaveLength(2);
});

describe('a cluster that fails holds up no other', () => {
  async function expectEastToWork(running, user) {
    for (const path of ['api/jobs', 'api/history', 'api/report', 'api/capacity', urlOf(eastId('same'), 'actions/clean-up')])
      expect((await running.ask(path, user)).status, path).toBe(200);
    expect(clustersIn(await running.get('api/jobs', user), 'same')).toContain('east');
    expect((await running.ask('readyz')).status).toBe(200);
  }

  test('frozen, before and after that is noticed, and at the start', async () => {
    west.freezeApiServer();
    // Nobody has reviewed this person yet.
    await east.grant('carol', VIEW, 'ml');
    // The reply has not waited for the reviews to fail.
    expect((await team.get('api/jobs', 'carol')).sync.clusters[1].problem).toContain('slow to check');
    await expectEastToWork(team, 'carol');
    await east.endPod('ml', 'same-worker-0', 1);
    await viewer.until('the change', () => viewer.jobs.get(eastId('same')).replicas[1].phases.Failed);

    const late = await serve([], [WEST, 'east']);
    await expect.poll(async () => (await late.get('api/jobs')).sync.clusters[1].state).toBe('live');
    expect((await late.get('api/jobs')).sync.problem).toContain(WEST);
    await expectEastToWork(late);
    await late.kill();

    await viewer.until('the west to be stale', () => statesIn(viewer) === 'live,stale');
    await expectEastToWork(server);
    west.thawApiServer();
    await viewer.until('both to be live', ({ sync }) => sync.state === 'live');
    expect([...viewer.jobs.values()].filter(({ stale }) => stale)).toEqual([]);
  });

  test('killed: its rows stay and are marked, and nothing is guessed about it', async () => {
    await west.killApiServer();
    await viewer.until('the west to be stale', () => statesIn(viewer) === 'live,stale');
    expect(viewer.sync).toMatchObject({ state: 'stale', problem: expect.stringMatching(`^${WEST}: `) });
    expect(clustersIn(viewer, 'same').sort()).toEqual([WEST, 'east']);
    for (const { cluster, stale = false } of viewer.jobs.values()) expect(stale).toBe(cluster === WEST);
    expect(clustersIn(viewer, 'sent').sort()).toEqual([WEST, 'east']);
    expect((await server.get(`api/jobs/ml/${JOBS}/done`)).error.code).toBe('ambiguous');
    expect((await server.get('api/jobs?cluster=east')).sync.state).toBe('live');
    for (const route of ['jobs', 'history'])
      expect((await server.get(`api/${route}?q=zebra`)).noMatch).toMatchObject({
        certain: false,
        notes: [expect.stringContaining(WEST)],
      });
    await expectEastToWork(server);
    await expectEastToWork(team, 'bob');
  });

  test('waiting for a login', async () => {
    const waits = { apiVersion: 'client.authentication.k8s.io/v1', interactiveMode: 'Never', command: 'sleep', args: ['30'] };
    const login = await serve(['--kubeconfig', `login=${west.kubeconfigFor({ credentials: { exec: waits } })}`], ['east']);
    await expect.poll(async () => statesIn(await login.get('api/jobs'))).toBe('live,syncing');
    expect((await login.get('api/jobs')).sync.problem).toBe('login: Trainwatch is waiting for its login.');
    await expectEastToWork(login);
  });
});
