import { tolerate } from '../admin';
import {
  type Condition,
  eventOn,
  GPU,
  GPU_MODEL,
  gpusOf,
  hasEnded,
  isTrue,
  type KubeObject,
  MARKS,
  type Pod,
  timestamp,
} from '../objects';
import { endedStatus, runningStatus } from '../pod-status';
import { inParallel, waitFor } from '../waiting';
import { type GpuNode, GpuRoom } from './gpu-room';
import type { Mirror } from './mirror';
import { nodesAllowedFor } from './placement';
import type { World } from './world';

interface Node extends KubeObject {
  status?: { conditions?: Condition[] };
}

interface Hardware {
  labels?: Record<string, string>;
  spec?: object;
  capacity?: Record<string, string>;
}

const CORDONED = { unschedulable: true, taints: [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] };

function hardwareOf({ name, model, gpus, isCordoned }: GpuNode): Hardware {
  return {
    labels: { 'kubernetes.io/hostname': name, [GPU_MODEL]: model, 'nvidia.com/gpu.count': String(gpus) },
    spec: isCordoned ? CORDONED : undefined,
    capacity: { cpu: String(gpus * 16), memory: `${gpus * 128}Gi`, pods: '110', [GPU]: String(gpus) },
  };
}

/** Stands in for the scheduler and for every node's kubelet. No container runs. */
export class Kubelet {
  private readonly nodes: Mirror<Node>;
  private readonly registrations = new Map<string, Promise<unknown>>();
  private bound = 0;
  private room?: GpuRoom;

  constructor(
    private readonly world: World,
    private readonly logPort: number,
  ) {
    this.nodes = world.mirror('/api/v1/nodes');
    world.reconcile(
      () => world.pods.all(),
      (pod) => this.tend(pod),
    );
  }

  /** The API server finds a pod's logs through its Node. */
  register(name: string, { labels, spec, capacity }: Hardware = {}): Promise<unknown> {
    const known = this.registrations.get(name);
    if (known) return known;
    const status = {
      capacity,
      allocatable: capacity,
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: this.logPort } },
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady', lastTransitionTime: timestamp() }],
    };
    const registration = this.world.admin
      .create({ apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, spec, status })
      .catch(tolerate(409));
    this.registrations.set(name, registration);
    registration.catch(() => this.registrations.delete(name));
    return registration;
  }

  /** From now on a pod that asks for GPUs goes only where it has room. */
  async addGpuNodes(nodes: GpuNode[]): Promise<void> {
    this.room = new GpuRoom(nodes, () => this.world.pods.all());
    await inParallel(nodes, (node) => this.register(node.name, hardwareOf(node)));
  }

  /** From now on its pods do not start, end or finish terminating, and their logs cannot be read. */
  async loseNode(name: string, at: number = Date.now()): Promise<void> {
    await this.register(name);
    const message = 'Kubelet stopped posting node status.';
    const conditions = [
      { type: 'Ready', status: 'Unknown', reason: 'NodeStatusUnknown', message, lastTransitionTime: timestamp(at) },
    ];
    await this.world.admin.patch('nodes', undefined, `${name}/status`, { status: { conditions } });
    await waitFor(`${name} to be lost`, () => this.isLost(name));
  }

  isLost(name: string | undefined): boolean {
    return this.nodes.all().some((node) => node.metadata.name === name && !isTrue(node.status?.conditions, 'Ready'));
  }

  private async tend(pod: Pod): Promise<unknown> {
    const { admin } = this.world;
    const { annotations = {}, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const hold = annotations[MARKS.hold];
    const node = pod.spec.nodeName;
    if (node) await this.register(node);
    if (hold === 'all') return;
    if (!node) return hold || deletionTimestamp ? undefined : this.schedule(pod);

    const isNew = pod.status?.phase === 'Pending' && !pod.status.startTime && !hold;
    const endsAt = Date.parse(pod.status?.startTime ?? '') + Number(annotations[MARKS.runSeconds]) * 1000;
    const isDone = pod.status?.phase === 'Running' && endsAt <= Date.now();
    if (!(deletionTimestamp || isNew || isDone) || this.isLost(node)) return;

    if (deletionTimestamp) {
      // As a real kubelet does, it reports the kill before it removes the pod.
      if (!hasEnded(pod)) await admin.writeStatus(pod, endedStatus(pod, { exitCode: 137 }));
      return deletionGracePeriodSeconds ? admin.remove(pod, { gracePeriodSeconds: 0 }) : undefined;
    }
    if (isDone) return admin.writeStatus(pod, endedStatus(pod, { exitCode: 0 }));
    await admin.writeStatus(pod, runningStatus(pod));
    return admin.create(
      eventOn(pod, { reason: 'Started', message: `Started container ${pod.spec.containers[0]?.name}`, source: 'kubelet' }),
    );
  }

  private async schedule(pod: Pod): Promise<unknown> {
    const wasRefused = Boolean(pod.status?.conditions?.length);
    if (this.room && gpusOf(pod) > 0) {
      const names = this.room.nodes.map(({ name }) => name);
      const allowed = nodesAllowedFor(pod, names);
      const node = this.room.take(pod, (name) => allowed.includes(name) && !this.isLost(name));
      if (node) return this.bind(pod, node);
      return wasRefused || this.refuse(pod, `0/${names.length} nodes are available: ${names.length} Insufficient ${GPU}.`);
    }
    if (wasRefused) return;
    const candidates = nodesAllowedFor(pod).filter((node) => !this.isLost(node));
    const node = candidates.length > 0 && candidates[this.bound++ % candidates.length];
    return node
      ? this.bind(pod, node)
      : this.refuse(pod, "0/4 nodes are available: 4 node(s) didn't match Pod's node affinity/selector.");
  }

  private refuse(pod: Pod, message: string): Promise<unknown> {
    const refusal = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, lastTransitionTime: timestamp() };
    return this.world.admin.writeStatus(pod, { ...pod.status, conditions: [refusal] });
  }

  private bind({ metadata: { namespace, name, uid } }: Pod, node: string): Promise<unknown> {
    const target = { kind: 'Node', name: node };
    const body = { apiVersion: 'v1', kind: 'Binding', metadata: { name, uid }, target };
    return this.world.admin.send('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, { body });
  }
}
