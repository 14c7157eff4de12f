import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { startCluster, waitFor } from '../support/cluster';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { stage, serverForSuite } from './acting.fixture';

const site = serverForSuite({ controllers: false, standIns: ['kubelet'] });
const folder = mkdtempSync(join(tmpdir(), 'trainwatch-cli-'));
afterAll(() => rmSync(folder, { recursive: true }));

const run = (args, options = {}) =>
  runTrainwatch(args, { ...options, env: { KUBECONFIG: site.cluster.kubeconfig, ...options.env } });

function file(name, text, modifiedAt = Date.now()) {
  const path = join(folder, name);
  writeFileSync(path, text);
  utimesSync(path, new Date(modifiedAt), new Date(modifiedAt));
  return path;
}

const dumpOf = ({ items }) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

describe('check', () => {
  test('on a cluster exits 1 for a disagreement and 0 for none, in plain text', async () => {
    const stuck = await stage(site, scene('vcjob-stuck-completing'));
    const healthy = await stage(site, scene('pytorchjob-healthy-running'));
    const { code, stdout } = await run(['check', '-n', stuck.namespace, '-n', healthy.namespace]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^!! +scene-\d+ +resnet +Volcano Job +Completing +8 +8 GPUs +driver 1 Succeeded, worker 2 Running$/m);
    expect(stdout).toContain(`trainwatch clean-up vcjob/resnet -n ${stuck.namespace}`);
    expect(stdout).not.toContain('\u001b');
    expect((await run(['check'], { env: { TRAINWATCH_NAMESPACE: healthy.namespace } })).code).toBe(0);
  });

  test("gives the cluster's verdict on a dump that kubectl saved", async () => {
    const { namespace } = await stage(site, scene('mpijob-launcher-done-job-running'));
    const input = await site.cluster.kubectl(['get', 'mpijobs,pods', '-n', namespace, '-o', 'yaml']);
    const [dumped, live] = await Promise.all([
      run(['check', '-f', '-', '-o', 'json'], { input }),
      run(['check', '-n', namespace, '-o', 'json']),
    ]);
    const essence = ({ stdout }) =>
      JSON.parse(stdout).jobs.map(({ id, state, replicas, findings }) => [id, state, replicas, findings.map(({ code }) => code)]);
    expect(essence(dumped)).toEqual(essence(live));
    expect(JSON.parse(dumped.stdout).sync.notes[0]).toMatch(/lacks jobs.batch and statefulsets.apps/);
  });

  test('judges a file at its modification time, names it, and calls a young finding unconfirmed', async () => {
    const young = scene('tfjob-worker-0-just-finished');
    const fresh = await run(['check', '--file', file('fresh.json', dumpOf(young), young.now)]);
    expect(fresh).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`at ${young.label.now} (the file's modification time`),
    });
    const copied = await run(['check', '--file', file('copied.json', dumpOf(young), young.now + 3600_000)]);
    expect(copied.stdout).toMatch(/completion-not-recorded \(60 min, unconfirmed\)/);
  });

  test.each([
    ['a full disk is an error', '>/dev/full', 2, /^trainwatch: Cannot write to standard output.*no space left/],
    ['a reader that stops early is not', '| true', 0, /^$/],
  ])('%s', (_, redirect, status, message) => {
    const dump = file('healthy.json', dumpOf(scene('pytorchjob-healthy-running')));
    const script = `set -o pipefail; "$0" bin/trainwatch.js check --file "$1" ${redirect}`;
    expect(spawnSync('bash', ['-c', script, process.execPath, dump], { encoding: 'utf8' })).toMatchObject({
      status,
      stderr: expect.stringMatching(message),
    });
  });

  test('says that a dump without logs shows no hang', async () => {
    const { stdout } = await run(['check', '--file', '-'], { input: dumpOf(scene('pytorchjob-healthy-running')) });
    expect(stdout).toContain('Note: No log of 1 running job was read');
  });

  test('one malformed job hides no other, and cluster text cannot steer the terminal', async () => {
    const broken = scene('vcjob-healthy-running').spec({ tasks: 7 });
    const noisy = scene('job-kueue-waiting-for-quota').with(
      (one) => (one.all('Workload')[0].status.conditions[0].message = 'a\u001b[2Jb\u009bc'),
    );
    const { code, stdout } = await run(['check', '--file', '-'], { input: dumpOf({ items: [...broken.items, ...noisy.items] }) });
    expect(code).toBe(2);
    expect(stdout).toMatch(/malformed at spec.tasks[^]*waiting-in-queue.*a \[2Jb c/);
  });
});

describe('actions', () => {
  test('--dry-run and a refusal at the prompt write nothing; yes does', async () => {
    const job = await stage(site, scene('tfjob-master-exited-job-running'));
    const args = ['-n', job.namespace, 'complete', `tfjob/${job.name}`];
    expect(await run([...args, '--dry-run'])).toMatchObject({ code: 0, stdout: expect.stringContaining('--subresource=status') });
    expect((await run(args, { input: 'n\n' })).code).toBe(1);
    expect(await run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
    expect(await run(['clean-up', 'TFJob', job.name, '-n', job.namespace, '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Complete it first'),
    });
    expect(job.writes()).toEqual([]);

    expect(await run(args, { input: 'y\n' })).toMatchObject({ code: 0, stdout: expect.stringContaining('trainwatch clean-up') });
    const inItsNamespace = { env: { KUBECONFIG: site.cluster.kubeconfigFor({ namespace: job.namespace }) } };
    expect((await run(['clean-up', `tfjobs.kubeflow.org/${job.name}`, '--yes'], inItsNamespace)).code).toBe(0);
    await job.podsBecome(['bpsh2']);
  });

  test("orphans need the job's name typed", async () => {
    const job = await stage(site, scene('vcjob-orphaned-pods'));
    const args = ['clean-up', `vcjob/${job.name}`, '-n', job.namespace];
    expect((await run(args, { input: 'y\n' })).code).toBe(1);
    expect(job.writes()).toEqual([]);
    expect((await run(args, { input: `${job.name}\n` })).code).toBe(0);
    await job.podsBecome([]);
  });
});

describe('bad input gets one line that names the cause', () => {
  const config = (options) => ['--kubeconfig', site.cluster.kubeconfigFor(options)];
  const failingPlugin = {
    exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args: ['-c', 'exit 7'] },
  };

  test.each([
    [
      'a broken kubeconfig',
      () => ['check', '--kubeconfig', file('broken', 'users: [{token: hunter2')],
      /broken cannot be read(?!.*hunter2)/,
    ],
    ['a missing one', () => ['serve', '--port', '0', '--kubeconfig', join(folder, 'none')], /no kubeconfig at/],
    ['an unknown context', () => ['check', '--context', 'prod'], /no context prod.*sandbox/],
    ['an unreachable server', () => ['check', ...config({ port: 1 })], /Cannot reach.*refuses/],
    ['expired credentials', () => ['check', ...config({ token: 'expired' })], /expired.*Log in again/],
    ['a plugin that fails', () => ['check', ...config({ credentials: failingPlugin })], /exit code 7.*Log in again/],
    ['a missing permission', () => ['check', ...config({ user: 'carol' })], /forbidden to list pods.*-n/],
    ['a port in use', () => ['serve', '--port', new URL(site.server.url).port], /already in use.*--port/],
    ['a bind beyond loopback', () => ['serve', '--host', '0.0.0.0'], /--allow-unauthenticated-network-access/],
    ['an unknown flag', () => ['check', '--grase', '1m'], /--grase/],
    ['a grace without its unit', () => ['check', '--grace', '60'], /--grace must be a duration/],
    ['an unknown kind', () => ['complete', 'deployment/web'], /not a kind of training job/],
    ['an unknown job', () => ['complete', 'tfjob/nothing', '--yes'], /no tfjobs.kubeflow.org called nothing/],
  ])('%s', async (_, args, message) => {
    const { code, stdout, stderr } = await run(args());
    expect({ code, stdout, lines: stderr.trim().split('\n') }).toEqual({
      code: 2,
      stdout: '',
      lines: [expect.stringMatching(message)],
    });
  });

  test('no cluster at all', async () => {
    expect(await runTrainwatch(['check'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('No cluster is configured'),
    });
  });

  test('no training CRD', async () => {
    const bare = await startCluster({ crds: [], controllers: false, standIns: false });
    try {
      expect((await runTrainwatch(['check', '--kubeconfig', bare.kubeconfig])).stdout).toMatch(
        /No training CRD is installed.*Install/,
      );
    } finally {
      await bare.stop();
    }
  });
});

test('kubeconfigs that share names are merged, and a tokenFile is read', async () => {
  const own = readFileSync(site.cluster.kubeconfigFor({ credentials: { tokenFile: 'token' } }), 'utf8');
  file('token', `${site.cluster.plane.tokenOf('sandbox-admin')}\n`);
  const env = { KUBECONFIG: [file('first', own), site.cluster.kubeconfigFor({ token: 'wrong' })].join(':') };
  expect(await run(['check', '-n', 'empty'], { env })).toMatchObject({ code: 0, stderr: '' });
});

test.each([
  ['serve --file', () => ['serve', '--file', file('dump.json', dumpOf(scene('vcjob-stuck-completing')))], 'file', 1],
  ['start with no cluster and no binaries', () => ['start'], 'recorded', 6],
])('%s serves a read-only snapshot, and says so', async (_, args, source, disagreeing) => {
  const server = await startTrainwatch(args(), {
    PATH: folder,
    KUBEBUILDER_ASSETS: '',
    XDG_CACHE_HOME: folder,
    HOME: folder,
    MAMBA_EXE: '',
    CONDA_EXE: '',
  });
  try {
    const read = async (path) => (await fetch(server.url + path)).json();
    const { jobs, sync } = await read('api/jobs');
    expect([sync.state, jobs.filter(({ disagrees }) => disagrees).length]).toEqual(['snapshot', disagreeing]);
    expect(await read('api/session')).toMatchObject({ source, readOnly: true });
    expect(await read('api/jobs/vision/jobs.batch.volcano.sh/resnet/actions/clean-up')).toMatchObject({
      offered: true,
      denied: expect.stringContaining('snapshot'),
    });
    await waitFor('the terminal to say which', () => server.stderr().includes('read-only'));
  } finally {
    await server.stop();
  }
});
