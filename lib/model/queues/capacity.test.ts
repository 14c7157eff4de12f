import { expect, test } from 'vitest';
import { CATALOG } from '../kinds/catalog';
import { DEFAULT_ACCELERATORS } from '../objects/accelerators';
import { scene } from '@/lib/judge/scene.fixture';
import { demandOf } from './capacity';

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
