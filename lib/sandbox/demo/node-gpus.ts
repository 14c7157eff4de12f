import type { Admin } from '../admin';
import { hasEnded, isPod, type KubeObject, type Pod } from '../objects';
import { inParallel } from '../waiting';

const GPUS = { 'nvidia.com/gpu': '8' };

/** The other nodes, which recorded and new pods share, hold more than eight GPUs and would look unhealthy. */
const MADE_UP_NODE = /^gpu-\d+$/;

const holdsGpus = (pod: Pod): boolean =>
  !hasEnded(pod) && pod.spec.containers.some(({ resources }) => resources?.limits?.['nvidia.com/gpu']);

/** Only nodes that are in use get GPUs, so none has room for the demo's pod that waits for eight. */
export async function giveNodesGpus(admin: Admin, objects: KubeObject[]): Promise<void> {
  const holders = objects.filter(isPod).filter(holdsGpus);
  const nodes = new Set(holders.flatMap(({ spec }) => spec.nodeName ?? []).filter((node) => MADE_UP_NODE.test(node)));
  const status = { capacity: GPUS, allocatable: GPUS };
  await inParallel(nodes, (node) => admin.patch('nodes', undefined, `${node}/status`, { status }));
}
