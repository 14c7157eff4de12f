// Nodes, ResourceClaims and AppWrappers, as the real API server serves them.
import { describe, expect, test } from 'vitest';
import { wrapped } from '../../lib/model/kinds/appwrapper/appwrapper.fixture';
import { scene } from '../../lib/judge/scene.fixture';
import { waitFor } from '../support/cluster';
import { openStream } from '../support/stream';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { serverForSuite, stage } from './acting.fixture';

const site = serverForSuite({ crds: ['pytorchjobs', 'appwrappers', 'kueue'], controllers: false, standIns: false }, [
  '--grace',
  '1s',
]);

const READ = ['get', 'list', 'watch'];

async function check(namespace, kubeconfig = site.cluster.kubeconfig) {
  const { stdout, stderr } = await runTrainwatch(['check', '--kubeconfig', kubeconfig, '-n', namespace, '-o', 'json']);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

async function watching(namespace, walk) {
  const viewer = await openStream(site.server.url, { query: `namespace=${namespace}` });
  try {
    await walk(viewer);
  } finally {
    viewer.close();
  }
}

describe('ResourceClaims', () => {
  test('their GPUs are counted live, in a plan and by check; where they are hidden, the row says so', async () => {
    const one = scene('pytorchjob-gpus-by-claim');
    const claims = one.all('ResourceClaim');
    const job = await stage(site, one.drop('ResourceClaim'));
    const { namespace, name } = job;
    await watching(namespace, async (viewer) => {
      await viewer.until('the row', () => viewer.job(name)?.replicas[1]?.phases.Running === 3);
      expect(viewer.job(name)).toMatchObject({ gpusHeld: 0 });
      for (const { apiVersion, kind, metadata, spec, status } of claims) {
        await site.cluster.create({ apiVersion, kind, metadata: { namespace, name: metadata.name }, spec });
        await site.cluster.patch('resourceclaims', namespace, `${metadata.name}/status`, { status });
      }
      await viewer.until('8 GPUs', () => viewer.job(name).gpusHeld === 8);
      expect(await job.plan('suspend')).toMatchObject({ gpusFreedByOperator: 8 });
      await site.cluster.delete('resourceclaims', namespace, claims[0].metadata.name);
      await viewer.until('6 GPUs', () => viewer.job(name).gpusHeld === 6);
    });
    expect((await check(namespace)).jobs).toMatchObject([{ gpusHeld: 6 }]);

    const rules = [{ apiGroups: ['', 'kubeflow.org'], resources: ['pods', 'pytorchjobs'], verbs: READ }];
    await site.cluster.grant('alice', rules, namespace);
    const { jobs } = await check(namespace, site.cluster.kubeconfigFor({ user: 'alice' }));
    expect(jobs).toMatchObject([{ gpusHeld: 0, findings: [], note: expect.stringContaining('not counted') }]);
  });
});

describe('Nodes', () => {
  test('a bad GPU comes and goes live, and shows when only one namespace is read', async () => {
    const one = scene('pytorchjob-gpu-unhealthy-under-running-pod-r519');
    for (const { apiVersion, kind, metadata, status } of one.all('Node'))
      await site.cluster.create({ apiVersion, kind, metadata: { name: metadata.name }, status });
    const { namespace, name } = await stage(site, one.drop('Node'));
    const finding = { code: 'node-unhealthy', message: expect.stringContaining('gpu-node-2 is unhealthy: 7 of its 8') };
    await watching(namespace, async (viewer) => {
      await viewer.until('the finding', () => viewer.job(name)?.findings[0]);
      expect(viewer.job(name)).toMatchObject({ findings: [finding], nodes: ['gpu-node-1', 'gpu-node-2'] });
      expect((await check(namespace)).jobs).toMatchObject([{ findings: [finding] }]);
      await site.cluster.patch('nodes', undefined, 'gpu-node-2/status', { status: { allocatable: { 'nvidia.com/gpu': '8' } } });
      await viewer.until('the finding to go', () => viewer.job(name).findings.length === 0);
    });
  });
});

describe('an AppWrapper', () => {
  test('has the one row, refuses what it would undo, and is suspended through its own spec', async () => {
    const job = await stage(site, wrapped('pytorchjob-healthy-running'));
    const { namespace } = job;
    await watching(namespace, (viewer) =>
      viewer.until('one row', () => viewer.jobs.size === 1 && viewer.job('wrap')?.replicas[1]?.phases.Running === 3),
    );
    expect(await job.plan('complete', { override: true })).toMatchObject({ offered: false });
    const inner = await fetch(`${site.server.url}api/jobs/${namespace}/pytorchjobs.kubeflow.org/llama-finetune/actions/suspend`);
    expect(await inner.json()).toMatchObject({
      offered: false,
      reason: expect.stringContaining('AppWrapper wrap owns this job'),
    });

    // No AppWrapper controller runs here, so the write lands and its effect never comes.
    const { plan } = await job.run('suspend', { outcome: 'unconfirmed' });
    expect(plan.podsRemovedByOperator).toHaveLength(4);
    expect((await job.object()).spec.suspend).toBe(true);
  });
});

describe('why a job waits', () => {
  const GPU = 'example.com/gpu';
  const KUEUE = 'kueue.x-k8s.io';

  async function addQueues(namespace, queueName) {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = ['v1beta1', 'v1beta2'].map((name, index) => ({ name, served: true, storage: index === 1, schema }));
    const flavors = (key, amount) => [
      {
        name: 'h100',
        resources: [
          { name: GPU, [key]: amount },
          { name: 'cpu', [key]: '99' },
        ],
      },
    ];
    const queues = [
      { kind: 'LocalQueue', metadata: { namespace, name: queueName }, spec: { clusterQueue: 'research' } },
      {
        kind: 'ClusterQueue',
        metadata: { name: 'research' },
        spec: { resourceGroups: [{ flavors: flavors('nominalQuota', '16') }] },
        status: { flavorsReservation: flavors('total', '12') },
      },
    ];
    for (const queue of queues) {
      const plural = `${queue.kind.toLowerCase()}s`;
      const scope = queue.metadata.namespace ? 'Namespaced' : 'Cluster';
      await site.cluster.create({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `${plural}.${KUEUE}` },
        spec: { group: KUEUE, scope, names: { kind: queue.kind, plural }, versions },
      });
      const path = `/apis/${KUEUE}/v1beta2${scope === 'Cluster' ? '' : `/namespaces/${namespace}`}/${plural}`;
      const body = { apiVersion: `${KUEUE}/v1beta2`, ...queue };
      await waitFor(`${plural} to be served`, () => site.cluster.admin.send('POST', path, { body }).catch(() => undefined));
    }
  }

  async function addNodes() {
    for (const [name, unschedulable] of [
      ['a', false],
      ['b', false],
      ['cordoned', true],
    ])
      await site.cluster.create({
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name },
        spec: { unschedulable },
        status: { capacity: { [GPU]: '8' } },
      });
    const notebook = (name, nodeName, gpus, phase) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace: 'notebooks', name, uid: name },
      spec: { nodeName, containers: [{ name: 'a', image: 'x', resources: { limits: { [GPU]: gpus } } }] },
      status: { phase },
    });
    await site.cluster.restore([
      notebook('one', 'a', '7', 'Running'),
      notebook('two', 'b', '5', 'Running'),
      notebook('done', 'b', '3', 'Succeeded'),
    ]);
  }

  test('it counts every pod, reads the quota, and shows each person only what they may see', async () => {
    const queued = () => {
      const one = scene('job-kueue-waiting-for-quota');
      const { podSets } = one.all('Workload')[0].spec;
      Object.assign(podSets[0], { count: 3 }).template.spec.containers[0].resources = { limits: { [GPU]: '4' } };
      return one;
    };
    const job = await stage(site, queued());
    const admission = { clusterQueue: 'research', podSetAssignments: [{ name: 'main', resourceUsage: { [GPU]: '12' } }] };
    await stage(site, queued().patch('Workload', '', { status: { admission } }), 'other-team');
    await Promise.all([addQueues(job.namespace, queued().all('Workload')[0].spec.queueName), addNodes()]);
    const view = { apiGroups: ['', 'batch', KUEUE], resources: ['*'], verbs: READ };
    await site.cluster.grant('admin', [view]);
    await site.cluster.grant('member', [view], job.namespace);
    await site.cluster.grant('planner', [view], job.namespace);
    await site.cluster.grant('planner', [{ ...view, resources: ['clusterqueues'] }]);

    const server = await startTrainwatch(['serve', '--kubeconfig', site.cluster.kubeconfig, '--auth', 'header']);
    try {
      await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
      const url = job.url('capacity').replace(site.server.url, server.url);
      const seenBy = async (user) => (await fetch(url, { headers: { 'kubeflow-userid': user } })).json();
      const asks = [{ resource: GPU, total: 12, largestPod: 4 }];
      const queue = { clusterQueue: 'research', quotas: [{ flavor: 'h100', resource: GPU, nominal: 16, reserved: 12 }] };
      const unknown = { unknown: expect.stringContaining('It needs the right') };
      expect(await seenBy('admin')).toEqual({
        asks,
        nodes: { gpus: [{ resource: GPU, total: 16, free: 4, mostOnOneNode: 3 }], readAt: expect.any(String) },
        queue: { ...queue, holders: [{ namespace: 'other-team', kind: 'Job', name: job.name, gpus: 12 }] },
      });
      expect(await seenBy('planner')).toEqual({ asks, nodes: unknown, queue: { ...queue, holders: [] } });
      expect(await seenBy('member')).toEqual({ asks, nodes: unknown, queue: unknown });
    } finally {
      await server.stop();
    }
  });
});
