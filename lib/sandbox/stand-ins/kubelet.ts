import { tolerate } from '../admin';
import { type Condition, eventOn, hasEnded, isTrue, type KubeObject, MARKS, type Pod, timestamp } from '../objects';
import { endedStatus, runningStatus } from '../pod-status';
import { waitFor } from '../waiting';
import type { Mirror } from './mirror';
import { nodesAllowedFor } from './placement';
import type { World } from './world';

interface Node extends KubeObject {
  status?: { conditions?: Condition[] };
}

/** Stands in for the scheduler and for every node's kubelet. No container runs. */
export class Kubelet {
  private readonly nodes: Mirror<Node>;
  private readonly registrations = new Map<string, Promise<unknown>>();
  private bound = 0;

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
  register(name: string): Promise<unknown> {
    const known = this.registrations.get(name);
    if (known) return known;
    const status = {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: this.logPort } },
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady', lastTransitionTime: timestamp() }],
    };
    const registration = this.world.admin
      .create({ apiVersion: 'v1', kind: 'Node', metadata: { name }, status })
      .catch(tolerate(409));
    this.registrations.set(name, registration);
    registration.catch(() => this.registrations.delete(name));
    return registration;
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
    if (!node) return hold || deletionTimestamp || pod.status?.conditions?.length ? undefined : this.bind(pod);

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

  private bind(pod: Pod): Promise<unknown> {
    const { namespace, name, uid } = pod.metadata;
    const candidates = nodesAllowedFor(pod).filter((node) => !this.isLost(node));
    if (candidates.length === 0) {
      const message = "0/4 nodes are available: 4 node(s) didn't match Pod's node affinity/selector.";
      const refusal = {
        type: 'PodScheduled',
        status: 'False',
        reason: 'Unschedulable',
        message,
        lastTransitionTime: timestamp(),
      };
      return this.world.admin.writeStatus(pod, { ...pod.status, conditions: [refusal] });
    }
    const target = { kind: 'Node', name: candidates[this.bound++ % candidates.length] };
    const body = { apiVersion: 'v1', kind: 'Binding', metadata: { name, uid }, target };
    return this.world.admin.send('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, { body });
  }
}
