import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { LOG_LIMITS } from '../../lib/api/logs';
import { runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { runningStatus } from '../../lib/sandbox/pod-status';
import { PIECE_BYTES, READ_BYTES } from '../../lib/sandbox/stand-ins/log-file';
import { type Cluster, startCluster, waitFor } from '../support/cluster';
import { startTrainwatch, type Trainwatch } from '../support/trainwatch';

const namespace = 'logs';
const T0 = Date.parse('2026-01-01T10:00:00Z');

let cluster: Cluster;
let server: Trainwatch;

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig]);
});

afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

// However a test's replies ended, none may leave a stream open on a node.
afterEach(() => waitFor('every log stream to close', () => cluster.logs.openStreams === 0, 30_000));

const jobUrl = (name) => `${server.url}api/jobs/${namespace}/pytorchjobs.kubeflow.org/${name}`;
const get = (name, search, init?) => fetch(`${jobUrl(name)}/logs?${search}`, init);
const setLog = (pod, log, more = {}) => cluster.logs.set({ namespace, pod, ...more }, log);
const textsOf = (messages) => messages.filter(({ kind }) => kind === 'line').map(({ text }) => text);
const parse = (body) =>
  body
    .split('\n')
    .slice(0, -1)
    .filter(Boolean)
    .map((line) => JSON.parse(line));

function seen(name, check) {
  return waitFor(`Trainwatch to see ${name}`, async () => check((await (await fetch(jobUrl(name))).json()).pods ?? []));
}

async function addJob(name, workers, more = {}) {
  await cluster.addPyTorchJob({ namespace, name, workers, ...more });
  await seen(name, (pods) => pods.length === workers + 1);
}

async function read(name, search) {
  const response = await get(name, search);
  expect(response.status).toBe(200);
  return parse(await response.text());
}

async function follow(name, search) {
  const response = await get(name, `${search}&follow=true`);
  let body = '';
  const sink = new WritableStream({ write: (text) => void (body += text) });
  response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => {});
  return {
    texts: () => textsOf(parse(body)),
    until: (wanted) => expect.poll(() => parse(body), { timeout: 60_000 }).toContainEqual(expect.objectContaining(wanted)),
  };
}

describe('reading', () => {
  beforeAll(() => addJob('small', 2));

  it('gives the tail of one pod, with times and colours', async () => {
    setLog('small-worker-0', [{ at: T0, text: 'one\ntwo\n\x1b[31mdrei ✓\x1b[0m\n' }]);
    const line = { kind: 'line', pod: 'small-worker-0', at: '2026-01-01T10:00:00.000000000Z' };
    expect(await read('small', 'pod=small-worker-0&tail=2')).toEqual([
      { kind: 'start', pods: ['small-worker-0'], leftOut: [] },
      { ...line, text: 'two' },
      { ...line, text: '\x1b[31mdrei ✓\x1b[0m' },
      { kind: 'end' },
    ]);
  });

  it('merges a replica type by time, and no other type', async () => {
    const steps = Array.from({ length: 6000 }, (_, step) => ({ at: T0 + step, text: `step ${step}\n` }));
    for (const rank of [0, 1])
      setLog(
        `small-worker-${rank}`,
        steps.filter(({ at }) => at % 2 === rank),
      );
    expect(textsOf(await read('small', 'type=Worker&tail=3000'))).toEqual(steps.map(({ text }) => text.trim()));
  });

  it('cuts a 10 MB line in the view, and leaves it whole in the download', async () => {
    const log = `${'x'.repeat(10_000_000)}\nafter\n`;
    setLog('small-worker-0', [{ at: T0, text: log }]);
    const [, long, after] = await read('small', 'pod=small-worker-0');
    expect([long.text.length, long.cut, after.text]).toEqual([
      LOG_LIMITS.lineLength,
      10_000_000 - LOG_LIMITS.lineLength,
      'after',
    ]);
    expect((await (await get('small', 'pod=small-worker-0&download=true')).text()) === log).toBe(true);
  });

  it('refuses a pod of another job', async () => {
    await addJob('neighbour', 0);
    setLog('neighbour-master-0', 'secret\n');
    const response = await get('small', 'pod=neighbour-master-0');
    expect([response.status, (await response.json()).error.message]).toEqual([404, expect.stringContaining('no pod named')]);
    const mixed = await get('small', 'pod=neighbour-master-0&pod=small-master-0&download=true');
    expect(await mixed.text()).toMatch(
      /^\[trainwatch\] No log: neighbour-master-0\n==> small-master-0\/pytorch <==\n(?![^]*secret)/,
    );
  });

  it('passes on why the cluster has no such log', async () => {
    const response = await get('small', 'pod=small-master-0&previous=true');
    expect([response.status, (await response.json()).error.message]).toEqual([
      400,
      expect.stringContaining('previous terminated'),
    ]);
  });

  it('picks the training container, another by name, or the run before a restart', async () => {
    const outline = { kind: 'PyTorchJob', namespace, name: 'meshed', replicas: { Master: 1 } } as const;
    const { job, pods } = runningJob(outline, Date.now() - 60_000, () => 'node-1');
    pods[0].spec.containers = [...pods[0].spec.containers, { name: 'proxy', image: 'example.com/proxy' }];
    pods[0].status = runningStatus(pods[0], Date.now() - 60_000);
    await cluster.restore([job, ...pods]);
    await cluster.endPod(namespace, 'meshed-master-0', { exitCode: 1, restart: true });
    await seen('meshed', ([pod]) => pod?.restarts === 1);
    setLog('meshed-master-0', [{ at: T0, text: 'training\n' }], { container: 'pytorch' });
    setLog('meshed-master-0', [{ at: T0, text: 'crashed\n' }], { container: 'pytorch', previous: true });
    setLog('meshed-master-0', [{ at: T0, text: 'proxying\n' }], { container: 'proxy' });

    const views = await Promise.all(['', 'container=proxy', 'previous=true'].map((search) => read('meshed', search)));
    expect(views.map(textsOf)).toEqual([['training'], ['proxying'], ['crashed']]);
    const everything = (await (await get('meshed', 'download=true')).text()).replace(/^\d{4}-\S+Z /gm, '');
    expect(everything.split('\n').filter(Boolean)).toEqual([
      '==> meshed-master-0/pytorch (previous) <==',
      'crashed',
      '==> meshed-master-0/pytorch <==',
      'training',
      '==> meshed-master-0/proxy <==',
      'proxying',
    ]);
  });

  it('doubts a download only if it begins well after its container', async () => {
    const { startedAt } = (await cluster.get('pods', namespace, 'small-worker-0')).status.containerStatuses[0].state.running;
    const download = async (lateMs, search = '') => {
      setLog('small-worker-0', [{ at: Date.parse(startedAt) + lateMs, text: 'first\n' }]);
      return (await get('small', `pod=small-worker-0&download=true${search}`)).text();
    };
    expect(await download(1500)).toBe('first\n');
    expect(await download(300_000)).toMatch(
      /^\[trainwatch\] This may be only the end of the log: it begins 5 min after .*\nfirst\n$/,
    );
    expect(await download(300_000, '&tail=5')).toBe('first\n');
  });

  it('says that the log is gone of a container that was removed before it ended', async () => {
    await addJob('removed', 0);
    await cluster.endPod(namespace, 'removed-master-0', { exitCode: 137, reason: 'ContainerStatusUnknown' });
    for (const search of ['', 'download=true'])
      expect((await (await get('removed', search)).json()).error).toMatchObject({
        code: 'log-gone',
        message: expect.stringContaining('no longer has this log'),
      });
  });

  it('gives the other pods’ logs when one node is lost, and says so', async () => {
    await addJob('split', 2, { nodeOf: (index) => (index === 1 ? 'doomed' : 'node-1') });
    setLog('split-worker-1', 'alive\n');
    await cluster.loseNode('doomed');
    const messages = await read('split', 'type=Worker');
    expect(textsOf(messages)).toEqual(['alive']);
    expect(messages.filter(({ kind }) => kind === 'problem')).toMatchObject([
      { pod: 'split-worker-0', message: expect.stringContaining('cannot reach the node') },
    ]);
    expect(await (await get('split', 'type=Worker&download=true')).text()).toMatch(
      /split-worker-0[^]*missing or cut short[^]*alive/,
    );
  });
});

describe('following', () => {
  it('sends lines and a progress bar as they come, past a silent pod, until the pods end', async () => {
    await addJob('live', 2);
    setLog('live-worker-0', 'ready\n');
    setLog('live-worker-1', '');
    const log = await follow('live', 'type=Worker');
    await log.until({ text: 'ready' });
    cluster.logs.append({ namespace, pod: 'live-worker-0' }, '\r10%' + '\r55%'.repeat((PIECE_BYTES + READ_BYTES) / 4));
    await log.until({ text: '55%', open: true });
    cluster.logs.append({ namespace, pod: 'live-worker-0' }, '\r100%\n');
    await log.until({ text: '100%' });
    for (const rank of [0, 1]) await cluster.endPod(namespace, `live-worker-${rank}`);
    await log.until({ kind: 'end' });
  });

  it("reports a kubelet's error after the lines as a problem", async () => {
    await addJob('unwatched', 0);
    setLog('unwatched-master-0', 'one\n');
    cluster.logs.faultOf = () => 'no-watcher';
    onTestFinished(() => void (cluster.logs.faultOf = () => undefined));
    expect((await read('unwatched', 'follow=true')).slice(1)).toMatchObject([
      { text: 'one' },
      { kind: 'problem', message: expect.stringContaining('could not read this log (failed to create fsnotify watcher') },
      { kind: 'end' },
    ]);
  });

  it.each(['end', 'fail', 'no-watcher'])(
    'opens a merged pod again whose kubelet was told to %s, with no line lost or repeated',
    async (fault) => {
      const [name, pod] = [`again-${fault}`, `again-${fault}-worker-0`];
      await addJob(name, 2);
      setLog(pod, 'one\ntwo\n');
      setLog(`${name}-worker-1`, '');
      let requests = 0;
      cluster.logs.onRequest = (request) => void (requests += Number(request.pod === pod && request.query.has('follow')));
      cluster.logs.faultOf = (request) => (request.pod === pod ? fault : undefined);
      const log = await follow(name, 'type=Worker');
      await waitFor('a second request', () => requests >= 2);
      cluster.logs.append({ namespace, pod }, 'three\n');
      cluster.logs.faultOf = () => undefined;
      await log.until({ text: 'three' });
      for (const rank of [0, 1]) await cluster.endPod(namespace, `${name}-worker-${rank}`);
      await log.until({ kind: 'end' });
      expect(log.texts()).toEqual(['one', 'two', 'three']);
    },
  );
});

describe('a large type', () => {
  beforeAll(async () => {
    await addJob('large', 48);
    for (let rank = 0; rank < 48; rank++) setLog(`large-worker-${rank}`, `rank ${rank}\n`);
    await cluster.endPod(namespace, 'large-worker-41', { exitCode: 137, reason: 'OOMKilled' });
    await seen('large', (pods) => pods.some(({ phase }) => phase === 'Failed'));
  });

  it('is read in part, the odd one first, and the reply says so', async () => {
    const [start, ...rest] = await read('large', 'type=Worker');
    expect(start.pods.slice(0, 2)).toEqual(['large-worker-41', 'large-worker-0']);
    expect(start.leftOut).toEqual([expect.stringContaining(`Showing ${LOG_LIMITS.podsPerRequest} of 48 pods`)]);
    expect(textsOf(rest)).toHaveLength(LOG_LIMITS.podsPerRequest);
  });

  it('is downloaded whole, in order, under its own name', async () => {
    const response = await get('large', 'type=Worker&download=true');
    expect(response.headers.get('content-disposition')).toBe('attachment; filename="large-Worker.log"');
    expect((await response.text()).match(/rank \d+/g)).toEqual(Array.from({ length: 48 }, (_, rank) => `rank ${rank}`));
  });

  it('cannot take more streams than the server allows, and gives them back', async () => {
    const viewers = new AbortController();
    onTestFinished(() => viewers.abort());
    const running = Array.from({ length: 30 }, (_, rank) => `pod=large-worker-${rank}`).join('&');
    const replies = [];
    while (replies.length < 30 && replies.at(-1)?.status !== 503) {
      replies.push(await get('large', `${running}&follow=true`, { signal: viewers.signal }));
    }
    expect(replies.at(-1).status).toBe(503);
    expect((await replies.at(-1).json()).error.code).toBe('too-many-logs');
    expect(cluster.logs.openStreams).toBeLessThanOrEqual(LOG_LIMITS.streamsPerServer);
    viewers.abort();
    await waitFor('every log stream to close', () => cluster.logs.openStreams === 0);
    expect((await read('large', 'type=Worker'))[0].pods).toHaveLength(LOG_LIMITS.podsPerRequest);
  });
});
