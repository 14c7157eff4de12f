// Delete, Run Again, and the commands for scripts.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { jobUrl } from '../../lib/api/paths';
import { scene } from '../../lib/jobs/scene.fixture';
import { waitFor } from '../support/cluster';
import { addFinishedJob } from '../support/finished-jobs';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { post, serverForSuite, stage } from './acting.fixture';

const site = serverForSuite({ crds: ['pytorchjobs', 'rayjobs', 'rayclusters'], standIns: ['kubelet'], proxied: true });
const live = () => scene('pytorchjob-healthy-running');
const finished = () => live().end('').says('Succeeded');
const jobNames = async ({ namespace, resource }) =>
  (await site.cluster.list(resource, namespace)).map(({ metadata }) => metadata.name);
const command = (...args) => runTrainwatch([...args, '--kubeconfig', site.cluster.kubeconfig]);

describe('Delete', () => {
  test('deletes the job and its pods, and its record stays', async () => {
    const job = await stage(site, live());
    const { plan, result } = await job.run('delete');
    expect(plan.pods.length).toBeGreaterThan(0);
    expect(result.gpusFreed).toBe(plan.gpusFreed);
    expect(await job.object()).toBeUndefined();
    const deleted = async () => (await (await fetch(`${site.server.url}api/history?namespace=${job.namespace}`)).json()).jobs;
    await expect.poll(deleted, { timeout: 15_000 }).toMatchObject([{ name: job.name }]);
    await job.podsBecome([]);
  });

  test('is not done while a finalizer holds the job', async () => {
    const job = await stage(site, live().patch('PyTorchJob', '', { metadata: { finalizers: ['example.com/hold'] } }));
    const { result } = await job.run('delete', { outcome: 'unconfirmed' });
    expect(result.message).toContain('example.com/hold');
  });

  test('is refused while another RayJob runs on its cluster', async () => {
    const host = scene('rayjob-submitter-done-not-recorded');
    const job = await stage(site, host);
    const spec = { entrypoint: 'train', clusterSelector: { 'ray.io/cluster': host.job.status.rayClusterName } };
    await site.cluster.create({
      apiVersion: 'ray.io/v1',
      kind: 'RayJob',
      metadata: { namespace: job.namespace, name: 'guest' },
      spec,
    });
    for (const action of ['delete', 'run-again'])
      expect(await job.plan(action)).toMatchObject({ offered: false, reason: expect.stringContaining('guest') });
    const setGuest = (jobDeploymentStatus) =>
      site.cluster.patch(job.resource, job.namespace, 'guest/status', { status: { jobDeploymentStatus } });
    await setGuest('Complete');
    expect(await job.plan('delete')).toMatchObject({ offered: true });

    await setGuest('Running');
    // As after `kubectl delete --cascade=orphan`.
    await site.cluster.patch('rayclusters.ray.io', job.namespace, host.job.status.rayClusterName, {
      metadata: { ownerReferences: null },
    });
    await site.cluster.patch(job.resource, job.namespace, job.name, { metadata: { finalizers: null } });
    await site.cluster.delete(job.resource, job.namespace, job.name);
    await expect
      .poll(() => job.plan('clean-up', { orphans: true }), { timeout: 20_000 })
      .toMatchObject({ offered: false, reason: expect.stringContaining('guest') });
  });
});

describe('Run Again', () => {
  test('copies a finished job once, and leaves it as it is', async () => {
    const job = await stage(site, finished());
    const { plan, result } = await job.run('run-again');
    const name = result.created.split('/').at(-1);
    expect(plan).toMatchObject({ confirmByName: false, copy: { manifest: expect.stringContaining(`name: ${name}`) } });
    await job.confirm('run-again', plan);
    expect(await jobNames(job)).toEqual([job.name, name]);
    const copy = await site.cluster.get(job.resource, job.namespace, name);
    expect(copy.status).toBeUndefined();
    expect(Object.keys(copy.spec.pytorchReplicaSpecs)).toEqual(['Master', 'Worker']);
    expect((await job.plan('run-again')).warnings[0]).toContain(name);
  });

  test('deletes a live job only if its copy would be accepted', async () => {
    const job = await stage(site, live());
    site.proxy.intercept = ({ method, resource }) =>
      method === 'POST' && resource === 'pytorchjobs' ? { status: 422 } : undefined;
    await job.run('run-again', { outcome: 'failed' }).finally(() => site.proxy.restore());
    expect(await jobNames(job)).toEqual([job.name]);

    const { plan, result } = await job.run('run-again');
    expect(plan.confirmByName).toBe(true);
    expect(await jobNames(job)).toEqual([result.created.split('/').at(-1)]);
    await job.podsBecome([]);
  });

  test('gives the manifest if the job is deleted and its copy is then refused', async () => {
    const job = await stage(site, live());
    let posts = 0;
    site.proxy.intercept = ({ method, resource }) =>
      method === 'POST' && resource === 'pytorchjobs' && ++posts === 2 ? { status: 422 } : undefined;
    const { plan, result } = await job.run('run-again', { outcome: 'failed' }).finally(() => site.proxy.restore());
    expect(result).toMatchObject({ manifest: plan.copy.manifest, message: expect.stringContaining('The old job is deleted') });
    expect(await jobNames(job)).toEqual([]);
  });

  test('gives a batch Job a selector of its own', async () => {
    const spec = {
      parallelism: 2,
      template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'train' }] } },
    };
    await site.cluster.create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { namespace: 'batch', name: 'old' }, spec });
    await waitFor('its pods to run', async () => (await site.cluster.get('jobs.batch', 'batch', 'old')).status.ready === 2);
    expect(await command('run-again', 'job/old', '-n', 'batch', '--yes')).toMatchObject({ code: 0 });
    const pods = expect.stringMatching(/^old-r[0-9a-f]{4}-/);
    await expect.poll(() => site.cluster.podNames('batch'), { timeout: 30_000 }).toEqual([pods, pods]);
  });

  test("in header mode it needs the person's right, and the administrator's consent", async () => {
    const job = await stage(site, finished());
    const rule = (apiGroup, resource, verbs) => ({ apiGroups: [apiGroup], resources: [resource], verbs });
    for (const [user, verbs] of Object.entries({ alice: ['get', 'create'], bob: ['get'], carol: [] }))
      await site.cluster.grant(
        user,
        [rule('', 'pods', ['list']), rule('kubeflow.org', 'pytorchjobs', ['list', ...verbs])],
        job.namespace,
      );
    const args = ['serve', '--kubeconfig', site.cluster.kubeconfig, '--auth', 'header'];
    const servers = await Promise.all([startTrainwatch(args), startTrainwatch([...args, '--run-again-as-server'])]);
    const run = async (server, user) => {
      const url = server.url + jobUrl(job, 'actions/run-again');
      const headers = { 'kubeflow-userid': user };
      const { id = 'none' } = await (await fetch(url, { headers })).json();
      const { status, body } = await post(url, { planId: id }, headers);
      return `${status} ${body.outcome ?? body.error.message}`;
    };
    try {
      expect(await run(servers[0], 'alice')).toMatch(/^403 .*under its own account/);
      expect(await run(servers[1], 'bob')).toMatch(/^403 .*create pytorchjobs/);
      expect(await run(servers[1], 'carol')).toMatch(/^403 .*get pytorchjobs/);
      expect(await jobNames(job)).toEqual([job.name]);
      expect(await run(servers[1], 'alice')).toBe('200 done');
    } finally {
      await Promise.all(servers.map((server) => server.stop()));
    }
  });
});

describe('wait', () => {
  const waitOn = (job, ...args) => command('wait', `pytorchjob/${job.name}`, '-n', job.namespace, ...args);
  const isWatching = (job) =>
    site.cluster.audit
      .requests()
      .some(({ verb, resource, namespace }) => verb === 'watch' && resource === 'events' && namespace === job.namespace);

  test('follows a job to its success', async () => {
    const job = await stage(site, live());
    const waiting = waitOn(job);
    await waitFor('wait to watch', () => isWatching(job));
    await site.cluster.endPod(job.namespace, `${job.name}-master-0`);
    await job.run('complete');
    expect(await waiting).toMatchObject({ code: 0, stdout: 'The job succeeded.\n' });
  });

  test('gives the diagnosis of a failure', async () => {
    const job = await stage(site, live().end('worker-0', 137, { reason: 'OOMKilled' }).says('Failed'));
    expect(await waitOn(job)).toMatchObject({ code: 1, stdout: expect.stringMatching(/The job failed[^]*diagnosis \(.*memory/) });
  });

  test('ends at a finding only if asked to', async () => {
    const job = await stage(site, live().end('master'));
    const timedOut = await waitOn(job, '--timeout', '1s', '-o', 'json');
    expect([timedOut.code, JSON.parse(timedOut.stdout).outcome]).toEqual([2, 'timeout']);
    expect(await waitOn(job, '--fail-on', 'completion-not-recorded')).toMatchObject({ code: 1 });
  });

  test('takes no success from a job whose master still runs, and misses no failure that is deleted at once', async () => {
    expect(await waitOn(await stage(site, live().says('Succeeded')))).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('otherwise'),
    });
    const job = await stage(site, live());
    const waiting = waitOn(job);
    await waitFor('wait to watch', () => isWatching(job));
    await sleep(1000);
    await site.cluster.patch(job.resource, job.namespace, `${job.name}/status`, { status: live().says('Failed').job.status });
    await site.cluster.delete(job.resource, job.namespace, job.name);
    expect(await waiting).toMatchObject({ code: 1 });
  });

  test('cannot tell for a job that is missing or is deleted', async () => {
    const job = await stage(site, live());
    const waiting = waitOn(job);
    await waitFor('wait to watch', () => isWatching(job));
    await job.run('delete');
    expect(await waiting).toMatchObject({ code: 2, stdout: expect.stringContaining('deleted before') });
    expect(await waitOn({ ...job, name: 'none' })).toMatchObject({ code: 2, stdout: '' });
    expect(JSON.parse((await waitOn({ namespace: 'none', name: 'none' }, '-o', 'json')).stdout)).toMatchObject({
      outcome: 'unknown',
      message: expect.stringContaining('The namespace none does not exist.'),
    });
  });
});

test('check selects by label, fails on what it is told to, and notes a namespace that does not exist', async () => {
  await addFinishedJob(site.cluster, { namespace: 'check', name: 'kept', cleanPodPolicy: 'None' });
  await site.cluster.patch('pytorchjobs', 'check', 'kept', { metadata: { labels: { team: 'vision' } } });
  const codeOf = async (...args) => (await command('check', '-n', 'check', ...args)).code;
  expect(await codeOf('--fail-on', 'failed,disagreement')).toBe(0);
  expect(await codeOf('--fail-on', 'notice', '-l', 'team=vision')).toBe(1);
  expect(await codeOf('--fail-on', 'notice', '-l', 'team!=vision')).toBe(0);
  expect(await codeOf('--fail-on', 'failed, notice', '-l', 'team=speech', '-l', 'team')).toBe(0);
  expect(await codeOf('--fail-on', 'anything')).toBe(2);
  // That address is no Prometheus.
  expect(await codeOf('--fail-on', 'gpus-idle', '--prometheus-url', site.server.url)).toBe(2);
  expect((await command('check', '-n', 'chek')).stdout).toContain('Note: The namespace chek does not exist.');
});

test('a command finds any Job that it names, and names the owner of a part', async () => {
  const spec = { suspend: true, template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'tool' }] } } };
  await site.cluster.create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { namespace: 'named', name: 'plain' }, spec });
  expect(await command('check', 'job/plain', '-n', 'named')).toMatchObject({ code: 0, stdout: expect.stringContaining('plain') });
  expect(await command('delete', 'job/plain', '-n', 'named', '--dry-run')).toMatchObject({ code: 0 });
  const { namespace, name } = await stage(site, scene('rayjob-submitter-done-not-recorded'));
  expect((await command('check', `job/${name}`, '-n', namespace)).stderr).toContain(`is a part of RayJob ${name}`);
});

test.each([
  [['pytorchjb/sft'], 'is not a kind of training job'],
  [['pytorchjob/sft', '-l', 'team=vision'], 'not both'],
  [['--fail-on', 'gpus-idle'], 'needs --prometheus-url'],
  [['--fail-on', 'training-stalled', '--logs', 'off'], 'comes from logs'],
])('check %j is refused', async (args, cause) => {
  expect(await command('check', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
