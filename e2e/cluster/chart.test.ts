import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadAll } from 'js-yaml';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { variableOf } from '../../lib/cli/flags';
import { SERVE_FLAGS } from '../../lib/cli/serve-settings';
import { freePort } from '../../lib/sandbox/control-plane';
import { ROOT } from '../../scripts/fingerprint.mjs';
import { startAlertmanager } from '../support/alertmanager';
import { startCluster } from '../support/cluster';
import {
  CHART,
  helm,
  installAddOnCrds,
  installationOf,
  installChart,
  renderChart,
  rightsIn,
  startContainer,
} from '../support/deploy';

const on = { enabled: true };
const SIGN_IN = {
  url: 'https://trainwatch.example.com',
  signIn: { ...on, issuerUrl: 'https://login.example.com', clientId: 'trainwatch', existingSecret: 'sign-in' },
};

const WEST = { name: 'west', secret: 'clusters' };
const PROMETHEUS = { url: 'https://shared.test' };
const withWest = (more) => ({ clusterName: 'east', furtherClusters: [{ ...WEST, ...more }] });

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: false });
  await cluster.addPyTorchJob({ namespace: 'vision', name: 'resnet' });
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.admin.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'trainwatch', labels } });
});
afterAll(() => cluster?.stop());

const kustomized = async (path) => installationOf(loadAll(await cluster.kubectl(['kustomize', join(ROOT, 'deploy', path)])));
const rolesOf = ({ all }) => Object.fromEntries(all('ClusterRole').map((role) => [role.metadata.name, rightsIn([role])]));
const bindingsOf = ({ all }) =>
  Object.fromEntries(all('ClusterRoleBinding').map(({ roleRef, subjects }) => [roleRef.name, subjects]));
const specsOf = ({ all }, kind, field) => all(kind).map(({ spec }) => spec[field]);

function expectRestrictedToAdmit({ template: { spec } }) {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'trainwatch', namespace: 'trainwatch' }, spec };
  return expect(cluster.admin.create(pod, { dryRun: true })).resolves.toMatchObject({ kind: 'Pod' });
}

async function serve(installation, overrides) {
  const server = await startContainer(cluster, installation, overrides);
  onTestFinished(() => server.stop());
  return server;
}

test('by default it is read-only and closed, with the rights of the base', async () => {
  const [chart, base] = [await installChart(cluster), await kustomized('base')];
  expect([rolesOf(chart), bindingsOf(chart)]).toEqual([rolesOf(base), bindingsOf(base)]);
  expect(chart.env).toMatchObject(base.env);
  expect([chart.all('Service'), specsOf(chart, 'NetworkPolicy', 'ingress')]).toEqual([[], [null]]);
  await expectRestrictedToAdmit(chart);
  const { url, headers } = await serve(chart);
  expect((await fetch(`${url}api/jobs`)).status).toBe(401);
  const reply = await fetch(`${url}api/jobs`, { headers });
  expect(await reply.json()).toMatchObject({ jobs: [{ name: 'resnet' }], sync: { notes: [] } });
});

test('the token can come from a Secret, or be turned off', async () => {
  const { container } = await renderChart(cluster, { auth: { tokenSecret: 'own' } });
  expect(container.env).toContainEqual({ name: 'TRAINWATCH_TOKEN', valueFrom: { secretKeyRef: { name: 'own', key: 'token' } } });
  expect((await renderChart(cluster, { auth: { mode: 'none' } })).env.TRAINWATCH_AUTH).toBe('none');
});

test("notifications link to the chart's url, and the webhook's address comes only from a Secret", async () => {
  const notifications = { alertmanagerUrls: ['http://a:9093', 'http://b:9093'], webhookSecret: 'slack', quotes: true };
  const { env, container } = await renderChart(cluster, { url: SIGN_IN.url, notifications });
  expect(env).toMatchObject({
    TRAINWATCH_PUBLIC_URL: SIGN_IN.url,
    TRAINWATCH_ALERTMANAGER_URL: 'http://a:9093,http://b:9093',
    TRAINWATCH_NOTIFY_QUOTES: 'true',
  });
  expect(container.env).toContainEqual({
    name: 'TRAINWATCH_WEBHOOK_URL',
    valueFrom: { secretKeyRef: { name: 'slack', key: 'url' } },
  });
  await expect(renderChart(cluster, { extraArgs: ['--webhook-url=https://a/b'] })).rejects.toThrow('webhookSecret');
});

test('records are on a volume that outlives the release, and the pod does not wait for one that cannot come', async () => {
  const install = async (values) => {
    const notes = await helm(cluster, ['upgrade', '--install'], values);
    const { spec } = (await cluster.get('deployments', 'trainwatch', 'trainwatch')).spec.template;
    return { notes, volumes: spec.volumes, env: spec.containers[0].env };
  };
  expect(await install()).toMatchObject({ notes: expect.stringContaining('no default StorageClass'), volumes: undefined });
  expect(await cluster.list('persistentvolumeclaims', 'trainwatch')).toEqual([]);
  expect((await install({ history: on })).volumes).toHaveLength(1);
  const metadata = { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } };
  await cluster.admin.create({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata,
    provisioner: 'example.com/disk',
  });
  expect((await install()).volumes).toEqual([{ name: 'history', persistentVolumeClaim: { claimName: 'trainwatch' } }]);
  const off = await install({ history: { enabled: false } });
  expect([off.volumes, off.env]).toEqual([undefined, expect.arrayContaining([{ name: 'TRAINWATCH_HISTORY', value: 'off' }])]);
  expect(await cluster.list('persistentvolumeclaims', 'trainwatch')).toHaveLength(1);
});

test.each([
  [{}, undefined],
  [{ userClaim: 'sub' }, 'https://login.example.com#'],
  [{ userClaim: 'sub', userPrefix: '-' }, undefined],
  [{ userClaim: 'sub', userPrefix: 'oidc:' }, 'oidc:'],
])("with signIn %j, names get the API server's prefix, %s", async (names, prefix) => {
  const { env } = await renderChart(cluster, { ...SIGN_IN, signIn: { ...SIGN_IN.signIn, ...names } });
  expect(env.TRAINWATCH_ADD_USER_PREFIX).toBe(prefix);
});

test('for Kubeflow it grants, routes and admits what the overlay does', async () => {
  await installAddOnCrds(cluster, 'istio');
  const [chart, overlay] = [await installChart(cluster, { kubeflow: on, actions: on }), await kustomized('kubeflow')];
  const essence = (installation) => [
    rolesOf(installation),
    bindingsOf(installation),
    specsOf(installation, 'NetworkPolicy', 'ingress'),
    specsOf(installation, 'AuthorizationPolicy', 'rules'),
    installation.all('VirtualService')[0].spec,
  ];
  expect(essence(chart)).toEqual(essence(overlay));
  expect(chart.env.TRAINWATCH_AUTH).toBe('header');
  const aggregated = await renderChart(cluster, { kubeflow: { ...on, aggregateRoles: true }, actions: on });
  const addedToViewers = ({ all }) =>
    all('ClusterRole').flatMap(({ metadata: { name, labels } }) =>
      /kubeflow-view/.test(Object.keys(labels).join()) ? name : [],
    );
  expect([addedToViewers(chart), addedToViewers(aggregated)]).toEqual([[], ['trainwatch-view']]);
});

test('with sign-in, every way in leads to the sidecar', async () => {
  const httpRoute = { ...on, parentRefs: [{ name: 'public' }] };
  const chart = await renderChart(cluster, { ...SIGN_IN, ingress: on, httpRoute });
  const [own, sidecar] = chart.template.spec.containers;
  expect([chart.env.TRAINWATCH_HOST, chart.env.TRAINWATCH_METRICS_HOST, own.ports]).toEqual(['127.0.0.1', '127.0.0.1', null]);
  expect(sidecar.ports).toEqual([{ name: chart.all('Service')[0].spec.ports[0].targetPort, containerPort: 4180 }]);
  expect(specsOf(chart, 'NetworkPolicy', 'ingress')).toEqual([[{ ports: [{ port: 4180 }] }]]);
  expect(specsOf(chart, 'HTTPRoute', 'hostnames')).toEqual([['trainwatch.example.com']]);
  expect(sidecar.args).toContain('--cookie-secure=true');
  expect(sidecar.image).toMatch(/:v7\.15\.3$/);
});

test('with everything on, the API server takes the objects and Trainwatch takes the settings', async () => {
  await installAddOnCrds(cluster, 'monitoring');
  const chart = await installChart(cluster, {
    ...SIGN_IN,
    signIn: {
      ...SIGN_IN.signIn,
      groupsClaim: 'groups',
      userPrefix: 'oidc:',
      groupsPrefix: 'oidc:',
      caConfigMap: 'login-ca',
      extraArgs: ['--allowed-group=ml'],
    },
    ingress: { ...on, className: 'nginx', tlsSecret: 'tls' },
    clusterName: 'west: "1"',
    actions: on,
    deleteAndRunAgain: { ...on, runAgainAsServer: true },
    history: on,
    monitoring: on,
    reclaim: { mode: 'on', namespaces: ['team-*', 'vision'], also: ['complete', 'kept'], maxJobs: 0 },
    prometheus: { url: `https://127.0.0.1:${await freePort()}`, tokenSecret: 'token', caConfigMap: 'ca' },
    extraArgs: ['--grace=2m'],
    nodeSelector: { pool: 'system' },
  });
  await expectRestrictedToAdmit(chart);
  expect(Object.keys(SERVE_FLAGS).map(variableOf)).toEqual(expect.arrayContaining(Object.keys(chart.env)));
  expect(chart.env.TRAINWATCH_RECLAIM_MAX_JOBS).toBe('0');
  expect(rolesOf(chart)).toMatchObject({
    'trainwatch-delete-and-run-again': expect.arrayContaining(['create tfjobs.kubeflow.org']),
  });
  expect(await cluster.list('persistentvolumeclaims', 'trainwatch')).toHaveLength(1);
  const [{ metadata, spec }] = chart.all('PrometheusRule');
  expect(metadata.labels.release).toBe('kube-prometheus-stack');
  for (const { annotations } of spec.groups[0].rules)
    expect(annotations.dashboard_url).toContain('"https://trainwatch.example.com/"');

  const paths = Object.entries(chart.env).filter(([, value]) => value.startsWith('/'));
  const mounts = chart.container.volumeMounts.map(({ mountPath }) => mountPath);
  expect(paths.map(([, path]) => mounts.find((mount) => path.startsWith(mount))).sort()).toEqual(mounts.sort());
  const inFolder = Object.fromEntries(paths.map(([name, path]) => [name, join(cluster.plane.folder, path)]));
  for (const [name, path] of Object.entries(inFolder)) {
    mkdirSync(dirname(path), { recursive: true });
    if (name.endsWith('_FILE')) writeFileSync(path, 'content');
  }
  const { url, metricsUrl } = await serve(chart, inFolder);
  expect((await fetch(`${url}api/session`)).status).toBe(401);
  const session = await (await fetch(`${url}api/session`, { headers: { 'x-forwarded-email': 'ana@example.com' } })).text();
  expect(session).toContain('oidc:ana@example.com');
  expect(await (await fetch(`${metricsUrl}metrics`)).text()).toContain('trainwatch_reclaim_stopped 0');
});

test('the production values give two replicas behind sign-in, which each keep records, and tell of a job once', async () => {
  const production = `--values=${join(CHART, 'values-production.yaml')}`;
  const upgrade = () => helm(cluster, ['upgrade', '--install', production]);
  await installChart(cluster, { history: on });
  await expect(upgrade()).rejects.toThrow('would not show the records that it has');
  await cluster.kubectl(['-n', 'trainwatch', 'delete', 'deployment', 'trainwatch']);
  await upgrade();
  await upgrade();
  await expect(installChart(cluster)).rejects.toThrow('delete the StatefulSet trainwatch first');
  const applied = async (kind) => JSON.parse(await cluster.kubectl(['-n', 'trainwatch', 'get', kind, 'trainwatch', '-o=json']));
  const { spec } = await applied('statefulset');
  expect(spec).toMatchObject({
    replicas: 2,
    template: { spec: { containers: [{ volumeMounts: [{ name: 'history' }] }, { name: 'sign-in' }] } },
    volumeClaimTemplates: [{ metadata: { name: 'history' }, spec: { resources: { requests: { storage: '20Gi' } } } }],
  });
  expect((await applied('poddisruptionbudget')).spec).toMatchObject({ maxUnavailable: 1, selector: spec.selector });
  expect((await applied('ingress')).spec.tls).toEqual([{ hosts: ['trainwatch.example.com'], secretName: 'trainwatch-tls' }]);
  expect(await applied('persistentvolumeclaim')).not.toHaveProperty('metadata.deletionTimestamp');
  // The StatefulSet's controller adds the volume.
  await expectRestrictedToAdmit({ template: { spec: { ...spec.template.spec, volumes: [{ name: 'history', emptyDir: {} }] } } });

  const alertmanager = await startAlertmanager();
  onTestFinished(() => alertmanager.stop());
  const chart = await renderChart(cluster, { notifications: { alertmanagerUrls: [alertmanager.url] } }, production);
  const volumes = [0, 1].map((index) => join(cluster.plane.folder, `history-${index}`));
  const replicas = await Promise.all(volumes.map((volume) => serve(chart, { TRAINWATCH_HISTORY: volume })));
  const { pods } = await cluster.addPyTorchJob({ namespace: 'vision', name: 'unrecorded' });
  await cluster.endPod('vision', pods[0].metadata.name, { exitCode: 0, at: Date.now() - 300_000 });
  for (const { url, metricsUrl } of replicas) {
    expect((await fetch(`${url}api/jobs`)).status).toBe(401);
    await expect.poll(async () => (await fetch(`${metricsUrl}metrics`)).text()).toMatch(/result="delivered"\} [1-9]/);
  }
  await alertmanager.waitForAlert({ cluster: 'production', job_name: 'unrecorded' });
  expect((await alertmanager.firing()).filter(({ labels }) => labels.job_name === 'unrecorded')).toHaveLength(1);
  await cluster.kubectl(['-n', 'vision', 'delete', 'pytorchjob', 'unrecorded']);
  for (const volume of volumes) await expect.poll(() => readdirSync(volume).join()).toContain('vision_unrecorded_');
});

test("a further cluster has its own Prometheus, the chart's or none, and a token goes with its address", async () => {
  const { env, template } = await renderChart(cluster, {
    clusterName: 'east',
    history: { maxSize: '500Mi' },
    prometheus: { ...PROMETHEUS, selector: 'cluster="e"', tokenSecret: 'shared' },
    furtherClusters: [
      { ...WEST, context: 'admin@west', prometheus: { url: 'https://west.test', caConfigMap: 'west-ca' } },
      { name: 'north', secret: 'north', key: 'value', prometheus: { selector: 'cluster="n"' } },
      { name: 'south', secret: 'south' },
    ],
  });
  const [token, folder] = ['/etc/trainwatch/prometheus-token/token', '/etc/trainwatch/clusters'];
  expect(env).toMatchObject({
    TRAINWATCH_CONTEXT: 'in-cluster,west=admin@west',
    TRAINWATCH_KUBECONFIG: expect.stringContaining(`/west/kubeconfig/kubeconfig,north=${folder}/north/kubeconfig/value,south=`),
    TRAINWATCH_PROMETHEUS_URL: 'east=https://shared.test,west=https://west.test,north=https://shared.test',
    TRAINWATCH_PROMETHEUS_SELECTOR: 'east=cluster="e",north=cluster="n"',
    TRAINWATCH_PROMETHEUS_TOKEN_FILE: `east=${token},north=${token}`,
    TRAINWATCH_PROMETHEUS_CA_FILE: `west=${folder}/west/prometheus-ca/ca.crt`,
    TRAINWATCH_HISTORY_SIZE: '500Mi',
  });
  await expectRestrictedToAdmit({ template });
});

test('on OpenShift it asks for no user or group', async () => {
  const { template } = await renderChart(cluster, { ...SIGN_IN, history: on }, '--api-versions=security.openshift.io/v1');
  expect(JSON.stringify(template)).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
});

test.each([
  [{ deleteAndRunAgain: on }, 'needs actions.enabled'],
  [{ ingress: on }, 'needs signIn.enabled'],
  [{ httpRoute: on, kubeflow: on }, 'needs signIn.enabled'],
  [{ extraArgs: ['--host=0.0.0.0'] }, 'may not contain --host'],
  [{ kubeflow: on, extraArgs: ['--auth=none'] }, 'may not contain --auth'],
  ...['--skip-auth-route=.*', '--prefer-email-to-user', '--user-id-claim=sub', '--oidc-email-claim=name', '--new-flag'].map(
    (flag) => [{ ...SIGN_IN, signIn: { ...SIGN_IN.signIn, extraArgs: [flag] } }, `may not contain ${flag}`],
  ),
  [{ ...SIGN_IN, extraArgs: ['--add-user-prefix=system:'] }, "change people's names"],
  [{ ...SIGN_IN, kubeflow: on }, 'Choose signIn or kubeflow'],
  [{ ...SIGN_IN, url: 'https://example.com/trainwatch/' }, 'no path'],
  [{ signIn: on }, 'signIn needs url'],
  [{ replicas: 2 }, 'needs signIn or kubeflow'],
  [{ ...SIGN_IN, replicas: 2, notifications: { webhookSecret: 'slack' } }, 'every message to the webhook'],
  [{ ...SIGN_IN, replicas: 2, history: { existingClaim: 'mine' } }, 'a volume of its own'],
  [{ reclaim: { mode: 'on', namespaces: ['*'] } }, 'needs actions.enabled'],
  [{ reclaim: { mode: 'report' } }, 'needs reclaim.namespaces'],
  [{ actions: { enabled: 'false' } }, 'boolean'],
  [{ furtherClusters: [WEST] }, 'clusterName must name'],
  [withWest({ name: 'east' }), 'Two clusters are called east'],
  [withWest({ secret: undefined }), 'secret'],
  [
    { ...withWest(), history: { maxSize: '1.1GB' } },
    'history.maxSize (1.1GB) holds for each of 2 clusters, which do not fit in history.volumeSize (2Gi)',
  ],
  [{ ...withWest(), extraArgs: ['--context=other'] }, 'may not contain --context'],
  [{ ...withWest({ prometheus: { selector: 'a="w"' } }), prometheus: PROMETHEUS }, 'each needs a prometheus.selector'],
  [withWest({ prometheus: { selector: 'a="w"' } }), 'needs a prometheus.url'],
  [{ ...withWest({ prometheus: { tokenSecret: 'own' } }), prometheus: PROMETHEUS }, 'its own prometheus.url'],
  [{ signin: on }, 'signin'],
  [{ image: { repository: '' } }, 'Set image.repository'],
])('it refuses %j', async (values, reason) => {
  await expect(helm(cluster, ['template'], values)).rejects.toMatchObject({ stderr: expect.stringContaining(reason) });
});
