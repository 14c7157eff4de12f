// What each of the demo's clusters holds.
import { MINUTE } from '../objects';
import { recordedIncidents } from '../recorded';
import { keepAsRecorded } from '../recording';
import type { GpuNode } from '../stand-ins/gpu-room';
import { gpuNode, MODELS, movedTo, nodeName, pool, range } from './nodes';
import { deployment, otherWorkloads, rayCluster } from './other-workloads';
import { multiKueueJob, withQueues } from './queued-jobs';
import { joinScenes, type Scene, sceneOf, training, withIdlePods } from './scene';
import { EMPTIED_NODE, LOST_FOR, LOST_NODE, showcase } from './showcase';
import { sweep } from './sweep';
import { diskFull, trainingRuns } from './training-runs';
import { fullVolcanoQueue, volcanoQueue } from './volcano-jobs';

export const CLUSTER_NAMES = ['sandbox', 'sandbox-east', 'sandbox-west'] as const;

export interface DemoCluster {
  name: string;
  nodes: GpuNode[];
  lostNode?: { name: string; at: number };
  scene: Scene;
  /** It has every CRD, and the jobs that come and go. */
  isFirst?: boolean;
}

const smallNode = (number: number): string => nodeName('l40s', number);

const INCIDENT_NODES = {
  resnet: [smallNode(1), smallNode(1), smallNode(2)],
  'keras-mnist': [smallNode(3)],
  'nmt-large': [smallNode(3)],
  'unet-3d': [smallNode(4)],
};

/** No node that takes pods has eight GPUs free, so none has room for the pod of `motion-dit` that waits for eight. */
function first(now: number, more: Scene[]): DemoCluster {
  const large = [...range(1, 36), ...range(41, 45), ...range(50, 57), ...range(60, 64), 70].map(gpuNode);
  const nodes = [...pool(large, MODELS.a100, 8), ...pool(range(1, 16).map(smallNode), MODELS.l40s, 4)];
  const jobs = joinScenes([
    withIdlePods(movedTo(INCIDENT_NODES, keepAsRecorded(recordedIncidents(now)))),
    showcase(now),
    trainingRuns(now),
    sweep(now),
  ]);
  return {
    name: CLUSTER_NAMES[0],
    isFirst: true,
    nodes: nodes.map((node) => ({ ...node, isCordoned: node.name === EMPTIED_NODE })),
    lostNode: { name: LOST_NODE, at: now - LOST_FOR },
    scene: joinScenes([
      withQueues(jobs, now),
      otherWorkloads(now),
      sceneOf([volcanoQueue('default', 8, 16), volcanoQueue('simulation', 8, 16)]),
      ...more,
    ]),
  };
}

/** Its nodes and its `llm/dpo-7b` have the same names as the first cluster's, and none of their trouble. */
function east(now: number, multiKueue: Scene): DemoCluster {
  const scene = joinScenes([
    multiKueue,
    training('llm/dpo-7b', { Master: 1, Worker: 1 }, 8, now - 55 * MINUTE, ['gpu-56', 'gpu-57']),
    training('vision/mask-video', { Master: 1, Worker: 1 }, 4, now - 100 * MINUTE, ['gpu-53'], { stopsAt: now - 31 * MINUTE }),
    deployment('serving/embeddings', 2, ['gpu-54'], now),
  ]);
  return { name: CLUSTER_NAMES[1], nodes: pool(range(50, 57).map(gpuNode), MODELS.h100, 8), scene };
}

function west(now: number): DemoCluster {
  const scene = joinScenes([
    fullVolcanoQueue(['gpu-01', 'gpu-02'], now),
    rayCluster('node-1', ['gpu-03', 'gpu-03'], now),
    diskFull(now, 'speech', 'speaker-id', 'gpu-04'),
  ]);
  return { name: CLUSTER_NAMES[2], nodes: pool(range(1, 6).map(gpuNode), MODELS.h200, 8), scene };
}

export function demoClusters(count: number, now: number): DemoCluster[] {
  const { manager, worker } = multiKueueJob(now, CLUSTER_NAMES[1], ['gpu-50', 'gpu-51', 'gpu-52']);
  return [first(now, count > 1 ? [manager] : []), east(now, worker), west(now)].slice(0, count);
}
