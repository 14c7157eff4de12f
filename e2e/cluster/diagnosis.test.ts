// Logs come through the real API server from the stand-in kubelet, and GPU use from a real Prometheus.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { failedJob, runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { MINUTE } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import { traceback, trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { startCluster, waitFor } from '../support/cluster';
import { startPrometheus } from '../support/prometheus';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';

const namespace = 'ml';
const OOM = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.50 GiB.';
const PEER_CLOSED = 'RuntimeError: Connection closed by peer [10.0.0.1]:9650';
const UTIL = 'DCGM_FI_DEV_GPU_UTIL';
const ACTIVE = 'DCGM_FI_PROF_GR_ENGINE_ACTIVE';
const NO_VALUE = 9223372036854775794;

const folder = mkdtempSync(join(tmpdir(), 'trainwatch-diagnosis-'));
const requests = [];
let cluster, prometheus, server;

const podsOf = (name) => [`${name}-master-0`, `${name}-worker-0`, `${name}-worker-1`];
const urlOf = ({ url }, name) => `${url}api/jobs/${namespace}/pytorchjobs.kubeflow.org/${name}`;
const codesOf = ({ findings }) => findings.map(({ code }) => code);

function detail(name, isReady) {
  const ask = async () => {
    const job = await (await fetch(urlOf(server, name))).json();
    return isReady(job) && job;
  };
  return waitFor(`the verdict on ${name}`, ask, 90_000);
}

async function check(...args) {
  const { stdout, stderr } = await runTrainwatch([
    'check',
    '--kubeconfig',
    cluster.kubeconfig,
    '-n',
    namespace,
    '-o',
    'json',
    ...args,
  ]);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

async function addRunning(name, script) {
  for (const pod of podsOf(name)) cluster.logs.set({ namespace, pod }, script);
  await cluster.addPyTorchJob({ namespace, name, gpus: 1, ageMs: 60 * MINUTE });
}

/** The rank at fault ends last. */
async function addFailed(name) {
  const at = Date.now() - MINUTE;
  const outline = { kind: 'PyTorchJob', namespace, name, replicas: { Master: 1, Worker: 2 }, restartPolicy: 'Never' };
  const { job, pods } = runningJob(outline, at - 5 * MINUTE, () => 'node-1');
  for (const [rank, pod] of pods.entries()) {
    pod.status = endedStatus(pod, { exitCode: 1, at: at + (rank === 2 ? 9000 : 3000) });
    const says = [{ at: rank === 2 ? at : at + 1000, lines: traceback(rank === 2 ? OOM : PEER_CLOSED) }];
    cluster.logs.set({ namespace, pod: pod.metadata.name }, trainingLog({ stopsAt: at - 1000, says }));
  }
  await cluster.restore([failedJob(job, pods, at + 4000), ...pods]);
}

function gpusOf(name, metric, honorLabels, valueAt) {
  return podsOf(name).map((pod, rank) => ({ namespace, pod, metric, honorLabels, valueAt: (ago) => valueAt(rank, ago) }));
}

beforeAll(async () => {
  const gpus = [
    ...gpusOf('healthy', UTIL, true, () => 90),
    ...gpusOf('hung', ACTIVE, false, (rank) => (rank === 1 ? 0 : 1)),
    ...gpusOf('idle-honored', ACTIVE, true, () => 0.01),
    ...gpusOf('idle-renamed', UTIL, false, () => 1),
    ...gpusOf('was-busy', UTIL, true, (rank, ago) => (rank === 0 && ago === 20 ? 60 : 0)),
    ...gpusOf('newly-scraped', UTIL, true, (_rank, ago) => (ago < 20 ? 0 : undefined)),
    ...gpusOf('no-values', UTIL, false, () => NO_VALUE),
  ];
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  const starting = startPrometheus(gpus).then((started) => (prometheus = started));
  cluster.logs.onRequest = (asked) => requests.push(asked);
  cluster.logs.faultOf = ({ pod }) => ({ hangs: 'hang', fails: 'fail', empty: 'empty' })[pod.split('-')[0]];
  const stopped = trainingLog({ total: 50_000, stopsAt: Date.now() - 20 * MINUTE });
  for (const name of ['hangs', 'fails', 'empty', 'hung']) await addRunning(name, stopped);
  for (const name of ['idle-honored', 'idle-renamed', 'was-busy', 'newly-scraped', 'no-values'])
    await addRunning(name, 'waiting\n');
  await addRunning('healthy', trainingLog({ total: 50_000 }));
  await addRunning('diverged', trainingLog({ divergesAt: Date.now() - 5 * MINUTE }));
  await addFailed('failed');
  await starting;
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--prometheus-url', prometheus.url]);
});

afterAll(async () => {
  await server?.stop();
  await prometheus?.stop();
  await cluster?.stop();
  rmSync(folder, { recursive: true, force: true });
});

describe('a live server', () => {
  test('says why a job failed, with a line that the log view can find', async () => {
    const { diagnosis, firstFailure } = await detail('failed', (job) => job.diagnosis?.fromLogs && !job.diagnosis.logsPending);
    expect(diagnosis).toMatchObject({ cause: 'gpu-out-of-memory', pod: 'failed-worker-1', node: 'node-1', followers: 2 });
    expect(firstFailure.pod).toBe('failed-worker-1');
    const [{ pod, at, line }] = diagnosis.evidence;
    const lines = (await (await fetch(`${urlOf(server, 'failed')}/logs?pod=${pod}`)).text()).trim().split('\n').map(JSON.parse);
    expect(lines.find((one) => one.at === at).text).toContain(line);
    const { jobs } = await (await fetch(`${server.url}api/jobs`)).json();
    expect(jobs.find(({ name }) => name === 'failed').diagnosis).toEqual({
      ...diagnosis,
      evidence: undefined,
      nextStep: undefined,
    });
  });

  test('shows progress and GPU use, and finds a hung job with its one idle rank, and a diverged one', async () => {
    const healthy = await detail('healthy', (job) => job.progress && job.gpuUse);
    expect(healthy).toMatchObject({
      findings: [],
      progress: { total: 50_000, secondsLeft: expect.any(Number) },
      gpuUse: { mean: 0.9, idle: 0 },
    });
    const hung = await detail('hung', (job) => job.findings?.length > 0 && job.gpuUse);
    expect(codesOf(hung)).toEqual(['training-stalled']);
    expect(hung).toMatchObject({ gpusWasted: 3, diagnosis: { cause: 'rank-stalled', pod: 'hung-worker-0' } });
    expect(hung.pods.map(({ gpuUse }) => gpuUse)).toEqual([1, 0, 1]);
    expect(codesOf(await detail('diverged', (job) => job.findings?.length > 0))).toEqual(['loss-not-finite']);
  });

  test('finds idle GPUs under both label conventions, and only with 30 minutes of samples', async () => {
    for (const name of ['idle-honored', 'idle-renamed'])
      expect(await detail(name, (job) => job.findings?.length > 0)).toMatchObject({
        findings: [{ code: 'gpus-idle' }],
        gpusWasted: 3,
      });
    for (const name of ['was-busy', 'newly-scraped'])
      expect(await detail(name, (job) => job.lastLogLine)).toMatchObject({
        findings: [],
        gpuUse: { idle: 3 },
        lastLogLine: { line: 'waiting' },
      });
    expect((await detail('no-values', (job) => job.lastLogLine)).gpuUse).toBeUndefined();
  });

  test('takes a kubelet that fails, hangs or sends nothing for not known', async () => {
    expect(await detail('fails', (job) => job.logsUnread?.includes('could not be read'))).toMatchObject({ findings: [] });
    expect(await detail('hangs', (job) => job.logsUnread?.includes('no answer in 10 s'))).toMatchObject({ findings: [] });
    const empty = await detail('empty', (job) => job.findings && !job.logsUnread);
    expect([empty.findings, empty.progress?.step, empty.progress?.at]).toEqual([[], undefined, undefined]);
    expect(empty.progress.cannotTell).toContain('its log has no steps');
  });

  test('bounds every request, and keeps to five a second', () => {
    const sampled = requests.filter(({ query }) => query.has('limitBytes'));
    expect(requests.length - sampled.length).toBe(1);
    expect(sampled.length / ((sampled.at(-1).at - sampled[0].at) / 1000 + 1)).toBeLessThanOrEqual(5);
  });
});

describe('check', () => {
  beforeAll(() => server.stop());

  test('reads no log with --logs off, and says so', async () => {
    requests.length = 0;
    const { jobs, sync } = await check('--logs', 'off');
    expect(requests).toEqual([]);
    expect(jobs.find(({ name }) => name === 'failed').diagnosis.cause).toBe('unknown');
    expect(sync.notes).toContainEqual(expect.stringContaining('No log was read'));
  });

  test('says how many jobs it did not reach, and marks them', async () => {
    cluster.logs.faultOf = () => 'hang';
    const { jobs, sync } = await check('--log-rate', '1');
    expect(jobs.filter(({ logsUnread }) => !logsUnread)).toEqual([]);
    expect(sync.notes).toContainEqual(expect.stringMatching(/^The logs of \d+ jobs were not reached in time/));
  });

  test('reads the logs by default', async () => {
    cluster.logs.faultOf = ({ pod }) => (/^(hangs|fails|empty)/.test(pod) ? 'fail' : undefined);
    const read = await check();
    expect(
      read.jobs
        .filter((job) => job.findings.length > 0)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['diverged', 'hung']);
    expect(read.sync.notes).toContainEqual(expect.stringMatching(/^The log of fails-.* could not be read/));
  });

  test('reads only the logs of the jobs that a search by fields leaves', async () => {
    requests.length = 0;
    const { jobs } = await check('--search', 'name=hung');
    expect(jobs.map(({ findings }) => findings.map(({ code }) => code))).toEqual([['training-stalled']]);
    expect(requests.filter(({ pod }) => !pod.startsWith('hung-'))).toEqual([]);
  });

  test('reads the logs of one job that it is given, and prints the diagnosis', async () => {
    requests.length = 0;
    const { stdout } = await runTrainwatch(['check', 'pytorchjob/failed', '-n', namespace, '--kubeconfig', cluster.kubeconfig]);
    expect(stdout).toContain('diagnosis (gpu-out-of-memory, likely): worker-1 ran out of GPU memory; 2 other replicas followed.');
    expect(stdout).toContain(`failed-worker-1: ${OOM}`);
    expect(requests.map(({ pod }) => pod).sort()).toEqual(podsOf('failed'));
    const missing = await runTrainwatch(['check', 'pytorchjob/none', '-n', namespace, '--kubeconfig', cluster.kubeconfig]);
    expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('called none in ml') });
  });

  test('says when it may not read logs, and names no stall', async () => {
    const verbs = ['get', 'list', 'watch'];
    await cluster.grant('carol', [{ apiGroups: ['', 'kubeflow.org'], resources: ['pods', 'pytorchjobs'], verbs }], namespace);
    const asCarol = ['--kubeconfig', cluster.kubeconfigFor({ user: 'carol', namespace })];
    const { jobs, sync } = await check('pytorchjob/hung', ...asCarol);
    expect(jobs).toMatchObject([{ findings: [] }]);
    expect(sync.notes).toContainEqual(expect.stringContaining('may not get pods/log in ml'));
    const byCause = await runTrainwatch([
      'check',
      '-n',
      namespace,
      '-q',
      'cause=gpu-out-of-memory',
      '--log-rate',
      '100',
      ...asCarol,
    ]);
    expect(byCause).toMatchObject({ code: 2, stdout: expect.stringContaining('No job that can be seen matches') });
  });

  test('reaches Prometheus with a token and a CA, and says why it could not', async () => {
    const { certificateFile, keyFile } = cluster.plane;
    let answers = true;
    const gateway = createServer({ cert: readFileSync(certificateFile), key: readFileSync(keyFile) }, (asked, reply) => {
      if (asked.headers.authorization !== 'Bearer s3cret') reply.writeHead(401).end();
      else if (!answers) reply.end();
      else request(prometheus.url + asked.url.replace('/prefix', ''), (answer) => answer.pipe(reply)).end();
    });
    await once(gateway.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => gateway.close());
    writeFileSync(join(folder, 'token'), 's3cret\r\n');
    const url = ['pytorchjob/idle-renamed', '--prometheus-url', `https://127.0.0.1:${gateway.address().port}/prefix/`];
    const [ca, token] = [
      ['--prometheus-ca-file', certificateFile],
      ['--prometheus-token-file', join(folder, 'token')],
    ];
    const unknown = (cause) => ({
      jobs: [{ findings: [] }],
      sync: { notes: expect.arrayContaining([expect.stringMatching(cause)]) },
    });

    expect(codesOf((await check(...url, ...ca, ...token)).jobs[0])).toEqual(['gpus-idle']);
    expect(await check(...url, ...ca)).toMatchObject(unknown(/GPU use is not known.*401/));
    expect(await check(...url, ...token)).toMatchObject(unknown(/GPU use is not known.*certificate/));
    answers = false;
    expect(await check(...url, ...ca, ...token)).toMatchObject(unknown(/not that of Prometheus/));
  });
});

test('a Prometheus with no series for any pod is reported in the log, on the page and by check', async () => {
  const args = ['-n', 'unscraped', '--prometheus-url', prometheus.url, '--logs', 'off'];
  await cluster.addPyTorchJob({ namespace: 'unscraped', name: 'train', gpus: 1 });
  const note = expect.stringContaining('Prometheus has no DCGM series');
  const checked = await runTrainwatch(['check', '--kubeconfig', cluster.kubeconfig, '-o', 'json', ...args]);
  expect(JSON.parse(checked.stdout).sync.notes).toContainEqual(note);
  const blind = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, ...args]);
  onTestFinished(() => blind.stop());
  await expect.poll(async () => (await (await fetch(`${blind.url}api/jobs`)).json()).sync.notes).toContainEqual(note);
  expect(blind.logs).toContainEqual(expect.objectContaining({ message: note }));
});

test('a folder from kubectl cluster-info dump is diagnosed, and serve --file shows its logs', async () => {
  const dump = join(folder, 'dump');
  await cluster.kubectl(['cluster-info', 'dump', '--namespaces', namespace, '--output-directory', dump]);
  writeFileSync(join(dump, 'jobs.json'), await cluster.kubectl(['get', 'pytorchjobs', '-n', namespace, '-o', 'json']));
  const viewer = await startTrainwatch(['serve', '--file', dump]);
  onTestFinished(() => viewer.stop());
  const job = await waitFor('the dump', async () => {
    const reply = await fetch(urlOf(viewer, 'failed'));
    return reply.ok && reply.json();
  });
  expect(job).toMatchObject({ hidden: [], diagnosis: { cause: 'gpu-out-of-memory', pod: 'failed-worker-1' } });
  const logs = async (query) => (await fetch(`${urlOf(viewer, 'failed')}/logs?pod=failed-worker-1&${query}`)).text();
  const tail = (await logs('tail=1&follow=true')).trim().split('\n').map(JSON.parse);
  expect(tail).toMatchObject([{ kind: 'start' }, { text: expect.stringContaining(OOM) }, { kind: 'end' }]);
  const download = await logs('download=true');
  expect(download).toContain('Starting rank');
  expect(download).not.toContain('logs for container');
});
