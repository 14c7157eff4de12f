import { randomUUID } from 'node:crypto';
import { type KubeflowJob, replicaSpecsOf, runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { eventOn, GPU, GPU_MODEL, type KubeObject, MINUTE, type Pod, type PodStatus, timestamp } from '../../lib/sandbox/objects';
import { runningStatus } from '../../lib/sandbox/pod-status';

export const PODS_PER_JOB = 10;

/** The parts of a specimen that each copy replaces, by text of the same length. */
export const BLANKS = { namespace: 'team-99', number: '-99999', node: 'gpu-node-9999', container: 'f'.repeat(64) };

const STARTED_AT = Date.now() - 180 * MINUTE;
const DIGEST = 'sha256:6b1f0c3d9a7e45b2c8d0e1f2a3b4c5d6e7f8091a2b3c4d5e6f708192a3b4c5d6';

const ENVIRONMENT = {
  MASTER_ADDR: `train${BLANKS.number}-master-0`,
  MASTER_PORT: '23456',
  WORLD_SIZE: String(PODS_PER_JOB),
  PET_NNODES: String(PODS_PER_JOB),
  PET_NPROC_PER_NODE: 'auto',
  PYTHONUNBUFFERED: '1',
  NCCL_DEBUG: 'WARN',
  NCCL_SOCKET_IFNAME: 'eth0',
  OMP_NUM_THREADS: '8',
  HF_HOME: '/data/cache/huggingface',
};

const TRAINER = {
  command: ['torchrun', 'train.py', '--config=/data/configs/pretrain.yaml', '--checkpoints=/data/checkpoints'],
  env: Object.entries(ENVIRONMENT).map(([name, value]) => ({ name, value })),
  ports: [{ name: 'pytorchjob-port', containerPort: 23456 }],
  volumeMounts: [
    { name: 'data', mountPath: '/data' },
    { name: 'shm', mountPath: '/dev/shm' },
  ],
};

const VOLUMES = [
  { name: 'data', persistentVolumeClaim: { claimName: 'datasets' } },
  { name: 'shm', emptyDir: { medium: 'Memory' } },
];

/** A running PyTorchJob with the bulk of a real one. Its pods have no status yet. */
export function specimenJob(name: string, pods = PODS_PER_JOB): { job: KubeflowJob; pods: Pod[] } {
  const outline = { kind: 'PyTorchJob' as const, namespace: BLANKS.namespace, name, replicas: { Master: 1, Worker: pods - 1 } };
  const made = runningJob({ ...outline, runPolicy: { cleanPodPolicy: 'Running' } }, STARTED_AT, () => BLANKS.node);
  for (const { spec } of [...replicaSpecsOf(made.job).map(([, { template }]) => template), ...made.pods]) {
    Object.assign(spec, { containers: spec.containers.map((container) => ({ ...container, ...TRAINER })), volumes: VOLUMES });
  }
  return { job: made.job, pods: made.pods.map((pod) => ({ ...pod, status: undefined })) };
}

export const GPUS_PER_NODE = 16;

/** With the bulk of a real one: mostly its labels and its list of images. */
export function specimenNode(): KubeObject {
  const capacity = { cpu: '192', memory: '2048Gi', pods: '110', [GPU]: String(GPUS_PER_NODE) };
  const features = Array.from({ length: 40 }, (_, index) => [`feature.node.kubernetes.io/cpu-cpuid.FEATURE${index}`, 'true']);
  const labels = { ...Object.fromEntries(features), 'kubernetes.io/hostname': BLANKS.node, [GPU_MODEL]: 'NVIDIA-H100-80GB-HBM3' };
  const conditions = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((type) => ({
    type,
    status: type === 'Ready' ? 'True' : 'False',
    lastHeartbeatTime: timestamp(STARTED_AT),
    lastTransitionTime: timestamp(STARTED_AT),
  }));
  const images = Array.from({ length: 25 }, (_, index) => ({
    names: [`example.com/image-${index}@${DIGEST}`, `example.com/image-${index}:1.0`],
    sizeBytes: 2e9,
  }));
  const status = { capacity, allocatable: capacity, conditions, images };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name: BLANKS.node, labels }, status };
}

/** With an accelerator, a pod of the first would be counted under Capacity, and one of the others would have a row. */
export const BYSTANDERS_OWNERS = [
  { apiVersion: 'apps/v1', kind: 'ReplicaSet' },
  { apiVersion: 'argoproj.io/v1alpha1', kind: 'Workflow' },
  undefined,
];

/** A pod with no accelerator, and an Event about it: nothing to do with training. */
export function specimenBystanders(type?: { apiVersion: string; kind: string }): { pod: Pod; event: KubeObject } {
  const ownerReferences = type && [{ ...type, name: 'web-5d9f8', uid: randomUUID(), controller: true }];
  const metadata = {
    namespace: BLANKS.namespace,
    name: `web${BLANKS.number}`,
    uid: randomUUID(),
    creationTimestamp: timestamp(STARTED_AT),
  };
  const pod: Pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, labels: { app: 'web', 'pod-template-hash': '5d9f8' }, ownerReferences },
    spec: { nodeName: BLANKS.node, containers: [{ name: 'web', image: 'example.com/web:1.0' }] },
  };
  return {
    pod,
    event: eventOn(pod, { type: 'Warning', reason: 'Unhealthy', message: 'Readiness probe failed: timeout', source: 'kubelet' }),
  };
}

export function kubeletStatus(pod: Pod): PodStatus {
  const status = runningStatus(pod, STARTED_AT);
  const addresses = {
    hostIP: '192.0.2.10',
    hostIPs: [{ ip: '192.0.2.10' }],
    podIP: '198.51.100.7',
    podIPs: [{ ip: '198.51.100.7' }],
  };
  const containerStatuses = status.containerStatuses?.map((container) => ({
    ...container,
    containerID: `containerd://${BLANKS.container}`,
    imageID: `${container.image.split(':')[0]}@${DIGEST}`,
  }));
  return { ...pod.status, ...status, ...addresses, containerStatuses };
}

export function pendingStatus(pod: Pod): PodStatus {
  const waiting = { ready: false, started: false, state: { waiting: { reason: 'ContainerCreating' } } };
  return {
    ...pod.status,
    phase: 'Pending',
    containerStatuses: pod.status?.containerStatuses?.map((container) => ({ ...container, ...waiting })),
  };
}
