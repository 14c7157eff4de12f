import { expect, test } from 'vitest';
import { acceleratorPattern, acceleratorsOf, DEFAULT_ACCELERATORS } from './accelerators';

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
  ['GPU memory does not', { containers: [asks({ 'nvidia.com/gpumem': '3000' })] }, 0],
])('%s', (_, spec, expected) => expect(acceleratorsOf(spec, acceleratorPattern(DEFAULT_ACCELERATORS))).toBe(expected));
