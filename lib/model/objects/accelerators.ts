// Which resources and drivers are accelerators, and how many devices a pod asks for.
import { fields, list, type Fields } from './loose';
import { quantity } from './quantity';

const DEVICE_PLUGIN_RESOURCES = [
  '*/gpu',
  // Time-sliced and MPS shares, MIG instances and AMD's partitions.
  '*/gpu.shared',
  'nvidia.com/mig-*',
  'amd.com/*_nps*',
  // Volcano's and HAMi's vGPUs, and shares that are asked for by memory alone.
  '*/vgpu',
  '*/*-vgpu',
  'volcano.sh/vgpu-number',
  'volcano.sh/vgpu-memory',
  'volcano.sh/gpu-number',
  'volcano.sh/gpu-memory',
  'aliyun.com/gpu-mem',
  'metax-tech.com/sgpu',
  'cambricon.com/vmlu',
  'hygon.com/*num',
  'kunlunxin.com/xpu',
  'huawei.com/Ascend*',
  'gpu.intel.com/i915',
  'gpu.intel.com/xe',
  'habana.ai/gaudi',
  'google.com/tpu',
  'aws.amazon.com/neuron',
  'aws.amazon.com/neurondevice',
  'aws.amazon.com/neuroncore',
];

const DRA_DRIVERS = ['gpu.*.com', '*gpu.project-hami.io', 'gaudi.intel.com', 'neuron.aws.com', 'tpu.google.com'];

export const DEFAULT_ACCELERATORS = [...DEVICE_PLUGIN_RESOURCES, ...DRA_DRIVERS];

/** These say how much of a device a pod gets, not how many devices. */
const PART_OF_DEVICE = /(mem|memory|memory\.max|percentage|[-.]v?cores?|gpucores|millicores|tiles)$/i;

/** Koordinator's unit is a hundredth of a GPU. */
export const IN_PERCENT = 'koordinator.sh/gpu';

/** A limit with no request is the request. */
function requestsOf(container: Fields): Fields {
  const { limits, requests } = fields(container.resources);
  return { ...fields(limits), ...fields(requests) };
}

/** Counts as the scheduler does: sidecars add to all that start after them, and other init containers run one at a time. */
export function amountsAskedBy(podSpec: Fields, pattern: RegExp): [resource: string, amount: number][] {
  const main = list(podSpec.containers).map(requestsOf);
  const init = list(podSpec.initContainers).map((container) => ({
    requests: requestsOf(container),
    isSidecar: container.restartPolicy === 'Always',
  }));
  const names = new Set([...main, ...init.map(({ requests }) => requests)].flatMap((requests) => Object.keys(requests)));
  const amounts: [string, number][] = [];
  for (const name of names) {
    if (!pattern.test(name)) continue;
    let sidecars = 0;
    let initPeak = 0;
    for (const { requests, isSidecar } of init) {
      initPeak = Math.max(initPeak, sidecars + quantity(requests[name]));
      if (isSidecar) sidecars += quantity(requests[name]);
    }
    const running = main.reduce((sum, requests) => sum + quantity(requests[name]), sidecars);
    const amount = Math.max(initPeak, running) + quantity(fields(podSpec.overhead)[name]);
    if (amount > 0) amounts.push([name, amount]);
  }
  return amounts;
}

const ANY_RESOURCE = /./;

/** All that the scheduler sets aside for a pod. The pod's own requests stand in for its containers'. */
export function allAskedBy(podSpec: Fields): Record<string, number> {
  const amounts = Object.fromEntries(amountsAskedBy(podSpec, ANY_RESOURCE));
  if (!podSpec.resources) return amounts;
  for (const [name, amount] of Object.entries(fields(fields(podSpec.resources).requests)))
    amounts[name] = quantity(amount) + quantity(fields(podSpec.overhead)[name]);
  return amounts;
}

export interface AcceleratorRequest {
  gpus: number;
  /** Set where all of them are one resource, in the unit that a node counts it in. */
  resource?: string;
}

export function acceleratorsOf(podSpec: Fields, pattern: RegExp): AcceleratorRequest {
  const amounts = amountsAskedBy(podSpec, pattern);
  const devices = amounts.filter(([name]) => !PART_OF_DEVICE.test(name));
  // A pod that asks only for a part still gets it on one device.
  if (devices.length === 0) return { gpus: Math.min(amounts.length, 1) };
  const gpus = devices.reduce((sum, [name, amount]) => sum + (name === IN_PERCENT ? Math.ceil(amount / 100) : amount), 0);
  const only = devices.length === 1 ? devices[0]?.[0] : undefined;
  return { gpus, resource: only === IN_PERCENT ? undefined : only };
}

export const countsDevices = (resource: string, pattern: RegExp): boolean =>
  pattern.test(resource) && !PART_OF_DEVICE.test(resource);

/** The accelerators in a node's `capacity` or `allocatable`. */
export function devicesIn(resources: Fields, pattern: RegExp): Record<string, number> {
  const names = Object.keys(resources).filter((name) => countsDevices(name, pattern));
  return Object.fromEntries(names.map((name) => [name, quantity(resources[name])]));
}
