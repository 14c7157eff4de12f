import { expect, test } from 'vitest';
import { CATALOG } from '../kinds/catalog';
import { DEFAULT_ACCELERATORS } from '../objects/accelerators';
import { scene } from '@/lib/judge/scene.fixture';
import { countGpus } from './gpu-count';
import { demandOf, supplyOf } from './supply';

const resource = 'nvidia.com/gpu';
const demandIn = (one) => demandOf(one.verdict().reading, CATALOG.trimRules(DEFAULT_ACCELERATORS).accelerators);

test('a job waits only for the GPUs of its pods that have no node', () => {
  const one = scene('pytorchjob-healthy-running');
  expect(demandIn(one)).toEqual([]);
  one.pending('worker').patch('Pod', 'worker', { spec: { nodeName: null } });
  expect(demandIn(one)).toEqual([{ resource, total: 3, largestPod: 1 }]);
});

test('a job in a Volcano queue waits for what its PodGroup needs', () => {
  const one = scene('vcjob-waiting-in-queue').patch('PodGroup', '', { spec: { minResources: { [resource]: '24', cpu: '8' } } });
  expect(demandIn(one)).toEqual([{ resource, total: 24 }]);
});

const node = (name, gpus, taints = []) => ({
  node: { name, allocatable: { [resource]: gpus }, problems: [] },
  traits: { labels: {}, taints },
});

test('GPUs behind a taint that the waiting pods do not tolerate are not free', () => {
  const taint = (effect) => [{ key: 'pool', value: 'lab', effect }];
  const nodes = [node('a', 8, taint('NoSchedule')), node('b', 2, taint('PreferNoSchedule'))];
  const supplyFor = (...tolerations) => supplyOf(resource, countGpus(nodes, [], true), [{ tolerations }]);
  const without = { resource, total: 2, free: 2, mostOnOneNode: 2, tainted: { gpus: 8, taints: ['pool=lab'] } };
  expect(supplyFor()).toEqual(without);
  expect(supplyFor({ key: 'pool', value: 'other' }, { operator: 'Exists', effect: 'NoExecute' })).toEqual(without);
  for (const toleration of [{ key: 'pool', value: 'lab' }, { operator: 'Exists' }])
    expect(supplyFor(toleration)).toEqual({ resource, total: 10, free: 10, mostOnOneNode: 8 });
});

test('the supply of GPUs that DRA serves, or may serve, is unknown', () => {
  const unknown = { unknown: expect.stringContaining('DRA') };
  expect(supplyOf(resource, countGpus([node('a', 8)], [{ resource, isFromNode: false, node: 'a', gpus: 1 }], true), [])).toEqual(
    unknown,
  );
  expect(supplyOf(resource, countGpus([node('a', 0)], [], true), [])).toEqual(unknown);
});
