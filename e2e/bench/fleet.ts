import { createHash, randomUUID } from 'node:crypto';
import { tolerate } from '../../lib/sandbox/admin';
import type { Binaries } from '../../lib/sandbox/binaries';
import { ADMIN_USER, ControlPlane } from '../../lib/sandbox/control-plane';
import { allCrds, installCrds } from '../../lib/sandbox/crds';
import { type KubeObject, MINUTE, type Pod } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import { restore } from '../../lib/sandbox/restore';
import { inParallel, waitFor } from '../../lib/sandbox/waiting';
import { type Entry, Etcd } from './etcd';
import { BLANKS, kubeletStatus, pendingStatus, PODS_PER_JOB, specimenBystanders, specimenJob } from './specimens';

/** `annotated` differs from `running` in nothing that is shown. */
export type WorkerState = 'running' | 'pending' | 'annotated';

const NAMESPACES = 20;
const STUCK_EVERY = 20;
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

const pad = (number: number, width: number): string => String(number).padStart(width, '0');
const namespaceOf = (index: number): string => `team-${pad((index + Math.floor(index / STUCK_EVERY)) % NAMESPACES, 2)}`;

/** The master of one job in 20 succeeded two hours ago, and the job still says Running. */
export const isStuck = (index: number): boolean => index % STUCK_EVERY === STUCK_EVERY - 1;
export const jobName = (index: number): string => `${isStuck(index) ? 'stuck' : 'train'}-${pad(index, 5)}`;

/** A copy of a stored specimen. Every replacement keeps its length, as the API server stores pods in protobuf. */
function copyOf(specimen: Entry, index: number): Entry {
  const hash = (text: string): string => createHash('sha256').update(`${index}/${text}`).digest('hex');
  const fill = (text: string): string =>
    text
      .replace(UID, (uid) => hash(uid).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5'))
      .replaceAll(BLANKS.container, () => hash(specimen[0]))
      .replaceAll(BLANKS.number, `-${pad(index, 5)}`)
      .replaceAll(BLANKS.node, `gpu-node-${pad(index % 5000, 4)}`)
      .replaceAll(BLANKS.namespace, namespaceOf(index));
  return [fill(specimen[0]), fill(specimen[1])];
}

/** A real control plane, filled with copies of objects that its API server has checked, completed and stored. */
export class Fleet {
  jobs = 0;
  readonly etcd: Etcd;
  readonly kubeconfig: string;
  private healthy: Entry[] = [];
  private stuck: Entry[] = [];
  private worker?: Record<WorkerState, Entry>;

  private constructor(readonly plane: ControlPlane) {
    this.etcd = new Etcd(plane.etcdUrl);
    this.kubeconfig = plane.writeKubeconfig({ token: plane.tokenOf(ADMIN_USER) });
  }

  static async start(binaries: Binaries): Promise<Fleet> {
    const fleet = new Fleet(await ControlPlane.start(binaries, { audit: true }));
    const { admin } = fleet.plane;
    await installCrds(admin, allCrds());
    await inParallel(
      Array.from({ length: NAMESPACES }, (_, index) => `team-${pad(index, 2)}`),
      (name) => admin.ensureNamespace(name),
    );
    await fleet.makeSpecimens();
    return fleet;
  }

  get pods(): number {
    return this.jobs * PODS_PER_JOB;
  }

  async growTo(jobs: number): Promise<void> {
    await this.stamp(this.jobs, jobs, (index) => (isStuck(index) ? this.stuck : this.healthy));
    this.jobs = jobs;
    await this.untilCached(namespaceOf(jobs - 1), `pods/${jobName(jobs - 1)}-worker-${PODS_PER_JOB - 2}`);
  }

  /** This many pods that belong to no job, and as many Events. */
  async addBystanders(count: number): Promise<void> {
    const { pod, event } = specimenBystanders();
    await restore(this.plane, [pod]);
    const specimens = await this.takeOut([await this.startPod(pod), await this.plane.admin.create(event)]);
    await this.stamp(0, count, () => specimens);
    await this.untilCached(namespaceOf(count - 1), `pods/web-${pad(count - 1, 5)}`);
  }

  /** Adds one job called `giant`, and returns its workers as they are stored when running and when pending. */
  async addGiant(size: number): Promise<{ running: Entry; pending: Entry }[]> {
    const { job, pods } = specimenJob('giant', size);
    await restore(this.plane, [job, ...pods.slice(0, 1)]);
    const model = await this.startPod(pods[0] as Pod);
    const workers = pods.slice(1).map(({ metadata: { name, labels } }) => {
      const pod = { ...model, metadata: { ...model.metadata, name, labels, uid: randomUUID(), resourceVersion: undefined } };
      const stored = (status: Pod['status']): Entry => [keyOf(pod), JSON.stringify({ ...pod, status })];
      return { running: stored(pod.status), pending: stored(pendingStatus(pod)) };
    });
    await this.etcd.load(workers.map(({ running }) => running));
    await this.untilCached(BLANKS.namespace, `pods/giant-worker-${size - 2}`);
    return workers;
  }

  async removeGiant(): Promise<void> {
    await this.etcd.deleteUnder(`/registry/pods/${BLANKS.namespace}/giant`);
    await this.etcd.deleteUnder(`/registry/kubeflow.org/pytorchjobs/${BLANKS.namespace}/giant`);
  }

  /** The first worker of a healthy job, in the given state. */
  workerOf(index: number, state: WorkerState): Entry {
    if (!this.worker || isStuck(index)) throw new Error(`Job ${index} has no worker to change.`);
    return copyOf(this.worker[state], index);
  }

  private async stamp(from: number, to: number, specimensOf: (index: number) => Entry[]): Promise<void> {
    function* copies(): Generator<Entry> {
      for (let index = from; index < to; index++) for (const specimen of specimensOf(index)) yield copyOf(specimen, index);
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

function keyOf({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `/registry/${kind === 'PyTorchJob' ? 'kubeflow.org/' : ''}${kind.toLowerCase()}s/${namespace}/${name}`;
}
