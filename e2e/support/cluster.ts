import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { type Admin, type NewObject, tolerate } from '../../lib/sandbox/admin';
import { type Binaries, findBinaries } from '../../lib/sandbox/binaries';
import { ADMIN_USER, ControlPlane } from '../../lib/sandbox/control-plane';
import { allCrds, type Flavours, FURTHER_CRDS, installCrds, nameOf, pluralOf } from '../../lib/sandbox/crds';
import { type JobOutline, type KubeflowJob, runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { type KubeObject, MARKS, MINUTE, type Pod } from '../../lib/sandbox/objects';
import { endedStatus, type Exit } from '../../lib/sandbox/pod-status';
import { keepAsRecorded, replay } from '../../lib/sandbox/recording';
import { restore } from '../../lib/sandbox/restore';
import { type StandInName, StandIns } from '../../lib/sandbox/stand-ins';
import type { LogServer } from '../../lib/sandbox/stand-ins/log-server';
import { waitFor } from '../../lib/sandbox/waiting';
import { AuditLog } from './audit';
import { type Case, readCase } from './cases';
import { grant, type Rule, serviceAccountToken } from './rbac';
import { describeCrds, realManifest } from './real-crds';

export { caseNames, FOUNDING_INCIDENTS, mpiFlavourOf } from './cases';
export { ADMIN_USER, MARKS, waitFor };

/** They have tokens and no rights. */
export const USERS = { alice: ['ml-team'], bob: ['ml-team'], carol: [], 'dana@example.com': [] };

const STAND_INS: StandInName[] = ['kubelet', 'volcano', 'operator'];

export interface ClusterOptions extends Flavours {
  /** By default all but FURTHER_CRDS. A name is `pytorchjobs`, `jobs.batch.volcano.sh`, or a word of the group: `volcano`, `ray`. Fewer start faster. */
  crds?: string[];
  /** Kubernetes' garbage collector and its Job, StatefulSet and namespace controllers. On by default. */
  controllers?: boolean;
  /** By default all. */
  standIns?: boolean | StandInName[];
  audit?: boolean;
  apiServerFlags?: string[];
}

export interface LoadedCase extends Omit<Case, 'items' | 'now'> {
  namespace: string;
  name: string;
  objects: KubeObject[];
}

export interface RunningJobOptions extends Partial<Omit<JobOutline, 'kind' | 'replicas'>> {
  name: string;
  /** Beside one Master. By default 2. */
  workers?: number;
  /** How long it has run. By default ten minutes. */
  ageMs?: number;
  nodeOf?: (podIndex: number) => string;
}

const say = (line: string): void => void process.stderr.write(`[sandbox] ${line}\n`);

/** A real control plane for one test file. Call `stop()`; if the test process dies first, everything still goes. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const { controllers = true, standIns = true, audit, apiServerFlags } = options;
  const binaries = await findBinaries(say);
  const cluster = new Cluster(await ControlPlane.start(binaries, { users: USERS, audit, apiServerFlags }), binaries, options);
  try {
    await cluster.installCrds(options.crds, options);
    if (controllers) cluster.startControllers();
    if (standIns) await cluster.startStandIns(standIns === true ? STAND_INS : standIns);
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

export class Cluster {
  /** The path of a kubeconfig with every right, for the user ADMIN_USER. */
  readonly kubeconfig: string;
  readonly port: number;
  /** For anything that has no method here: `admin.send(method, path, { body })`. */
  readonly admin: Admin;
  private standIns?: StandIns;
  private auditLog?: AuditLog;

  constructor(
    readonly plane: ControlPlane,
    private readonly binaries: Binaries,
    private readonly options: ClusterOptions,
  ) {
    this.port = plane.port;
    this.admin = plane.admin;
    this.kubeconfig = this.kubeconfigFor();
  }

  // Objects. A resource is named as for kubectl: `pods`, `tfjobs`, `jobs.batch.volcano.sh`.

  /** Makes its namespace too. */
  async create<T extends KubeObject = KubeObject>(object: NewObject): Promise<T> {
    const created = await this.admin.create<T>(object).catch(tolerate(404));
    if (created) return created;
    await this.admin.ensureNamespace(object.metadata.namespace ?? 'default');
    return this.admin.create<T>(object);
  }

  readonly get: Admin['get'] = (...args) => this.admin.get(...args);
  readonly list: Admin['list'] = (...args) => this.admin.list(...args);
  /** A merge patch; `name` may be `NAME/status`. */
  readonly patch: Admin['patch'] = (...args) => this.admin.patch(...args);
  readonly delete: Admin['delete'] = (...args) => this.admin.delete(...args);

  async podNames(namespace: string): Promise<string[]> {
    return (await this.list('pods', namespace)).map((pod) => pod.metadata.name).sort();
  }

  /** Puts in pods, Events, Jobs, StatefulSets and custom objects just as given: with uid, status, creation and deletion times. */
  async restore(objects: KubeObject[]): Promise<void> {
    await this.standIns?.registerNodesOf(objects);
    const work = (): Promise<void> => restore(this.plane, objects);
    await (this.standIns?.world.pausedFor(work) ?? work());
  }

  /**
   * Restores a case of lib/judge/cases so that its `now` is the present, or `olderByMs` ago. Its stuck pods stay stuck. A case that
   * shows Kubernetes' own Job controller lagging needs `controllers: false`.
   */
  async loadCase(
    name: string,
    { namespace, olderByMs = 0 }: { namespace?: string; olderByMs?: number } = {},
  ): Promise<LoadedCase> {
    const { items, now, ...rest } = readCase(name);
    const objects = keepAsRecorded(replay({ items, now }, Date.now() - olderByMs, namespace));
    await this.restore(objects);
    const job = { ...rest.job, namespace: namespace ?? rest.job.namespace };
    return { ...rest, job, namespace: job.namespace, name: job.name, objects };
  }

  /** A healthy, running job with pods NAME-master-0 and NAME-worker-I. No operator tends it, unless it has the annotation MARKS.driven. */
  async addPyTorchJob(options: RunningJobOptions): Promise<{ job: KubeflowJob; pods: Pod[] }> {
    const { namespace = 'default', workers = 2, ageMs = 10 * MINUTE, nodeOf = (index) => `node-${1 + (index >> 3)}` } = options;
    const replicas = { Master: 1, ...(workers > 0 && { Worker: workers }) };
    const made = runningJob({ ...options, kind: 'PyTorchJob', namespace, replicas }, Date.now() - ageMs, nodeOf);
    await this.restore([made.job, ...made.pods]);
    return made;
  }

  /** By default with exit code 0, now. Backdate `at` to be past the grace period at once. */
  async endPod(namespace: string, name: string, exit: number | Exit = 0): Promise<Pod> {
    return waitFor(`pod ${name} to take its status`, async () => {
      const pod = await this.get<Pod>('pods', namespace, name);
      if (!pod) throw new Error(`There is no pod ${namespace}/${name}.`);
      return this.admin
        .writeStatus(pod, endedStatus(pod, typeof exit === 'number' ? { exitCode: exit } : exit))
        .catch(tolerate(409));
    });
  }

  /** While held, a pod that is deleted stays Terminating. */
  async holdPod(namespace: string, name: string, held = true): Promise<void> {
    await this.patch('pods', namespace, name, { metadata: { annotations: { [MARKS.hold]: held ? 'all' : null } } });
  }

  async loseNode(name: string): Promise<void> {
    await this.withKubelet().kubelet?.loseNode(name);
  }

  /** `logs.set({ namespace, pod }, text)`, `logs.append(…)`, `logs.openStreams`. Other pods have a made-up training log. */
  get logs(): LogServer {
    return this.withKubelet().logs;
  }

  // Who is asking.

  /** By default for ADMIN_USER, straight to the API server. `credentials` is a kubeconfig's whole `user` entry, such as `{ exec }`. */
  kubeconfigFor(
    options: { user?: string; token?: string; credentials?: object; port?: number; namespace?: string } = {},
  ): string {
    const { user = ADMIN_USER, token, credentials, port, namespace } = options;
    return this.plane.writeKubeconfig(credentials ?? { token: token ?? this.plane.tokenOf(user) }, { port, user, namespace });
  }

  serviceAccountToken(namespace: string, name: string): Promise<string> {
    return serviceAccountToken(this, namespace, name);
  }

  grant(user: string, rules: Rule[], namespace?: string): Promise<() => Promise<void>> {
    return grant(this, user, rules, namespace);
  }

  get audit(): AuditLog {
    if (!this.options.audit) throw new Error('Start the cluster with { audit: true }.');
    return (this.auditLog ??= new AuditLog(this.plane.auditLog));
  }

  get kubectlPath(): string {
    if (!this.binaries.kubectl) throw new Error('This test needs kubectl, in KUBEBUILDER_ASSETS or on PATH.');
    return this.binaries.kubectl;
  }

  /** Gives its standard output, or throws with its standard error. */
  kubectl(args: string[], { input = '', kubeconfig = this.kubeconfig } = {}): Promise<string> {
    const env = { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: join(this.plane.folder, 'kubectl-cache') };
    return new Promise((resolve, reject) => {
      const child = execFile(this.kubectlPath, args, { env, maxBuffer: 2 ** 29 }, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  // The parts of the cluster.

  /** Installs or upgrades. `names` are as in ClusterOptions. */
  async installCrds(names?: string[], flavours: Flavours = this.options): Promise<void> {
    const matching = (name: string) => [
      ...allCrds(flavours).filter((crd) => [pluralOf(crd), nameOf(crd), crd.group, ...crd.group.split('.')].includes(name)),
      ...FURTHER_CRDS.filter((crd) => [pluralOf(crd), nameOf(crd)].includes(name)),
    ];
    const unknown = names?.find((name) => matching(name).length === 0);
    if (unknown) throw new Error(`The sandbox has no CRD called ${unknown}.`);
    const crds = names ? [...new Set(names.flatMap(matching))] : allCrds(flavours);
    if (crds.length > 0) say(describeCrds(crds));
    await installCrds(this.admin, crds, realManifest);
  }

  /** `name` is `plural.group`. Its objects go with it. */
  async removeCrd(name: string): Promise<void> {
    await this.delete('customresourcedefinitions', undefined, name);
    await waitFor(`${name} to go`, async () => {
      const isServed = (await this.admin.discover()).some(({ plural, group }) => `${plural}.${group}` === name);
      return !isServed && !(await this.get('customresourcedefinitions', undefined, name));
    });
  }

  startControllers(): void {
    this.plane.startControllers();
  }

  async stopControllers(): Promise<void> {
    await this.plane.controllers?.kill();
  }

  async startStandIns(names: StandInName[] = STAND_INS): Promise<void> {
    this.standIns ??= new StandIns(this.plane, say);
    await this.standIns.start(names);
  }

  async killApiServer(): Promise<void> {
    await this.plane.apiServer?.kill();
    this.admin.disconnect();
  }

  /** Kills it if it runs, and starts it on the same port with the same data. */
  async restartApiServer(): Promise<void> {
    await this.killApiServer();
    await this.plane.startApiServer();
  }

  /** Its connections stay open and silent. */
  freezeApiServer(): void {
    this.plane.apiServer?.signal('SIGSTOP');
  }

  thawApiServer(): void {
    this.plane.apiServer?.signal('SIGCONT');
  }

  async stop(): Promise<void> {
    this.standIns?.stop();
    await this.plane.stop();
  }

  private withKubelet(): StandIns {
    if (!this.standIns?.kubelet) throw new Error('This needs the stand-in kubelet.');
    return this.standIns;
  }
}
