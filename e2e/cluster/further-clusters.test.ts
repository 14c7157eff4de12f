// The command line and the chart on two real API servers, each with a job of the same name.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../lib/sandbox/control-plane';
import { runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { MINUTE } from '../../lib/sandbox/objects';
import { startCluster } from '../support/cluster';
import { ACCOUNT, helm, installChart, startContainer } from '../support/deploy';
import { runTrainwatch } from '../support/trainwatch';

const ID = 'ml/pytorchjobs.kubeflow.org';

let east, west;
beforeAll(async () => {
  const start = () => startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: false });
  await Promise.all([start().then((one) => (east = one)), start().then((one) => (west = one))]);
  for (const cluster of [east, west]) await cluster.addPyTorchJob({ namespace: 'ml', name: 'sft', workers: 0, gpus: 1 });
  await east.addPyTorchJob({ namespace: 'ml', name: 'only-east', workers: 0 });
  await west.endPod('ml', 'sft-master-0', { exitCode: 0, at: Date.now() - 5 * MINUTE });
});
afterAll(() => Promise.all([east?.stop(), west?.stop()]));

const flagsFor = (files) => Object.entries(files).map(([name, file]) => `--kubeconfig=${name}=${file}`);
const both = () => flagsFor({ east: east.kubeconfig, west: west.kubeconfig });
const check = (...args) => runTrainwatch(['check', '--logs=off', ...args]);

test('check gives every row its cluster, and changes ids only with several', async () => {
  const { code, stdout } = await check('-ojson', ...both());
  const { jobs, sync, connected } = JSON.parse(stdout);
  expect(jobs.map(({ id, cluster, disagrees }) => [id, cluster, disagrees]).sort()).toEqual([
    [`east:${ID}/only-east`, 'east', false],
    [`east:${ID}/sft`, 'east', false],
    [`west:${ID}/sft`, 'west', true],
  ]);
  const names = [{ name: 'east' }, { name: 'west' }];
  expect({ code, sync, connected }).toMatchObject({ code: 1, sync: { state: 'live', clusters: names }, connected: names });
  const alone = JSON.parse((await check('-ojson', '--kubeconfig', west.kubeconfig)).stdout);
  expect([alone.jobs, alone.sync.clusters]).toMatchObject([[{ id: `${ID}/sft`, cluster: 'sandbox' }], undefined]);
});

test("a printed command goes to its job's cluster, and its question names that", async () => {
  const { stdout } = await check(...both());
  expect(stdout).toMatch(/^east and west at .*\nml\/sft on west .*\n3 jobs: .* 1 Status is wrong/);
  expect(stdout).toMatch(/CLUSTER +NAMESPACE.*\n!! +west +ml +sft /);
  expect(stdout).toContain('ml/sft (PyTorchJob) on west');
  const command = /run: trainwatch (complete .*)/.exec(stdout)[1].split(' ');
  const asked = await runTrainwatch(command, { input: 'n\n', env: { TRAINWATCH_CONTEXT: 'east,west' } });
  expect([asked.code, asked.stderr]).toEqual([1, expect.stringContaining('This writes to the cluster west. Continue?')]);
});

test('a named job is looked for in each, and refused if two have it', async () => {
  const named = (name) => check(`pytorchjob/${name}`, '-n', 'ml', ...both());
  expect(await Promise.all(['only-east', 'sft', 'none'].map(named))).toMatchObject([
    { code: 0, stdout: expect.stringMatching(/east +ml +only-east/) },
    { code: 2, stdout: '', stderr: expect.stringContaining('east and west each have a job called sft.') },
    { code: 2, stdout: '', stderr: expect.stringContaining('east and west: There is no pytorchjobs.kubeflow.org called none') },
  ]);
});

test("a MultiKueue job is one job, with its worker's pods", async () => {
  const outline = { kind: 'PyTorchJob', namespace: 'sent', name: 'llama', replicas: { Master: 1 }, gpus: 1 };
  const [manager, worker] = [east, west].map(() => runningJob(outline, Date.now() - MINUTE, () => 'node-1'));
  manager.job.spec.runPolicy = { ...manager.job.spec.runPolicy, managedBy: 'kueue.x-k8s.io/multikueue' };
  worker.job.metadata.labels = { ...worker.job.metadata.labels, 'kueue.x-k8s.io/multikueue-origin': 'multikueue' };
  await Promise.all([east.restore([manager.job]), west.restore([worker.job, ...worker.pods])]);
  const { jobs } = JSON.parse((await check('pytorchjob/llama', '-n', 'sent', '-ojson', ...both())).stdout);
  expect(jobs).toMatchObject([
    { cluster: 'west', gpusHeld: 1, multiKueue: { other: 'east:sent/pytorchjobs.kubeflow.org/llama' } },
  ]);
});

test("the chart reads a further cluster from a Secret, and each cluster reviews a person's rights", async () => {
  const values = {
    clusterName: 'east',
    url: 'https://trainwatch.example.com',
    signIn: { enabled: true, issuerUrl: 'https://login.example.com', clientId: 'trainwatch', existingSecret: 'sign-in' },
    prometheus: { url: `http://127.0.0.1:${await freePort()}`, selector: 'cluster="e",zone="1"', tokenSecret: 'prometheus' },
    furtherClusters: [{ name: 'west', secret: 'clusters', key: 'west', prometheus: { selector: 'cluster="w"' } }],
  };
  const chart = await installChart(east, values);
  await west.admin.ensureNamespace('trainwatch');
  await west.kubectl(['apply', '-f', '-'], { input: await helm(east, ['template', '--show-only=templates/rbac.yaml'], values) });
  await west.grant('ana', [{ apiGroups: ['', 'kubeflow.org'], resources: ['pods', 'pytorchjobs'], verbs: ['list'] }], 'ml');

  // As the kubelet would: each Secret's keys are files where it is mounted, and the pod has its own account.
  const accountIn = async (cluster) =>
    cluster.kubeconfigFor({ user: ACCOUNT, token: await cluster.serviceAccountToken('trainwatch', 'trainwatch') });
  const root = east.plane.folder;
  const folderOf = (secret) => {
    const volume = chart.template.spec.volumes.find((one) => one.secret?.secretName === secret);
    const folder = join(root, chart.container.volumeMounts.find(({ name }) => name === volume.name).mountPath);
    mkdirSync(folder, { recursive: true });
    return folder;
  };
  copyFileSync(await accountIn(west), join(folderOf('clusters'), 'west'));
  writeFileSync(join(folderOf('prometheus'), 'token'), 'token');
  const own = await accountIn(east);
  writeFileSync(own, readFileSync(own, 'utf8').replaceAll('"sandbox"', '"in-cluster"'));
  const inRoot = Object.entries(chart.env).flatMap(([name, value]) =>
    value.includes('/etc/') ? [[name, value.replaceAll('/etc/', `${root}/etc/`)]] : [],
  );
  const server = await startContainer(east, chart, { ...Object.fromEntries(inRoot), KUBECONFIG: own });
  onTestFinished(() => server.stop());

  const seen = async () => (await fetch(`${server.url}api/jobs`, { headers: { 'x-forwarded-email': 'ana' } })).json();
  await expect.poll(seen, { timeout: 30_000 }).toMatchObject({
    jobs: [{ id: `west:${ID}/sft` }],
    sync: { clusters: ['east', 'west'].map((name) => ({ name, state: 'live' })) },
  });
});

test('a frozen cluster, a dead one and one that waits for a login are named, and the exit code says so', async () => {
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args: ['-c', 'echo Log in >&2; sleep 600'] };
  const files = {
    frozen: west.kubeconfig,
    dead: west.kubeconfigFor({ port: await freePort() }),
    waiting: west.kubeconfigFor({ port: await freePort(), credentials: { exec } }),
    east: east.kubeconfig,
  };
  west.freezeApiServer();
  onTestFinished(() => west.thawApiServer());
  const [table, json] = await Promise.all([check('-nml', ...flagsFor(files)), check('-nml', '-ojson', ...flagsFor(files))]);
  expect([table.code, json.code]).toEqual([2, 2]);
  expect(table.stdout).toMatch(/2 jobs: .* 0 Status is wrong.* Jobs may be missing from frozen, dead and waiting\./);
  expect(table.stderr).toMatch(/frozen: .*it does not answer.*\n.*dead: .*refuses the connection.*\n.*waiting: The login of/);
  const { jobs, sync } = JSON.parse(json.stdout);
  expect(jobs.map(({ cluster, stale }) => [cluster, stale])).toEqual(Array(2).fill(['east', undefined]));
  expect([sync, ...sync.clusters].map(({ state }) => state)).toEqual(['stale', 'stale', 'stale', 'stale', 'live']);
});
