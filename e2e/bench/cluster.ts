import { createHash, randomUUID } from 'node:crypto';
import { tolerate } from '../../lib/sandbox/admin';
import type { Binaries } from '../../lib/sandbox/binaries';
import { ADMIN_USER, ControlPlane } from '../../lib/sandbox/control-plane';
import { allCrds, installCrds } from '../../lib/sandbox/crds';
import { jobCondition } from '../../lib/sandbox/kubeflow-jobs';
import { eventOn, type KubeObject, MINUTE, type Pod } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import { restore } from '../../lib/sandbox/restore';
import { inParallel, waitFor } from '../../lib/sandbox/waiting';
import { type Entry, Etcd } from './etcd';
import {
  BLANKS,
  BYSTANDERS_OWNERS,
  kubeletStatus,
  pendingStatus,
  PODS_PER_JOB,
  specimenBystanders,
  specimenJob,
  specimenNode,
} from './specimens';

/** `annotated` differs from `running` in nothing that is shown. */
export type WorkerState = 'running' | 'pending' | 'annotated';

export interface GiantWorker {
  pod: Pod;
  /** As it is stored with that status. */
  stored(status?: Pod['status']): Entry;
  /** A new Event about it, as that is stored. */
  event(reason: string, message: string): Entry;
}

export const STUCK_EVERY = 20;
const MOST_NODES = 5000;
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

const pad = (number: number, width: number): string => String(number).padStart(width, '0');

/** The master of one job in 20 succeeded two hours ago, and the job still says Running. */
export const isStuck = (index: number): boolean => index % STUCK_EVERY === STUCK_EVERY - 1;
export const jobName = (index: number): string => `${isStuck(index) ? 'stuck' : 'train'}-${pad(index, 5)}`;

/** A copy of a stored specimen. Every replacement keeps its length, as the API server stores pods in protobuf. */
function copyOf(specimen: Entry, index: number, namespace: string): Entry {
  const hash = (text: string): string => createHash('sha256').update(`${index}/${text}`).digest('hex');
  const fill = (text: string): string =>
    text
      .replace(UID, (uid) => hash(uid).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5'))
      .replaceAll(BLANKS.container, () => hash(specimen[0]))
      .replaceAll(BLANKS.number, `-${pad(index, 5)}`)
      .replaceAll(BLANKS.node, `gpu-node-${pad(index % MOST_NODES, 4)}`)
      .replaceAll(BLANKS.namespace, namespace);
  return [fill(specimen[0]), fill(specimen[1])];
}

export interface ClusterOptions {
  namespaces?: number;
  audit?: boolean;
}

/** A user who has a token, and no rights until a measure gives some. */
export const LIMITED_USER = 'limited';

/** A real control plane, filled with copies of objects that its API server has checked, completed and stored. */
export class BenchCluster {
  jobs = 0;
  readonly etcd: Etcd;
  readonly kubeconfig: string;
  private healthy: Entry[] = [];
  private stuck: Entry[] = [];
  private worker?: Record<WorkerState, Entry>;

  private constructor(
    readonly plane: ControlPlane,
    readonly namespaces: string[],
  ) {
    this.etcd = new Etcd(plane.etcdUrl);
    this.kubeconfig = plane.writeKubeconfig({ token: plane.tokenOf(ADMIN_USER) });
  }

  static async start(binaries: Binaries, { namespaces = 20, audit = true }: ClusterOptions = {}): Promise<BenchCluster> {
    // Every name must be as long as the specimens'.
    const radix = namespaces < 100 ? 10 : 36;
    const names = Array.from({ length: namespaces }, (_, index) => `team-${index.toString(radix).padStart(2, '0')}`);
    const fleet = new BenchCluster(await ControlPlane.start(binaries, { audit, users: { [LIMITED_USER]: [] } }), names);
    const { admin } = fleet.plane;
    await installCrds(admin, allCrds());
    await inParallel(names, (name) => admin.ensureNamespace(name));
    await fleet.makeSpecimens();
    return fleet;
  }

  get pods(): number {
    return this.jobs * PODS_PER_JOB;
  }

  namespaceOf(index: number): string {
    return this.namespaces[(index + Math.floor(index / STUCK_EVERY)) % this.namespaces.length] ?? '';
  }

  async growTo(jobs: number): Promise<void> {
    await this.stamp(this.jobs, jobs, (index) => (isStuck(index) ? this.stuck : this.healthy));
    this.jobs = jobs;
    await this.untilCached(this.namespaceOf(jobs - 1), `pods/${jobName(jobs - 1)}-worker-${PODS_PER_JOB - 2}`);
  }

  /** The Nodes of the jobs with these numbers. */
  async addNodes(from: number, to: number): Promise<void> {
    const specimens = await this.takeOut([await this.plane.admin.create(specimenNode())]);
    await this.stamp(from, Math.min(to, MOST_NODES), () => specimens);
  }

  /** This many pods that belong to no job, and as many Events. */
  async addBystanders(count: number): Promise<void> {
    const specimens: Entry[][] = [];
    for (const owner of BYSTANDERS_OWNERS) {
      const { pod, event } = specimenBystanders(owner);
      await restore(this.plane, [pod]);
      specimens.push(await this.takeOut([await this.startPod(pod), await this.plane.admin.create(event)]));
    }
    await this.stamp(0, count, (index) => specimens[index % specimens.length] ?? []);
    await this.untilCached(this.namespaceOf(count - 1), `pods/web-${pad(count - 1, 5)}`);
  }

  /** This many jobs that succeeded an hour ago, of which only the master's pod is left. */
  async addFinished(count: number): Promise<void> {
    const at = Date.now() - 60 * MINUTE;
    const { job, pods } = specimenJob(`done${BLANKS.number}`);
    const replicaStatuses = { Master: { succeeded: 1 }, Worker: { succeeded: PODS_PER_JOB - 1 } };
    job.status = { ...job.status, conditions: [jobCondition(job, 'Succeeded', at)], replicaStatuses };
    await restore(this.plane, [job, ...pods.slice(0, 1)]);
    const master = await this.startPod(pods[0] as Pod);
    await this.plane.admin.writeStatus(master, endedStatus(master, { at }));
    const specimens = await this.takeOut([job, master]);
    await this.stamp(0, count, () => specimens);
    await this.untilCached(this.namespaceOf(count - 1), `pods/done-${pad(count - 1, 5)}-master-0`);
  }

  /** Adds one job called `giant`, and returns its workers. */
  async addGiant(size: number): Promise<GiantWorker[]> {
    const { job, pods } = specimenJob('giant', size);
    await restore(this.plane, [job, ...pods.slice(0, 1)]);
    const model = await this.startPod(pods[0] as Pod);
    const workers = pods.slice(1).map(({ metadata: { name, labels } }) => {
      const pod = { ...model, metadata: { ...model.metadata, name, labels, uid: randomUUID(), resourceVersion: undefined } };
      return {
        pod,
        stored: (status = pod.status): Entry => [keyOf(pod), JSON.stringify({ ...pod, status })],
        event: (reason: string, message: string): Entry => {
          const event = eventOn(pod, { type: 'Warning', reason, message, source: 'kubelet' });
          return [keyOf(event), JSON.stringify({ ...event, metadata: { ...event.metadata, uid: randomUUID() } })];
        },
      };
    });
    await this.etcd.load(workers.map(({ stored }) => stored()));
    await this.untilCached(BLANKS.namespace, `pods/giant-worker-${size - 2}`);
    return workers;
  }

  async removeGiant(): Promise<void> {
    for (const plural of ['pods', 'events']) await this.etcd.deleteUnder(`/registry/${plural}/${BLANKS.namespace}/giant`);
    await this.etcd.deleteUnder(`/registry/kubeflow.org/pytorchjobs/${BLANKS.namespace}/giant`);
  }

  /** The first worker of a healthy job, in the given state. */
  workerOf(index: number, state: WorkerState): Entry {
    if (!this.worker || isStuck(index)) throw new Error(`Job ${index} has no worker to change.`);
    return copyOf(this.worker[state], index, this.namespaceOf(index));
  }

  private async stamp(from: number, to: number, specimensOf: (index: number) => Entry[]): Promise<void> {
    const namespaceOf = this.namespaceOf.bind(this);
    function* copies(): Generator<Entry> {
      for (let index = from; index < to; index++)
        for (const specimen of specimensOf(index)) yield copyOf(specimen, index, namespaceOf(index));
    }
    await this.etcd.load(copies());
  }

  private async makeSpecimens(): Promise<void> {
    const { admin } = this.plane;
    const start = async (prefix: string): Promise<{ job: KubeObject; master: Pod; workers: Pod[] }> => {
      const { job, pods } = specimenJob(prefix + BLANKS.number);
      await restore(this.plane, [job, ...pods]);
      const [master, ...workers] = await Promise.all(pods.map((pod) => this.startPod(pod)));
      return { job, master: master as Pod, workers };
    };

    const stuck = await start('stuck');
    await admin.writeStatus(stuck.master, endedStatus(stuck.master, { at: Date.now() - 120 * MINUTE }));
    this.stuck = await this.takeOut([stuck.job, stuck.master, ...stuck.workers]);

    const { job, master, workers } = await start('train');
    const first = workers[0] as Pod;
    const running = await this.etcd.get(keyOf(first));
    await admin.writeStatus(first, pendingStatus(first));
    const pending = await this.etcd.get(keyOf(first));
    await this.etcd.put([running]);
    await admin.patch('pods', BLANKS.namespace, first.metadata.name, {
      metadata: { annotations: { 'example.com/step': '1000' } },
    });
    this.worker = { running, pending, annotated: await this.etcd.get(keyOf(first)) };
    await this.etcd.put([running]);
    this.healthy = await this.takeOut([job, master, ...workers]);
  }

  /** The status goes through the API server, which then stores the pod in its own encoding, with managed fields. */
  private async startPod({ metadata: { namespace, name } }: Pod): Promise<Pod> {
    const pod = await waitFor(`pod ${name}`, () => this.plane.admin.get<Pod>('pods', namespace, name));
    return this.plane.admin.writeStatus(pod, kubeletStatus(pod));
  }

  private async takeOut(objects: KubeObject[]): Promise<Entry[]> {
    const entries = await Promise.all(objects.map((object) => this.etcd.get(keyOf(object))));
    for (const [key] of entries) await this.etcd.deleteUnder(key);
    return entries;
  }

  /** Until the API server's cache has caught up, it is busy, and would slow whatever is measured first. */
  private async untilCached(namespace: string, path: string): Promise<void> {
    const ask = (): Promise<unknown> =>
      this.plane.admin.send('GET', `/api/v1/namespaces/${namespace}/${path}?resourceVersion=0`).catch(tolerate(404, 429));
    await waitFor('the API server to take in the fleet', ask, 600_000);
  }
}

export function keyOf({ kind, metadata: { namespace, name } }: KubeObject): string {
  if (kind === 'Node') return `/registry/minions/${name}`;
  return `/registry/${kind === 'PyTorchJob' ? 'kubeflow.org/' : ''}${kind.toLowerCase()}s/${namespace}/${name}`;
}
