import { expect, test } from 'vitest';
import { connect } from '../../lib/sources/cluster/connection';
import { listAll } from '../../lib/sources/cluster/list';
import { readEntry } from '../../lib/model/capacity/read-entry';
import { CATALOG } from '../../lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '../../lib/model/objects/accelerators';
import { PODS } from '../../lib/model/objects/resources';
import { trim } from '../../lib/model/objects/trim';
import { CASE_NAMES, scene } from '../../lib/judge/scene.fixture';
import { replay } from '../../lib/sandbox/recording';
import { startCluster } from '../support/cluster';

const gpu = { limits: { 'nvidia.com/gpu': '2' } };

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const term = {
  matchExpressions: [{ key: 'pool', operator: 'In', values: ['a', 'b'] }],
  matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: ['gpu-1'] }],
};

/** It has the fields that no recorded pod has. */
const unusual = () =>
  scene('pytorchjob-healthy-running')
    .end('master', -1, { reason: 'Error' })
    .patch('Pod', '', {
      metadata: { generation: 3 },
      status: {
        podIP: '10.1.2.3',
        podIPs: [{ ip: '10.1.2.3' }],
        resourceClaimStatuses: [{ name: 'own', resourceClaimName: 'made' }],
      },
      spec: {
        nodeName: null,
        volumes: [{ name: 'shm', emptyDir: {} }],
        schedulerName: 'volcano',
        priority: 2_000_000_000,
        priorityClassName: 'system-cluster-critical',
        resources: { requests: { cpu: '96' } },
        nodeSelector: { model: 'h100' },
        affinity: {
          nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [term] } },
          podAffinity: { [REQUIRED]: [{ topologyKey: 'rack' }] },
        },
        resourceClaims: [
          { name: 'own', resourceClaimTemplateName: 'gpu' },
          { name: 'common', resourceClaimName: 'shared' },
        ],
        schedulingGates: [{ name: 'kueue.x-k8s.io/topology' }],
        readinessGates: [{ conditionType: 'a.example/b' }],
        initContainers: [{ name: 'side', image: 'x', restartPolicy: 'Always', resources: gpu }],
      },
    })
    .with((one) => (one.all('Pod', 'master')[0].spec.containers[0].volumeMounts = [{ name: 'shm', mountPath: '/dev/shm' }]))
    .with((one) => (one.all('Pod', 'master')[0].status.containerStatuses[0].state.terminated.message = 'défaillance 💥'));

test('a pod that is listed as protobuf is trimmed to just what its JSON is, across pages, and a refusal keeps its words', async () => {
  const cluster = await startCluster({ crds: [], controllers: false, standIns: false });
  try {
    const scenes = [unusual(), ...CASE_NAMES.map(scene)];
    const podsOf = ({ items, label }, index) =>
      replay({ items: items.filter(({ kind }) => kind === 'Pod'), now: label.now }, Date.now(), `case-${index}`);
    await cluster.restore(scenes.flatMap(podsOf));
    const plain = podsOf(scene('pytorchjob-healthy-running'), 0)[0];
    await cluster.restore(
      Array.from({ length: 400 }, (_, index) => ({
        ...plain,
        metadata: { ...plain.metadata, name: `more-${index}`, uid: `more-${index}` },
      })),
    );

    const trimmed = (raw) => trim(raw, PODS, 'v1', CATALOG.trimRules(DEFAULT_ACCELERATORS));
    const collection = { apiVersion: 'v1', resource: 'pods' };
    const { items } = await listAll(connect({ kubeconfig: cluster.kubeconfig }).client, collection, (raw) => raw);
    expect(items.length).toBeGreaterThan(500);
    expect(items[0].spec.containers[0]).not.toHaveProperty('image');
    expect(items.map(trimmed)).toEqual((await cluster.list('pods')).map(trimmed));
    expect(items.map(trimmed)).toContainEqual(
      expect.objectContaining({
        generation: 3,
        ip: '10.1.2.3',
        schedulerName: 'volcano',
        schedulingGates: ['kueue.x-k8s.io/topology'],
        hasShmVolume: true,
        requests: expect.objectContaining({ cpu: 96 }),
        claimNames: ['made', 'shared'],
      }),
    );

    expect(items.map(trimmed)).toContainEqual(expect.objectContaining({ draResource: 'nvidia.com/gpu' }));
    expect(items[0].spec.tolerations).toContainEqual({
      key: 'node.kubernetes.io/not-ready',
      operator: 'Exists',
      value: '',
      effect: 'NoExecute',
    });

    const wishes = items.map((raw) => readEntry(raw, PODS, CATALOG.trimRules(DEFAULT_ACCELERATORS).accelerators));
    expect(wishes).toContainEqual(
      expect.objectContaining({ priority: 2_000_000_000, selector: { model: 'h100' }, terms: [term], dependsOnPods: true }),
    );

    const stranger = connect({ kubeconfig: cluster.kubeconfigFor({ user: 'carol' }) });
    await expect(listAll(stranger.client, collection, trimmed)).rejects.toThrow(/^pods is forbidden: User "carol"/);
  } finally {
    await cluster.stop();
  }
});
