import { generateKeyPairSync, randomBytes, randomInt } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TrainwatchError } from '@/lib/util/errors';
import { Admin } from './admin';
import type { Binaries } from './binaries';
import { Workspace, type Program } from './workspace';
import { waitFor } from './waiting';

interface ControlPlaneOptions {
  /** Further users who have a token and no rights, with their groups. */
  users?: Record<string, string[]>;
  /** Record in `auditLog` what everyone but the sandbox itself asks of the API server. */
  audit?: boolean;
  apiServerFlags?: string[];
}

/** Its cluster has the same name. */
interface Context {
  name: string;
  cluster: object;
  user: string;
  credentials: object;
  namespace?: string;
}

/** The user of the kubeconfig that is handed out. It has every right. */
export const ADMIN_USER = 'sandbox-admin';
/** The sandbox itself: set-up, stand-ins and controllers. */
const OWN_USER = 'sandbox-internal';

const CONTROLLERS = ['garbage-collector', 'job', 'statefulset', 'namespace', 'clusterrole-aggregation'];

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [
    { level: 'None', users: [OWN_USER, 'system:apiserver'] },
    { level: 'Request', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
    { level: 'Metadata' },
  ],
};

/** Below the range that the kernel hands out, so that no connection takes the port while its server is down. */
export async function freePort(): Promise<number> {
  return waitFor('a free port', () => {
    const port = randomInt(15_000, 32_000);
    return new Promise<number | undefined>((resolve) => {
      const probe = createServer().on('error', () => resolve(undefined));
      probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(port)));
    });
  });
}

/** Real etcd, kube-apiserver and kube-controller-manager on loopback, with all their files in one temporary folder. */
export class ControlPlane {
  admin!: Admin;
  port = 0;
  etcdUrl = '';
  etcd?: Program;
  apiServer?: Program;
  controllers?: Program;
  private readonly workspace = new Workspace(tmpdir(), 'trainwatch-sandbox-');
  private readonly tokens = new Map<string, string>();
  private kubeconfigs = 0;

  readonly folder = this.workspace.folder;
  readonly etcdFolder = this.file('etcd');
  readonly auditLog = this.file('audit.log');
  readonly certificateFile = this.file('apiserver.crt');
  readonly keyFile = this.file('apiserver.key');

  private constructor(
    private readonly binaries: Binaries,
    private readonly options: ControlPlaneOptions,
  ) {}

  /** Starts etcd and the API server. The controllers wait for `startControllers()`. */
  static async start(binaries: Binaries, options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const plane = new ControlPlane(binaries, options);
    try {
      plane.writeCredentials();
      await plane.startEtcd();
      plane.port = await freePort();
      await plane.startApiServer();
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  tokenOf(user: string): string {
    const token = this.tokens.get(user);
    if (!token)
      throw new TrainwatchError('sandbox', `The sandbox has no user ${user}. It has: ${[...this.tokens.keys()].join(', ')}.`);
    return token;
  }

  /** Writes a kubeconfig and gives its path. `credentials` is its `user` entry. */
  writeKubeconfig(credentials: object, { port = this.port, user = ADMIN_USER, namespace = '' } = {}): string {
    return this.writeContexts([{ name: 'sandbox', cluster: this.clusterEntry(port), user, credentials, namespace }]);
  }

  clusterEntry(port = this.port): object {
    return { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': readFileSync(this.certificateFile, 'base64') };
  }

  /** The first is the current one. */
  writeContexts(contexts: Context[]): string {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': contexts[0]?.name,
      clusters: contexts.map(({ name, cluster }) => ({ name, cluster })),
      users: contexts.map(({ user, credentials }) => ({ name: user, user: credentials })),
      contexts: contexts.map(({ name, user, namespace }) => ({
        name,
        context: { cluster: name, user, ...(namespace && { namespace }) },
      })),
    };
    return this.write(`kubeconfig-${++this.kubeconfigs}`, JSON.stringify(config, null, 2));
  }

  /** Also after a kill: on the same port, with the same certificate and data. */
  async startApiServer(): Promise<void> {
    if (this.apiServer?.isAlive()) return;
    const audit = this.options.audit
      ? [
          `--audit-policy-file=${this.write('audit-policy.json', JSON.stringify(AUDIT_POLICY))}`,
          `--audit-log-path=${this.auditLog}`,
        ]
      : [];
    const server = this.workspace.run(this.binaries.apiServer, [
      `--etcd-servers=${this.etcdUrl}`,
      `--secure-port=${this.port}`,
      `--cert-dir=${this.folder}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--authorization-mode=RBAC',
      `--token-auth-file=${this.file('tokens.csv')}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${this.file('service-accounts.key')}`,
      `--service-account-signing-key-file=${this.file('service-accounts.key')}`,
      '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition',
      '--kubelet-preferred-address-types=InternalIP',
      '--profiling=false',
      ...audit,
      ...(this.options.apiServerFlags ?? []),
    ]);
    this.apiServer = server;
    await untilReady('kube-apiserver', server, async () => {
      // The server writes its key after its certificate.
      if (!existsSync(this.keyFile)) return false;
      this.admin ??= new Admin(this.port, readFileSync(this.certificateFile, 'utf8'), this.tokenOf(OWN_USER));
      (await this.admin.open('GET', '/readyz')).resume();
      return true;
    });
  }

  /** Returns at once; the controllers catch up with whatever happened before they were ready. */
  startControllers(): void {
    if (this.controllers?.isAlive()) return;
    this.controllers = this.workspace.run(this.binaries.controllerManager, [
      `--kubeconfig=${this.writeKubeconfig({ token: this.tokenOf(OWN_USER) })}`,
      `--controllers=${CONTROLLERS.map((name) => `${name}-controller`).join(',')}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=200',
      '--kube-api-burst=400',
    ]);
  }

  async stop(): Promise<void> {
    this.admin?.disconnect();
    await this.workspace.close();
  }

  /** Also after a kill, with the data in `etcdFolder`. The API server must then be restarted, as the port is another. */
  async startEtcd(): Promise<void> {
    this.etcdUrl = `http://127.0.0.1:${await freePort()}`;
    const peer = `http://127.0.0.1:${await freePort()}`;
    const etcd = this.workspace.run(this.binaries.etcd, [
      `--data-dir=${this.etcdFolder}`,
      `--listen-client-urls=${this.etcdUrl}`,
      `--advertise-client-urls=${this.etcdUrl}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ]);
    this.etcd = etcd;
    await untilReady('etcd', etcd, async () => (await fetch(`${this.etcdUrl}/health`, { signal: AbortSignal.timeout(5000) })).ok);
  }

  private writeCredentials(): void {
    const users = { [OWN_USER]: ['system:masters'], [ADMIN_USER]: ['system:masters'], ...this.options.users };
    const lines = Object.entries(users).map(([user, groups]) => {
      this.tokens.set(user, randomBytes(24).toString('hex'));
      return [this.tokenOf(user), user, user, ...(groups.length > 0 ? [`"${groups.join(',')}"`] : [])].join(',');
    });
    this.write('tokens.csv', lines.join('\n'));
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  }

  private file(name: string): string {
    return join(this.workspace.folder, name);
  }

  private write(name: string, content: string): string {
    writeFileSync(this.file(name), content, { mode: 0o600 });
    return this.file(name);
  }
}

/** One kubeconfig with every right in each of these, in the folder of the first. */
export function writeJointKubeconfig(planes: { context: string; plane: ControlPlane }[]): string {
  const contexts = planes.map(({ context, plane }) => ({
    name: context,
    cluster: plane.clusterEntry(),
    user: `${context}-admin`,
    credentials: { token: plane.tokenOf(ADMIN_USER) },
  }));
  return planes[0]?.plane.writeContexts(contexts) ?? '';
}

async function untilReady(name: string, program: Program, isReady: () => Promise<boolean>): Promise<void> {
  const ask = (): Promise<boolean> => {
    if (program.isAlive()) return isReady().catch(() => false);
    throw new TrainwatchError(
      'sandbox',
      `The sandbox's ${name} did not start:\n${program.lastOutput().split('\n').slice(-5).join('\n')}`,
    );
  };
  await waitFor(`the sandbox's ${name} to start`, ask, 180_000);
}
