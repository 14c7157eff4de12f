import { expect, test } from 'vitest';
import { globPattern } from '@/lib/util/glob';
import { acceleratorsOf, DEFAULT_ACCELERATORS } from './accelerators';

const asks = (limits, more = {}) => ({ resources: { limits }, ...more });
const gpus = (count, more = {}) => asks({ 'nvidia.com/gpu': String(count) }, more);
const sidecar = { restartPolicy: 'Always' };

test.each([
  ['containers add up', { containers: [gpus(2), gpus(1)] }, 3],
  ['an init container counts only if it is the largest', { containers: [gpus(2)], initContainers: [gpus(1), gpus(4)] }, 4],
  ['a sidecar adds to the containers', { containers: [gpus(2)], initContainers: [gpus(1, sidecar)] }, 3],
  ['and to the init containers after it', { containers: [gpus(1)], initContainers: [gpus(1, sidecar), gpus(4)] }, 5],
  [
    'a request is not added to its limit',
    { containers: [{ resources: { limits: { 'amd.com/gpu': 2 }, requests: { 'amd.com/gpu': 2 } } }] },
    2,
  ],
  [
    'every vendor counts',
    { containers: [asks({ 'google.com/tpu': '4', 'nvidia.com/mig-1g.5gb': '1', 'huawei.com/Ascend910': '8', cpu: '9' })] },
    13,
  ],
])('%s', (_, spec, expected) => expect(acceleratorsOf(spec, globPattern(DEFAULT_ACCELERATORS)).gpus).toBe(expected));

test.each([
  [{ 'nvidia.com/gpu.shared': '2' }, 2],
  [{ 'nvidia.com/mig-1g.10gb.shared': '1' }, 1],
  [{ 'nvidia.com/gpu': '2', 'nvidia.com/gpumem': '3000', 'nvidia.com/gpucores': '30' }, 2],
  [{ 'volcano.sh/vgpu-number': '2', 'volcano.sh/vgpu-memory': '3000', 'volcano.sh/vgpu-cores': '50' }, 2],
  [{ 'volcano.sh/gpu-number': '3' }, 3],
  [{ 'volcano.sh/gpu-memory': '1024' }, 1],
  [{ 'aliyun.com/gpu-mem': '8' }, 1],
  [{ 'koordinator.sh/gpu': '200' }, 2],
  [{ 'koordinator.sh/gpu': '50' }, 1],
  [{ 'huawei.com/Ascend910B': '1', 'huawei.com/Ascend910B-memory': '16384', 'huawei.com/Ascend910B-core': '40' }, 1],
  [{ 'huawei.com/Ascend310P-4c': '1' }, 1],
  [{ 'hygon.com/dcunum': '1', 'hygon.com/dcumem': '16000', 'hygon.com/dcucores': '80' }, 1],
  [{ 'iluvatar.ai/MR-V100-vgpu': '1', 'iluvatar.ai/MR-V100.vMem': '64' }, 1],
  [{ 'aws.amazon.com/neuroncore': '4' }, 4],
  [{ 'aws.amazon.com/neurondevice': '2', 'vpc.amazonaws.com/efa': '8' }, 2],
  [{ 'amd.com/cpx_nps4': '8' }, 8],
  [{ 'gpu.intel.com/i915': '1', 'gpu.intel.com/millicores': '500', 'gpu.intel.com/memory.max': '4G' }, 1],
  [{ 'gpu.intel.com/xe': '2', 'gpu.intel.com/tiles': '4' }, 2],
  [{ 'gpu.intel.com/i915_monitoring': '1', 'rdma/hca': '1' }, 0],
  [{ 'volcano.sh/gpu-memory': '0' }, 0],
])('%j is %i', (limits, expected) =>
  expect(acceleratorsOf({ containers: [asks(limits)] }, globPattern(DEFAULT_ACCELERATORS)).gpus).toBe(expected),
);

test('a wide pattern of your own still counts no memory', () => {
  const limits = { 'nvidia.com/gpu': '2', 'nvidia.com/gpumem': '3000', 'nvidia.com/gpumem-percentage': '50' };
  expect(acceleratorsOf({ containers: [asks(limits)] }, globPattern(['nvidia.com/*'])).gpus).toBe(2);
});
