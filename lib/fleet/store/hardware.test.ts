import { describe, expect, test } from 'vitest';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { scene } from '@/lib/judge/scene.fixture';
import { summaryOf } from '@/lib/judge/views/summary';
import { Store } from './store';

const GPU = 'nvidia.com/gpu';

describe('ResourceClaims', () => {
  const claimed = () => scene('pytorchjob-gpus-by-claim');
  const allocate = (one, results) => one.patch('ResourceClaim', '', { status: { allocation: { devices: { results } } } });
  const device = (driver, name, more = {}) => ({ request: 'r', driver, pool: 'node-1', device: name, ...more });

  test.each(['gpu.nvidia.com', 'gpu.amd.com', 'gpu.intel.com', 'gaudi.intel.com', 'neuron.aws.com', 'tpu.google.com'])(
    'the devices of %s count',
    (driver) => expect(allocate(claimed(), [device(driver, 'a')]).detail().gpusHeld).toBe(4),
  );

  test('network devices, compute domains and admin access do not', () => {
    const results = [
      device('gpu.nvidia.com', 'gpu-0'),
      device('gpu.nvidia.com', 'gpu-1', { adminAccess: true }),
      device('compute-domain.nvidia.com', 'channel-0'),
      device('dra.net', 'eth1'),
    ];
    expect(allocate(claimed(), results).detail().gpusHeld).toBe(4);
  });

  test('a claim that all pods share counts once, for as long as one of them runs', () => {
    const one = claimed();
    const resourceClaims = [{ name: 'gpu', resourceClaimName: one.all('ResourceClaim')[0].metadata.name }];
    one.patch('Pod', '', { spec: { resourceClaims }, status: { resourceClaimStatuses: null } });
    expect(one.detail().pods.map(({ gpus }) => gpus)).toEqual([2, 2, 2, 2]);
    expect([one.detail().gpusHeld, one.end('worker').detail().gpusHeld, one.end('master').detail().gpusHeld]).toEqual([2, 2, 0]);
  });

  test('v1alpha2 is read in its own shape', () => {
    const resourceHandles = [{ structuredData: { results: [{}, {}, {}] } }];
    const status = { driverName: 'gpu.resource.nvidia.com', allocation: { devices: null, resourceHandles } };
    expect(claimed().patch('ResourceClaim', '', { apiVersion: 'resource.k8s.io/v1alpha2', status }).detail().gpusHeld).toBe(12);
  });

  test('where they cannot be seen, the row says that its GPUs are not counted', () => {
    expect(claimed().detail().note).toBeUndefined();
    expect(claimed().drop('ResourceClaim').detail()).toMatchObject({ gpusHeld: 0, note: expect.stringContaining('not counted') });
  });

  test('a batch Job with a claim has a row', () => {
    const one = claimed().drop('Pod');
    const template = {
      spec: { containers: [{ name: 'a' }], resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] },
    };
    one.items = [{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'tune' }, spec: { template } }];
    expect(one.verdicts().map(({ subject }) => subject.name)).toEqual(['tune']);
  });
});

describe('Nodes', () => {
  const short = () => scene('pytorchjob-gpu-unhealthy-under-running-pod-r519');
  const healthy = () => short().patch('Node', '', { status: { allocatable: { [GPU]: '8' } } });
  const reporting = (type, status, reason = 'Reason', ago = 300) => {
    const one = healthy();
    const conditions = [{ type, status, reason, message: 'Its own words.', lastTransitionTime: one.ago(ago) }];
    return one.patch('Node', 'gpu-node-1', { status: { conditions } });
  };

  test.each([
    ['Ready', 'False'],
    ['Ready', 'Unknown'],
    ['DiskPressure', 'True'],
    ['NetworkUnavailable', 'True'],
    ['KernelDeadlock', 'True'],
    ['GpuXidError', 'True'],
    ['AcceleratedHardwareReady', 'False'],
    ['NeuronHealth', 'True', 'NeuronHasError_HBM_UNCORRECTABLE_ERROR'],
  ])('%s that is %s is quoted', (type, status, reason = 'Reason') => {
    const message = `Node gpu-node-1 is unhealthy: ${type} is ${status} (${reason}): Its own words.`;
    expect(reporting(type, status, reason).detail()).toMatchObject({
      gpusWasted: 0,
      findings: [{ code: 'node-unhealthy', message, nodes: ['gpu-node-1'] }],
    });
  });

  test.each([
    ['DiskPressure', 'False'],
    ['MemoryPressure', 'Unknown'],
    ['AcceleratedHardwareReady', 'True'],
    ['NeuronHealth', 'False', 'NeuronHasNoError'],
    ['SysctlChanged', 'True'],
    ['EtcdIsVoter', 'True'],
  ])('%s that is %s is no problem', (...condition) => expect(reporting(...condition).codes()).toEqual([]));

  test('nor is a cordon, a blip, a GPU that nobody holds, or a node that the job has left', () => {
    expect(
      healthy()
        .patch('Node', '', { spec: { unschedulable: true } })
        .codes(),
    ).toEqual([]);
    expect(reporting('Ready', 'False', 'Reason', 20).codes()).toEqual([]);
    const spare = short().patch('Node', '', { status: { capacity: { [GPU]: '16' }, allocatable: { [GPU]: '15' } } });
    expect(spare.codes()).toEqual([]);
    expect(short().end('worker').detail()).toMatchObject({ nodes: ['gpu-node-1', 'gpu-node-2'], nodesLeft: ['gpu-node-2'] });
    expect(short().end('worker').codes()).not.toContain('node-unhealthy');
  });

  test('node-lost stands alone', () => {
    const one = reporting('Ready', 'Unknown').patch('Pod', 'master', { status: { reason: 'NodeLost' } });
    expect(one.codes()).toEqual(['node-lost']);
  });

  /** A second job with the first one's worker, and 4 GPUs in each. */
  function withNeighbour(one) {
    const [worker] = one.all('Pod', 'worker');
    worker.spec.containers[0].resources = { limits: { [GPU]: '4' } };
    const copies = JSON.parse(
      JSON.stringify([one.job, worker]).replaceAll('moe-small', 'other').replaceAll('"uid":"', '"uid":"x'),
    );
    return one.with(() => one.items.push(...copies));
  }

  test('a shortage counts the pods of all jobs on the node', () => {
    const rows = withNeighbour(short()).verdicts().map(summaryOf);
    const messages = rows.map(({ findings }) => findings.find(({ code }) => code === 'node-unhealthy')?.message);
    const message = `Node gpu-node-2 is unhealthy: 7 of its 8 ${GPU} are allocatable, and its pods hold 8.`;
    expect(messages).toEqual([message, message]);
  });

  test("a heartbeat judges nothing again; a new problem and a neighbour's end judge the jobs on that node", () => {
    const one = withNeighbour(short());
    const store = new Store(() => true, { accelerators: DEFAULT_ACCELERATORS, showsEveryJob: false }, CATALOG);
    let version = 1000;
    const touchedBy = (...objects) => {
      for (const raw of objects) {
        raw.metadata.resourceVersion = String(++version);
        store.put(store.admit(raw, CATALOG.watchedTypeOf(raw), raw.apiVersion));
      }
      return [...store.takeChanges().touched].map((key) => key.split('/').at(-1)).sort();
    };
    touchedBy(...one.items);
    const [node] = one.all('Node', 'gpu-node-1');
    node.status.conditions[0].lastHeartbeatTime = one.ago(0);
    expect(touchedBy(node)).toEqual([]);
    node.status.conditions[0].status = 'False';
    expect(touchedBy(node)).toEqual(['moe-small']);
    expect(touchedBy(one.end('other').all('Pod', 'other')[0])).toEqual(['moe-small', 'other']);
  });
});
