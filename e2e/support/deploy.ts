// Rendering the manifests under deploy/, and running what they describe.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { loadAll } from 'js-yaml';
import { freePort } from '../../lib/sandbox/control-plane';
import { installCrds } from '../../lib/sandbox/crds';
import { ROOT } from '../../scripts/fingerprint.mjs';
import { type Cluster, waitFor } from './cluster';
import type { Rule } from './rbac';
import { findTools } from './tools';
import { startTrainwatch } from './trainwatch';

interface Probe {
  exec: { command: string[] };
}

interface Container {
  args: string[];
  env: { name: string; value?: string }[];
  readinessProbe: Probe;
}

interface Manifest {
  kind: string;
  spec: { template: { spec: { containers: [Container, ...Container[]] } } };
}

export const ACCOUNT = 'system:serviceaccount:trainwatch:trainwatch';
export const CHART = join(ROOT, 'deploy/chart');

const run = promisify(execFile);

const ADD_ONS = {
  istio: ['networking.istio.io/v1beta1/VirtualService', 'security.istio.io/v1beta1/AuthorizationPolicy'],
  monitoring: ['monitoring.coreos.com/v1/PodMonitor', 'monitoring.coreos.com/v1/PrometheusRule'],
};

/** They have no schema, and nothing acts on them. */
export function installAddOnCrds(cluster: Cluster, ...names: (keyof typeof ADD_ONS)[]): Promise<void> {
  const paths = names.flatMap((name) => ADD_ONS[name]).map((path) => path.split('/'));
  return installCrds(
    cluster.admin,
    paths.map(([group = '', version = '', kind = '']) => ({ group, kind, versions: { [version]: false } })),
  );
}

export function installationOf(documents: unknown[]) {
  const all = (kind: string): Manifest[] => (documents as (Manifest | null)[]).flatMap((one) => (one?.kind === kind ? one : []));
  const template = [...all('Deployment'), ...all('StatefulSet')][0]?.spec.template;
  if (!template) throw new Error('There is no Deployment or StatefulSet.');
  const [container] = template.spec.containers;
  return { all, template, container, env: Object.fromEntries(container.env.map(({ name, value }) => [name, value])) };
}

export type Installation = ReturnType<typeof installationOf>;

/** Runs real Helm on the release `trainwatch` of the chart. */
export async function helm(cluster: Cluster, command: string[], values: object = {}): Promise<string> {
  const { folder } = cluster.plane;
  const homes = { HELM_CACHE_HOME: folder, HELM_CONFIG_HOME: folder, HELM_DATA_HOME: folder, KUBECACHEDIR: folder };
  const args = [...command, 'trainwatch', CHART, '--namespace=trainwatch', '--values=-'];
  const running = run((await findTools()).helm, args, { env: { ...process.env, ...homes, KUBECONFIG: cluster.kubeconfig } });
  running.child.stdin?.end(JSON.stringify({ image: { repository: 'registry.example.com/trainwatch' }, ...values }));
  return (await running).stdout;
}

export const renderChart = async (cluster: Cluster, values?: object, ...flags: string[]): Promise<Installation> =>
  installationOf(loadAll(await helm(cluster, ['template', ...flags], values)));

export async function installChart(cluster: Cluster, values?: object): Promise<Installation> {
  await helm(cluster, ['upgrade', '--install', '--create-namespace'], values);
  return renderChart(cluster, values);
}

export function rightsIn(roles: { rules: Rule[] }[]): string[] {
  const rights = roles
    .flatMap(({ rules }) => rules)
    .flatMap(({ apiGroups, resources, verbs }) =>
      apiGroups.flatMap((group) =>
        resources.flatMap((path) => verbs.map((verb) => `${verb} ${path.replace(/^[^/]+/, group ? `$&.${group}` : '$&')}`)),
      ),
    );
  return [...new Set(rights)].sort();
}

/** A stand-in for the kubelet: the container's arguments and variables, its account's token, and free loopback ports. */
export async function startContainer(cluster: Cluster, { container, env }: Installation, overrides: Record<string, string> = {}) {
  const token = await cluster.serviceAccountToken('trainwatch', 'trainwatch');
  const [ownPort, metricsPort] = [String(await freePort()), String(await freePort())];
  const server = await startTrainwatch(container.args, {
    ...env,
    TRAINWATCH_AUTH: env.TRAINWATCH_AUTH,
    TRAINWATCH_HISTORY: env.TRAINWATCH_HISTORY?.replace(/^\//, `${cluster.plane.folder}/`),
    KUBECONFIG: cluster.kubeconfigFor({ user: ACCOUNT, token }),
    TRAINWATCH_HOST: '127.0.0.1',
    TRAINWATCH_PORT: ownPort,
    TRAINWATCH_METRICS_HOST: '127.0.0.1',
    TRAINWATCH_METRICS_PORT: env.TRAINWATCH_METRICS_PORT || env.TRAINWATCH_AUTH === 'header' ? metricsPort : undefined,
    ...overrides,
  });
  const probe = ({ exec: { command } }: Probe, port = ownPort): Promise<boolean> =>
    run(process.execPath, command.slice(1), { env: { ...process.env, TRAINWATCH_PORT: port } }).then(
      () => true,
      () => false,
    );
  await waitFor('the readiness probe to pass', () => probe(container.readinessProbe));
  return { ...server, probe, metricsUrl: `http://127.0.0.1:${metricsPort}/` };
}
