// Run Again, with Kubernetes' own garbage collector and Job controller.
import { execFile } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { asScript } from '../../components/actions/wording';
import { jobUrl } from '../../lib/api/paths';
import { scene } from '../../lib/judge/scene.fixture';
import { waitFor } from '../support/cluster';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { post, serverForSuite, stage } from './acting.fixture';

const site = serverForSuite({ crds: ['pytorchjobs'], standIns: ['kubelet'], proxied: true });
const live = () => scene('pytorchjob-healthy-running');
const finished = () => live().end('').says('Succeeded');
const jobNames = async ({ namespace, resource }) =>
  (await site.cluster.list(resource, namespace)).map(({ metadata }) => metadata.name);
const command = (...args) => runTrainwatch([...args, '--kubeconfig', site.cluster.kubeconfig]);

/** A running batch Job called `old`, with two pods. */
async function addBatchJob(namespace, { metadata, volumes } = {}) {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'train' }], volumes } };
  const spec = { parallelism: 2, template };
  const job = await site.cluster.create({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { namespace, name: 'old', ...metadata },
    spec,
  });
  await waitFor('its pods to run', async () => (await site.cluster.get('jobs.batch', namespace, 'old')).status.ready === 2);
  return job;
}

const runAgain = (namespace, ...args) => command('run-again', 'job/old', '-n', namespace, '--yes', ...args);
const batchJobsIn = (namespace) => jobNames({ namespace, resource: 'jobs.batch' });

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
  await addBatchJob('batch');
  expect(await runAgain('batch')).toMatchObject({ code: 0 });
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

describe('what the copy needs', () => {
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid }];
  const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };
  const add = (kind, namespace, name, owner, rest) =>
    site.cluster.create({
      apiVersion: 'v1',
      kind,
      metadata: { namespace, name, ownerReferences: owner && ownedBy(owner) },
      ...rest,
    });

  test.each([
    ['PersistentVolumeClaim', { persistentVolumeClaim: { claimName: 'data' } }, claim],
    ['ConfigMap', { configMap: { name: 'data' } }],
    ['Secret', { projected: { sources: [{ secret: { name: 'data' } }] } }],
  ])('a %s that the old job owns is a reason to refuse', async (kind, source, rest) => {
    const namespace = kind.toLowerCase();
    await add(kind, namespace, 'data', await addBatchJob(namespace, { volumes: [{ name: 'data', ...source }] }), rest);
    const { code, stderr } = await runAgain(namespace);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${kind} data`)]);
    expect(await batchJobsIn(namespace)).toEqual(['old']);
  });

  test('so is one that it owns through another object, and not one that it only uses', async () => {
    const job = await addBatchJob('chain', { volumes: [{ name: 'data', configMap: { name: 'data' } }] });
    await add('ConfigMap', 'chain', 'data', await add('ConfigMap', 'chain', 'between', job));
    expect((await runAgain('chain')).stderr).toContain('ConfigMap data');
    await site.cluster.patch('configmaps', 'chain', 'data', { metadata: { ownerReferences: null } });
    expect(await runAgain('chain')).toMatchObject({ code: 0 });
    expect(await site.cluster.get('configmaps', 'chain', 'data')).toBeDefined();
  });

  test('a Secret that cannot be read is named in a warning', async () => {
    await addBatchJob('unread', { volumes: [{ name: 'key', secret: { secretName: 'hub-key' } }] });
    await site.cluster.grant(
      'dana@example.com',
      [{ apiGroups: ['', 'batch'], resources: ['pods', 'jobs'], verbs: ['*'] }],
      'unread',
    );
    const kubeconfig = site.cluster.kubeconfigFor({ user: 'dana@example.com' });
    const { stdout } = await runTrainwatch(['run-again', 'job/old', '-n', 'unread', '--dry-run', '--kubeconfig', kubeconfig]);
    expect(stdout).toMatch(/Warnings[^]*cannot read who owns Secret hub-key/);
  });
});

describe('the copy never trains beside the old job', () => {
  test('it is not created while a finalizer holds the job, and its manifest is printed', async () => {
    await addBatchJob('held', { metadata: { finalizers: ['example.com/hold'] } });
    const { code, stdout, stderr } = await runAgain('held');
    expect(code).not.toBe(0);
    expect(stdout + stderr).toMatch(/example\.com\/hold[^]*kind: Job/);
    expect(await batchJobsIn('held')).toEqual(['old']);
  });

  async function pasteThePlan(namespace) {
    const { steps } = JSON.parse((await runAgain(namespace, '--dry-run', '-o', 'json')).stdout);
    const { kubectlPath, kubeconfig, plane } = site.cluster;
    const env = { PATH: dirname(kubectlPath) + delimiter + process.env.PATH, KUBECONFIG: kubeconfig, HOME: plane.folder };
    await promisify(execFile)('sh', ['-c', asScript(steps)], { env });
    return { code: 0 };
  }

  test.each([
    ['trainwatch', runAgain],
    ['kubectl', pasteThePlan],
  ])('%s creates it only when the last old pod has stopped', async (namespace, start) => {
    await addBatchJob(namespace);
    const [pod] = await site.cluster.podNames(namespace);
    await site.cluster.holdPod(namespace, pod);
    const running = start(namespace);
    await expect.poll(() => site.cluster.podNames(namespace), { timeout: 30_000 }).toEqual([pod]);
    await sleep(3000);
    expect(await batchJobsIn(namespace)).toEqual([]);
    await site.cluster.holdPod(namespace, pod, false);
    expect(await running).toMatchObject({ code: 0 });
    expect(await batchJobsIn(namespace)).toEqual([expect.stringMatching(/^old-r/)]);
  });
});

test('a copy drops the label that --tracking-label names', async () => {
  await addBatchJob('tracked', { metadata: { labels: { 'example.com/app': 'train', team: 'vision' } } });
  expect(await runAgain('tracked', '--tracking-label', 'example.com/app')).toMatchObject({ code: 0 });
  expect((await site.cluster.list('jobs.batch', 'tracked'))[0].metadata.labels).toEqual({ team: 'vision' });
});
