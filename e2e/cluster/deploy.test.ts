import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { loadAll } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ACTION_RIGHTS, AUDIT_RIGHT, REVIEW_RIGHTS, VIEW_RIGHTS } from '../../lib/access/needs';
import { codesWhere } from '../../lib/api/findings';
import { jobUrl } from '../../lib/api/paths';
import { rightName } from '../../lib/model/steps';
import { freePort } from '../../lib/sandbox/control-plane';
import { ROOT } from '../../scripts/fingerprint.mjs';
import { startCluster, waitFor } from '../support/cluster';
import { ACCOUNT, installAddOnCrds, installationOf, rightsIn, startContainer } from '../support/deploy';
import { openStream } from '../support/stream';

const RBAC = 'rbac.authorization.k8s.io';
const VIEW = VIEW_RIGHTS.map(rightName);
const EDIT = ACTION_RIGHTS.map(rightName);
const run = promisify(execFile);

let cluster;
let installs = 0;

beforeAll(async () => {
  cluster = await startCluster({ audit: true });
  cpSync(join(ROOT, 'deploy'), join(cluster.plane.folder, 'deploy'), { recursive: true });
});

afterAll(() => cluster?.stop());

/** Renders and applies a kustomization like the one that the install guide has an administrator write. */
async function install(overlay, ...components) {
  const folder = join(cluster.plane.folder, `install-${++installs}`);
  mkdirSync(folder);
  const kustomization = {
    resources: [`../deploy/${overlay}`],
    components: components.map((name) => `../deploy/components/${name}`),
    images: [{ name: 'trainwatch', newName: 'registry.example.com/trainwatch', newTag: '1' }],
  };
  writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(kustomization));
  const objects = loadAll(await cluster.kubectl(['kustomize', folder]));
  await cluster.kubectl(['apply', '--warnings-as-errors', '--validate=strict', '-k', folder]);
  return installationOf(objects);
}

function expectAccountToHave({ all }, rights) {
  const bound = all('ClusterRoleBinding').map(({ roleRef, subjects }) => {
    expect(subjects).toEqual([{ kind: 'ServiceAccount', name: 'trainwatch', namespace: 'trainwatch' }]);
    return all('ClusterRole').find(({ metadata }) => metadata.name === roleRef.name);
  });
  expect(rightsIn(bound)).toEqual([...new Set(rights)].sort());
  expect([...all('Role'), ...all('RoleBinding')]).toEqual([]);
}

function clientOf({ url, headers: withToken }, user) {
  const headers = { ...withToken, ...(user && { 'kubeflow-userid': user }) };
  const get = (path) => fetch(url + path, { headers });
  const json = async (path) => (await get(path)).json();
  const act = async (job, slug) => {
    const path = jobUrl(job, `actions/${slug}`);
    const body = JSON.stringify({ planId: (await json(path)).id });
    const response = await fetch(url + path, {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body,
    });
    return { status: response.status, ...(await response.json()) };
  };
  return { headers, get, json, act, text: async (path) => (await get(path)).text() };
}

async function loadIncident(name, namespace) {
  const { job } = await cluster.loadCase(name, { namespace });
  const resource = { TFJob: 'tfjobs.kubeflow.org', MPIJob: 'mpijobs.kubeflow.org', Job: 'jobs.batch.volcano.sh' }[job.kind];
  return { namespace, name: job.name, resource };
}

async function expectViewsToWork(server, client, namespace, hidden = []) {
  const { job, pods } = await cluster.addPyTorchJob({ namespace, name: 'healthy' });
  const ref = { ...job.metadata, resource: 'pytorchjobs.kubeflow.org' };
  const viewer = await openStream(server.url, { query: `namespace=${namespace}`, headers: client.headers });
  await viewer.until('the job', () => viewer.job('healthy')?.gpusHeld === 3);
  await cluster.endPod(namespace, 'healthy-worker-1');
  await viewer.until('the change', () => viewer.job('healthy').gpusHeld === 2);
  viewer.close();

  expect((await client.json('api/jobs')).sync).toMatchObject({ state: 'live', notes: [] });
  expect(await client.json(jobUrl(ref))).toMatchObject({ hidden, pods: pods.map(() => ({})) });
  expect(await client.text(jobUrl(ref, 'yaml'))).toContain('kind: PyTorchJob');
  expect(await client.text(jobUrl(ref, 'yaml', { pod: 'healthy-master-0' }))).toContain('kind: Pod');
  cluster.logs.set({ namespace, pod: 'healthy-master-0' }, 'loss 0.25\n');
  expect(await client.text(jobUrl(ref, 'logs', { pod: 'healthy-master-0' }))).toContain('loss 0.25');
}

function expectNoRefusalOrImpersonation() {
  const requests = cluster.audit.requests().filter(({ user }) => user === ACCOUNT);
  expect(requests.length).toBeGreaterThan(0);
  expect(requests.filter(({ code, impersonated }) => code === 403 || impersonated)).toEqual([]);
}

const livePods = async (namespace) => (await cluster.list('pods', namespace)).filter(({ status }) => status.phase === 'Running');

describe('the base', () => {
  let base;
  let server;
  beforeAll(async () => {
    base = await install('base');
    server = await startContainer(cluster, base);
  });
  afterAll(() => server?.stop());

  test('grants just what the views use', () => expectAccountToHave(base, VIEW));

  test('is reached by port-forward alone, with the token in its log', async () => {
    expect((await fetch(`${server.url}api/jobs`)).status).toBe(401);
    expect((await clientOf(server).get('api/jobs')).status).toBe(200);
    expect(base.env.TRAINWATCH_HOST).toBe('127.0.0.1');
    expect(base.all('Service')).toEqual([]);
    expect(base.all('NetworkPolicy').map(({ spec }) => [spec.policyTypes, spec.ingress])).toEqual([[['Ingress'], undefined]]);
  });

  test('has a pod that Restricted Pod Security admits, in a namespace that enforces it', async () => {
    const pod = (spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'trainwatch', namespace: 'trainwatch' }, spec });
    await cluster.admin.create(pod(base.template.spec), { dryRun: true });
    const lax = pod({ ...base.template.spec, securityContext: {} });
    await expect(cluster.admin.create(lax, { dryRun: true })).rejects.toThrow('violates PodSecurity "restricted');
    expect(base.container).toMatchObject({
      image: 'registry.example.com/trainwatch:1',
      securityContext: { readOnlyRootFilesystem: true },
    });
  });

  test('asks for no user, which OpenShift would refuse', () =>
    expect(JSON.stringify(base.template)).not.toMatch(/runAsUser|runAsGroup|fsGroup/));

  test('has probes that pass while it runs, and fail when nothing listens', async () => {
    expect(await server.probe(base.container.livenessProbe)).toBe(true);
    expect(await server.probe(base.container.livenessProbe, String(await freePort()))).toBe(false);
  });

  test('shows everything under its own token, and changes nothing', async () => {
    const client = clientOf(server);
    const job = await loadIncident('tfjob-master-exited-job-running', 'read-only');
    await expectViewsToWork(server, client, 'read-only');
    expect(await client.act(job, 'complete')).toMatchObject({ status: 403 });
    expect(cluster.audit.writes().filter(({ user }) => user === ACCOUNT)).toEqual([]);
    expectNoRefusalOrImpersonation();
  });
});

describe('the actions component', () => {
  let actions;
  let server;
  beforeAll(async () => {
    actions = await install('base', 'actions');
    // Orphans count from when they are first seen.
    server = await startContainer(cluster, actions, { TRAINWATCH_GRACE: '2s' });
  });
  afterAll(() => server?.stop());

  test('adds just what the plans use, and the audit Event', () =>
    expectAccountToHave(actions, [...VIEW, ...EDIT, rightName(AUDIT_RIGHT)]));

  test.each([
    ['mpijob-succeeded-event-no-status', ['complete', 'clean-up']],
    ['mpijob-launcher-done-job-running', ['complete', 'clean-up']],
    ['mpijob-deleted-workers-remain', ['clean-up']],
    ['vcjob-stuck-completing', ['clean-up']],
    ['tfjob-master-exited-job-running', ['complete', 'clean-up']],
  ])('puts %s right under its own token', async (name, slugs) => {
    const client = clientOf(server);
    const job = await loadIncident(name, name);
    await waitFor('the finding', async () => (await client.json(jobUrl(job))).disagrees);
    for (const slug of slugs)
      expect(await client.act(job, slug)).toMatchObject({ status: 200, outcome: 'done', audit: { recorded: true } });
    await waitFor('the workers to go', async () => (await livePods(name)).length === 0);
    expectNoRefusalOrImpersonation();
  });
});

test('the base takes monitoring on a cluster without Istio, and serves only the metrics on the scraped port', async () => {
  await installAddOnCrds(cluster, 'monitoring');
  const monitored = await install('base', 'monitoring');
  const [{ metadata, spec }] = monitored.all('PodMonitor');
  expect(monitored.container.ports).toEqual([
    { name: spec.podMetricsEndpoints[0].port, containerPort: Number(monitored.env.TRAINWATCH_METRICS_PORT) },
  ]);
  expect(monitored.env).toMatchObject({ TRAINWATCH_HOST: '127.0.0.1', TRAINWATCH_METRICS_HOST: '0.0.0.0' });
  for (const { labels } of [metadata, monitored.all('PrometheusRule')[0].metadata])
    expect(labels.release).toBe('kube-prometheus-stack');
  const server = await startContainer(cluster, monitored);
  try {
    expect(await (await fetch(`${server.metricsUrl}metrics`)).text()).toContain('trainwatch_live 1');
    expect((await fetch(`${server.metricsUrl}api/jobs`)).status).toBe(404);
  } finally {
    await server.stop();
  }
});

describe('the Kubeflow overlay', () => {
  let plain;
  let full;
  let server;
  beforeAll(async () => {
    await installAddOnCrds(cluster, 'istio', 'monitoring');
    plain = await install('kubeflow');
    full = await install('kubeflow', 'kubeflow-roles', 'monitoring');
    server = await startContainer(cluster, full);
  });
  afterAll(() => server?.stop());

  test('adds only the rights to review', () => {
    expectAccountToHave(full, [...VIEW, ...EDIT, rightName(AUDIT_RIGHT), ...REVIEW_RIGHTS.map(rightName)]);
  });

  test('lets the gateway alone reach the port that trusts the header', () => {
    expect(full.env.TRAINWATCH_AUTH).toBe('header');
    const port = full.env.TRAINWATCH_PORT;
    const sources = (kind, rulesOf, isOtherPort) =>
      full
        .all(kind)
        .flatMap(({ spec }) => rulesOf(spec).filter((rule) => !isOtherPort(rule)))
        .map(({ from }) => from);
    expect(
      sources(
        'AuthorizationPolicy',
        (spec) => spec.rules,
        ({ to }) => to?.every(({ operation }) => !operation.ports.includes(port)),
      ),
    ).toEqual([[{ source: { principals: ['cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account'] } }]]);
    expect(
      sources(
        'NetworkPolicy',
        (spec) => spec.ingress,
        ({ ports }) => ports?.every((each) => String(each.port) !== port),
      ),
    ).toEqual([
      [
        {
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'istio-system' } },
          podSelector: { matchLabels: { app: 'istio-ingressgateway' } },
        },
      ],
    ]);
    for (const { spec } of [...full.all('AuthorizationPolicy'), ...full.all('NetworkPolicy')]) {
      expect((spec.selector ?? spec.podSelector).matchLabels).toEqual(full.template.metadata.labels);
    }
  });

  test("adds to Kubeflow's roles only when asked, and then what views and plans use, but no Command", () => {
    const addedTo = ({ all }, role) =>
      rightsIn(all('ClusterRole').filter(({ metadata }) => metadata.labels?.[aggregateLabel(role)]));
    expect(['view', 'edit', 'admin'].flatMap((role) => addedTo(plain, role))).toEqual([]);
    expect(addedTo(full, 'view')).toEqual([...new Set(VIEW)].sort());
    expect(addedTo(full, 'edit')).toEqual([...new Set([...VIEW, ...EDIT])].filter((right) => !right.includes('commands')).sort());
  });

  test('keeps the records on a volume', () => {
    const [{ mountPath, name }] = plain.container.volumeMounts;
    expect(plain.env.TRAINWATCH_HISTORY).toMatch(new RegExp(`^${mountPath}/`));
    const claimName = plain.all('PersistentVolumeClaim')[0].metadata.name;
    expect(plain.template.spec.volumes).toEqual([{ name, persistentVolumeClaim: { claimName } }]);
  });

  test("serves each person within Kubeflow's roles, under its own token", async () => {
    const job = await loadIncident('tfjob-master-exited-job-running', 'profile');
    await bindKubeflowRole('edit', 'alice', 'profile');
    await bindKubeflowRole('view', 'bob', 'profile');
    const [editor, viewer, stranger] = ['alice', 'bob', 'carol'].map((user) => clientOf(server, user));

    expect((await clientOf(server).get('api/jobs')).status).toBe(401);
    // A profile's RoleBinding gives no right to Nodes.
    await expectViewsToWork(server, viewer, 'profile', ['nodes']);
    expect((await stranger.json('api/jobs')).jobs).toEqual([]);
    expect(await viewer.act(job, 'complete')).toMatchObject({ status: 403 });
    for (const slug of ['complete', 'clean-up'])
      expect(await editor.act(job, slug)).toMatchObject({ status: 200, outcome: 'done' });
    const events = await cluster.list('events', 'profile');
    expect(events.filter(({ message }) => message.includes('alice'))).toHaveLength(2);
    expectNoRefusalOrImpersonation();
  });

  test('has alerts on metrics that the server has, and on every disagreement', async () => {
    const { rules } = full.all('PrometheusRule')[0].spec.groups[0];
    const metrics = await (await fetch(`${server.metricsUrl}metrics`)).text();
    for (const name of rules.flatMap(({ expr }) => expr.match(/trainwatch_\w+/g))) expect(metrics).toContain(`# TYPE ${name} `);
    expect(full.all('AuthorizationPolicy')[0].spec.rules).toContainEqual({ to: [{ operation: { ports: ['9090'] } }] });
    expect(/code=~"(.*)"/.exec(rules[0].expr)[1].split('|')).toEqual(codesWhere(({ severity }) => severity === 'disagreement'));
  });
});

const aggregateLabel = (role) => `rbac.authorization.kubeflow.org/aggregate-to-kubeflow-${role}`;

/** Kubeflow's role with no rights of its own: the real aggregation controller fills it from Trainwatch's. */
async function bindKubeflowRole(role, user, namespace) {
  const [apiVersion, name] = [`${RBAC}/v1`, `kubeflow-${role}`];
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { [aggregateLabel(role)]: 'true' } }] };
  await cluster.create({ apiVersion, kind: 'ClusterRole', metadata: { name }, aggregationRule });
  const binding = { roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name: user }] };
  await cluster.create({ apiVersion, kind: 'RoleBinding', metadata: { name, namespace }, ...binding });
  const canList = () => cluster.kubectl(['auth', 'can-i', 'list', 'pods', '-n', namespace, '--as', user]).catch(() => false);
  await waitFor(`the rights of ${user}`, canList);
}

describe('the menu entry', () => {
  const links = {
    menuLinks: [{ type: 'section', text: 'Pipelines', items: [{ link: '/pipeline/' }] }],
    externalLinks: [{ link: '/wiki' }],
  };
  const script = (...args) =>
    run(process.execPath, [join(ROOT, 'scripts/kubeflow-menu.mjs'), '--kubeconfig', cluster.kubeconfig, ...args], {
      env: { PATH: dirname(cluster.kubectlPath) + delimiter + process.env.PATH, HOME: cluster.plane.folder },
    });

  test.each(['dashboard-config', 'centraldashboard-config'])(
    'goes into %s once, and out again, and the rest stays',
    async (name) => {
      const data = { links: JSON.stringify(links), settings: '{}' };
      await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: name }, data });
      const after = async (...args) => {
        await script('-n', name, ...args);
        const stored = (await cluster.get('configmaps', name, name)).data;
        expect(stored.settings).toBe('{}');
        return JSON.parse(stored.links);
      };
      const withEntry = {
        ...links,
        menuLinks: [...links.menuLinks, expect.objectContaining({ type: 'item', link: '/trainwatch/' })],
      };
      expect(await after('--dry-run')).toEqual(links);
      expect(await after()).toEqual(withEntry);
      expect(await after()).toEqual(withEntry);
      expect(await after('--remove')).toEqual(links);
    },
  );

  test('says when there is no menu', async () => {
    await expect(script()).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Namespace kubeflow has no ConfigMap'),
    });
  });
});
