// Delete, and the commands for scripts.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { waitFor } from '../support/cluster';
import { addFinishedJob } from '../support/finished-jobs';
import { runTrainwatch } from '../support/trainwatch';
import { serverForSuite, stage } from './acting.fixture';

const site = serverForSuite({ crds: ['pytorchjobs', 'rayjobs', 'rayclusters'], standIns: ['kubelet'], proxied: true });
const live = () => scene('pytorchjob-healthy-running');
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

  test('does not take a lost right for a deletion', async () => {
    const job = await stage(site, live());
    const everything = { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] };
    const revoke = await site.cluster.grant('dana@example.com', [everything], job.namespace);
    const kubeconfig = site.cluster.kubeconfigFor({ user: 'dana@example.com' });
    const waiting = runTrainwatch(['wait', `pytorchjob/${job.name}`, '-n', job.namespace, '--kubeconfig', kubeconfig]);
    await waitFor('wait to watch', () => isWatching(job));
    await revoke();
    const { code, stdout } = await waiting;
    expect([code, stdout]).toEqual([2, expect.stringMatching(/^You may no longer list pytorchjobs/)]);
  });

  test('times out while the first list is still not answered', async () => {
    const job = await stage(site, live());
    site.proxy.intercept = ({ resource, isWatch }) => (resource === 'pods' && !isWatch ? new Promise(() => {}) : undefined);
    const args = ['-n', job.namespace, '--kubeconfig', site.cluster.kubeconfigFor({ port: site.proxy.port })];
    const waiting = runTrainwatch(['wait', `pytorchjob/${job.name}`, ...args, '--timeout', '2s', '-o', 'json']);
    const { stdout } = await waiting.finally(() => site.proxy.restore());
    expect(JSON.parse(stdout)).toMatchObject({ outcome: 'timeout', message: expect.stringContaining('has not answered yet') });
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
