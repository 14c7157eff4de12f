// Messages about jobs on a real API server, to Debian's real Alertmanager and to a webhook. The tests follow one another.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { failedJob, runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { MINUTE } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import { traceback, trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { startAlertmanager } from '../support/alertmanager';
import { startCluster, waitFor } from '../support/cluster';
import { startReceiver } from '../support/receiver';
import { startTrainwatch } from '../support/trainwatch';

const namespace = 'ml';
const SECRET = 'T000-B000-s3cret';
const PAGE = 'https://ml.example.com/trainwatch';
const OOM = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.50 GiB.';
const ECC = 'RuntimeError: CUDA error: uncorrectable ECC error encountered';
const PEER_CLOSED = 'RuntimeError: Connection closed by peer [10.0.0.1]:9650';
const EXAMPLE = new URL('../../deploy/alertmanager/slack-by-owner.yaml', import.meta.url);

const folder = mkdtempSync(join(tmpdir(), 'trainwatch-notifications-'));
const history = join(folder, 'history');
const servers = [];
let cluster, alertmanager, slack, webhook, server;

function exampleFor(url) {
  writeFileSync(join(folder, 'slack-url'), url);
  return readFileSync(EXAMPLE, 'utf8').replace('/etc/alertmanager', folder).replaceAll('30s', '1s');
}

async function serve() {
  const receivers = [alertmanager.url, slack.url.replace('//', `//user:${SECRET}@`)].flatMap((url) => [
    '--alertmanager-url',
    url,
  ]);
  const flags = ['--kubeconfig', cluster.kubeconfig, '--history', history, '--cluster-name', 'prod', '--log-rate', '20'];
  server = await startTrainwatch(['serve', ...flags, '--public-url', PAGE, ...receivers], {
    TRAINWATCH_WEBHOOK_URL: `${webhook.url}/services/${SECRET}`,
  });
  servers.push(server);
  await waitFor('live data', async () => (await sync()).state === 'live');
}

const read = async (path) => (await fetch(server.url + path)).text();
const sync = async () => JSON.parse(await read('api/jobs')).sync;
const messagesOn = (name) =>
  webhook.posts.map(({ body }) => body).filter((body) => body.incidents.some(({ job }) => job === name));
const messageOn = (name, event = 'began') =>
  waitFor(`the message that ${name} ${event}`, () => messagesOn(name).find((body) => body.event === event));
const untilAllIsSent = () =>
  waitFor('empty queues', async () => !/notifications_waiting\{.*\} [1-9]/.test(await read('metrics')));

/** The objects of a job whose worker-0 failed with this error, on that node. */
function failed(name, { error = OOM, node = `node-of-${name}`, owner = 'bob', at = Date.now() } = {}) {
  const outline = { kind: 'PyTorchJob', namespace, name, replicas: { Master: 1, Worker: 1 }, restartPolicy: 'Never', gpus: 1 };
  const { job, pods } = runningJob(outline, at - 5 * MINUTE, (index) => (index === 1 ? node : 'node-1'));
  job.metadata.annotations = { owner };
  for (const [rank, pod] of pods.entries()) {
    pod.status = endedStatus(pod, { exitCode: 1, at });
    const lines = traceback(rank === 1 ? error : PEER_CLOSED).map((line) => `[rank${rank}]: ${line}`);
    cluster.logs.set(
      { namespace, pod: pod.metadata.name },
      trainingLog({ stopsAt: at - 4000, says: [{ at: at - 1000 - 1000 * rank, lines }] }),
    );
  }
  return [failedJob(job, pods, at), ...pods];
}

beforeAll(async () => {
  [cluster, alertmanager, slack, webhook] = await Promise.all([
    startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] }),
    startAlertmanager(),
    startAlertmanager(exampleFor),
    startReceiver(),
  ]);
  await cluster.restore(failed('old', { at: Date.now() - 5 * MINUTE }));
  await serve();
});

afterAll(async () => {
  await server?.stop();
  webhook?.stop();
  await Promise.all([alertmanager?.stop(), slack?.stop(), cluster?.stop()]);
  rmSync(folder, { recursive: true, force: true });
});

test('a failure and a hang reach every receiver, with the owner, the cause and a link', async () => {
  const stopped = trainingLog({ total: 50_000, stopsAt: Date.now() - 20 * MINUTE });
  for (const pod of ['hung-master-0', 'hung-worker-0']) cluster.logs.set({ namespace, pod }, stopped);
  const labels = { owner: 'alice', team: 'speech' };
  const { job } = await cluster.addPyTorchJob({
    namespace,
    name: 'hung',
    workers: 1,
    gpus: 8,
    ageMs: 60 * MINUTE,
    annotations: labels,
  });
  await cluster.restore(failed('oom', { owner: '<!channel> *x* @here' }));

  const link = `${PAGE}/?job=ml/pytorchjobs.kubeflow.org/hung&run=${job.metadata.uid}`;
  expect(await alertmanager.waitForAlert({ job_name: 'hung' })).toMatchObject({
    labels: { alertname: 'TrainingJobFinding', cluster: 'prod', namespace, cause: 'training-stalled', ...labels },
    annotations: { gpus_wasted: '16', link, next_step: expect.stringContaining('restart the job') },
    generatorURL: link,
  });
  expect(await alertmanager.waitForAlert({ job_name: 'oom' })).toMatchObject({
    labels: { alertname: 'TrainingJobFailed', cause: 'gpu-out-of-memory' },
    annotations: { rank: '1', pod: 'oom-worker-0', node: 'node-of-oom' },
  });
  expect((await messageOn('hung')).incidents).toMatchObject([{ ...labels, gpusWasted: 16, link }]);
  const { text } = await messageOn('oom');
  expect(text).toContain('&lt;!channel&gt;');
  expect(JSON.stringify([webhook.posts, alertmanager.received()])).not.toContain('9.50 GiB');
});

test("the example sends each owner's alerts to their channel in Slack, and a name stays text", async () => {
  const sentTo = (channel) => slack.receiver.posts.find(({ body }) => body.channel === channel)?.body;
  await waitFor('both messages', () => sentTo('@alice') && sentTo('#training'));
  expect(sentTo('@alice').attachments[0].text).toMatch(/^\*Training stalled\*.*`ml\/hung`[^]*\|Open the job>/);
  expect(sentTo('#training').attachments[0].text).toContain('&lt;!channel&gt;');
  expect(JSON.stringify(slack.receiver.posts)).not.toMatch(/<!|@here/);
});

test('one node that breaks 40 jobs is one message', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `swept-${index}`);
  const objects = names.flatMap((name) => failed(name, { error: ECC, node: 'gpu-17' }));
  // As in a cluster, the pods fail before their jobs do.
  for (const kind of ['Pod', 'PyTorchJob']) await cluster.restore(objects.filter((object) => object.kind === kind));
  const message = await messageOn('swept-0');
  expect(message.incidents.map(({ job }) => job).sort()).toEqual(names.sort());
  expect(message.text).toContain('*Faults in 40 jobs* on node `gpu-17`');
});

test('receivers that are down are shown, hold up no other, and get everything later, also after a kill', async () => {
  webhook.fault = (response) => response.writeHead(503).end(`no such hook: ${SECRET}`);
  await slack.kill();
  await cluster.restore(failed('during-outage'));
  await alertmanager.waitForAlert({ job_name: 'during-outage' });
  await waitFor('both problems', async () => (await sync()).notifyProblems?.length === 2);
  expect((await sync()).notifyProblems).toEqual([
    expect.stringContaining('Alertmanager 2 cannot be reached (ECONNREFUSED)'),
    expect.stringContaining('The webhook answered 503'),
  ]);
  const metrics = await read('metrics');
  expect(metrics).toContain('trainwatch_receiver_up{receiver="webhook"} 0');
  expect(metrics).toContain('trainwatch_receiver_up{receiver="alertmanager-1"} 1');
  expect(metrics).toContain('trainwatch_notifications_waiting{receiver="webhook"} 1');
  const shown = [metrics, await read('api/session'), await read('api/jobs'), readFileSync(join(history, '.notifications.json'))];
  expect(shown.join()).not.toMatch(new RegExp(`${SECRET}|${new URL(webhook.url).host}`));

  await sleep(500);
  await server.kill();
  await cluster.restore(failed('while-down'));
  webhook.fault = undefined;
  await slack.start();
  await serve();
  await Promise.all([messageOn('during-outage'), messageOn('while-down')]);
  expect((await slack.firing()).map(({ labels }) => labels.job_name)).toEqual(expect.arrayContaining(['during-outage', 'hung']));
  expect((await sync()).notifyProblems).toBeUndefined();
});

test('a hang outlasts the restart and stale data, and its end is told', async () => {
  await cluster.killApiServer();
  await waitFor('stale data', async () => (await sync()).state === 'stale');
  const [alert] = (await alertmanager.firing()).filter(({ labels }) => labels.job_name === 'hung');
  expect(Date.parse(alert.endsAt) - Date.now()).toBeGreaterThan(60 * MINUTE);
  await cluster.restartApiServer();
  await waitFor('live data', async () => (await sync()).state === 'live');
  expect(messagesOn('hung')).toHaveLength(1);

  await cluster.delete('pytorchjobs', namespace, 'hung');
  expect((await messageOn('hung', 'ended')).text).toContain('The job was deleted.');
  expect((await alertmanager.waitForAlert({ job_name: 'hung' }, 'resolved')).annotations.ending).toBe('deleted');
});

test('nothing was sent twice, nothing old was sent, and no address was printed', async () => {
  await untilAllIsSent();
  const told = webhook.posts.flatMap(({ body }) => body.incidents.map(({ job }) => `${job} ${body.event}`));
  expect(told.filter((one) => !one.startsWith('swept-')).sort()).toEqual([
    'during-outage began',
    'hung began',
    'hung ended',
    'oom began',
    'while-down began',
  ]);
  expect(told).toHaveLength(45);
  expect(alertmanager.received({ job_name: 'old' })).toEqual([]);
  expect(alertmanager.received({ job_name: 'hung' }).map(({ status }) => status)).toEqual(['firing', 'resolved']);
  expect(servers.map((one) => one.stdout() + one.stderr()).join()).not.toContain(SECRET);
});
