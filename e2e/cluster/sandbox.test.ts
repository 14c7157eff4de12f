import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { kubeflowJob } from '../../lib/sandbox/kubeflow-jobs';
import { controlledBy } from '../../lib/sandbox/objects';
import { ADMIN_USER, caseNames, type Cluster, MARKS, mpiFlavourOf, startCluster, waitFor } from '../support/cluster';
import { startTcpProxy } from '../support/tcp-proxy';

const VCJOBS = 'jobs.batch.volcano.sh';
const eventually = { timeout: 60_000, interval: 100 };

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ audit: true });
});
afterAll(() => cluster?.stop());

const phases = async (namespace) =>
  Object.fromEntries((await cluster.list('pods', namespace)).map((pod) => [pod.metadata.name, pod.status.phase]));

describe('loading a case', () => {
  test('keeps its ages and owners, and the controllers leave its pods alone', async () => {
    const { objects } = await cluster.loadCase('mpijob-launcher-done-job-running', { namespace: 'aged' });
    const job = await cluster.get('mpijobs', 'aged', 'nmt-large');
    expect(Date.now() - Date.parse(job.metadata.creationTimestamp)).toBeGreaterThan(600_000);
    expect(Date.now() - Date.parse(job.metadata.creationTimestamp)).toBeLessThan(700_000);
    expect(job.status.conditions[1].message).toBe('MPIJob aged/nmt-large is running.');

    await waitFor('the controllers', async () => (await cluster.list('controllerrevisions', 'aged')).length);
    await cluster.delete('pods', 'aged', 'nmt-large-worker-1');
    const uidOf = async (name) => (await cluster.get('pods', 'aged', name))?.metadata.uid;
    const recorded = (name) => objects.find(({ metadata }) => metadata.name === name).metadata.uid;
    await waitFor(
      'a new pod',
      async () => ![undefined, recorded('nmt-large-worker-1')].includes(await uidOf('nmt-large-worker-1')),
    );
    await expect
      .poll(() => phases('aged'), eventually)
      .toEqual({ 'nmt-large-launcher-f86rd': 'Succeeded', 'nmt-large-worker-0': 'Running', 'nmt-large-worker-1': 'Running' });
    expect(await uidOf('nmt-large-worker-0')).toBe(recorded('nmt-large-worker-0'));

    await cluster.delete('mpijobs', 'aged', 'nmt-large');
    await expect.poll(() => cluster.podNames('aged'), eventually).toEqual([]);
  });

  test('names the version that the installed CRD lacks', async () => {
    await expect(cluster.loadCase('mpijob-v2beta1-managed-by-multikueue')).rejects.toThrow('no MPIJob in kubeflow.org/v2beta1');
  });
});

describe('the stand-in kubelet', () => {
  const pod = (namespace, name, annotations = {}) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name, annotations },
    spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/main' }] },
  });

  test('runs and ends pods, but starts none that is held', async () => {
    await cluster.create(pod('life', 'held', { [MARKS.hold]: 'start' }));
    await cluster.create(pod('life', 'long'));
    await cluster.create(pod('life', 'short', { [MARKS.runSeconds]: '1' }));
    await expect.poll(() => phases('life'), eventually).toEqual({ held: 'Pending', long: 'Running', short: 'Succeeded' });
  });

  test('finishes deletions, except of a held pod and on a lost node', async () => {
    await cluster.addPyTorchJob({ namespace: 'going', name: 'a', nodeOf: (index) => (index === 1 ? 'doomed' : 'node-1') });
    await cluster.loseNode('doomed');
    await cluster.holdPod('going', 'a-master-0');
    for (const name of ['a-master-0', 'a-worker-0', 'a-worker-1']) await cluster.delete('pods', 'going', name);
    await expect.poll(() => phases('going'), eventually).toEqual({ 'a-master-0': 'Running', 'a-worker-0': 'Running' });
    await expect(cluster.kubectl(['logs', '-n', 'going', 'a-worker-0'])).rejects.toThrow('containerLogs');

    await cluster.holdPod('going', 'a-master-0', false);
    await expect.poll(() => cluster.podNames('going'), eventually).toEqual(['a-worker-0']);
  });

  describe('serves logs through the API server', () => {
    const open = (name, query) => cluster.admin.open('GET', `/api/v1/namespaces/logs/pods/${name}/log?${query}`);
    const read = async (name, query = '') => text(await open(name, query));
    beforeAll(() => cluster.addPyTorchJob({ namespace: 'logs', name: 'a', workers: 3 }));

    test('with tailLines, limitBytes, timestamps and sinceTime', async () => {
      const at = Date.parse('2020-01-01T00:00:00Z');
      cluster.logs.set({ namespace: 'logs', pod: 'a-master-0' }, [
        { at, text: 'one\ntw' },
        { at: at + 5, text: 'o\n' },
        { at: at + 60_000, text: 'three\n' },
      ]);
      expect(await cluster.kubectl(['logs', '-n', 'logs', 'a-master-0'])).toBe('one\ntwo\nthree\n');
      expect(await read('a-master-0', 'tailLines=2')).toBe('two\nthree\n');
      expect(await read('a-master-0', 'tailLines=0')).toBe('');
      expect(await read('a-master-0', 'tailLines=9&limitBytes=6&follow=true')).toBe('one\ntw');
      expect(await read('a-master-0', 'sinceTime=2020-01-01T00:00:30Z')).toBe('three\n');
      expect(await read('a-master-0', 'timestamps=true&tailLines=2')).toBe(
        '2020-01-01T00:00:00.005000000Z two\n2020-01-01T00:01:00.000000000Z three\n',
      );
    });

    test('or fails, hangs or answers nothing when told to', async () => {
      onTestFinished(() => void (cluster.logs.faultOf = () => undefined));
      cluster.logs.faultOf = () => 'fail';
      await expect(read('a-worker-2')).rejects.toThrow(/500/);
      cluster.logs.faultOf = () => 'empty';
      expect(await read('a-worker-2')).toBe('');
      cluster.logs.faultOf = () => 'hang';
      await expect(cluster.kubectl(['logs', '-n', 'logs', 'a-worker-2', '--request-timeout=2s'])).rejects.toThrow();
      await expect.poll(() => cluster.logs.openStreams, eventually).toBe(0);
    });

    test('following until the container ends', async () => {
      const target = { namespace: 'logs', pod: 'a-worker-0' };
      cluster.logs.set(target, 'early\n');
      const followed = text(await open('a-worker-0', 'follow=true'));
      await waitFor('one stream', () => cluster.logs.openStreams === 1);
      cluster.logs.append(target, 'late\n');
      await cluster.endPod('logs', 'a-worker-0');
      expect(await followed).toBe('early\nlate\n');
      await expect.poll(() => cluster.logs.openStreams, eventually).toBe(0);
    });

    test('of the previous container, if there was one', async () => {
      await expect(read('a-worker-1', 'previous=true')).rejects.toThrow(/400 previous terminated container "pytorch"/);
      await cluster.endPod('logs', 'a-worker-1', { exitCode: 1, message: 'ValueError: bad shape', restart: true });
      expect(await read('a-worker-1', 'previous=true')).toMatch(/Traceback[^]*ValueError: bad shape/);
      expect(await read('a-worker-1')).not.toContain('Traceback');
    });

    test('that look like training, and grow without repeating a line', async () => {
      const before = await read('a-worker-2');
      expect(before).toContain('\x1b[32mINFO');
      expect(before).toMatch(/ 75%.*\r.*100%/);
      let followed = '';
      const stream = (await open('a-worker-2', 'follow=true')).setEncoding('utf8').on('data', (chunk) => (followed += chunk));
      await waitFor('two more lines', () => followed.split('\n').length > before.split('\n').length + 1);
      stream.destroy();
      expect((await read('a-worker-2')).slice(0, followed.length)).toBe(followed);
    });
  });
});

describe('the stand-in Volcano controller', () => {
  const phaseOf = async (namespace, name) => (await cluster.get(VCJOBS, namespace, name)).status.state.phase;
  async function command(namespace, name, action) {
    const [target] = controlledBy(await cluster.get(VCJOBS, namespace, name));
    await cluster.create({
      apiVersion: 'bus.volcano.sh/v1alpha1',
      kind: 'Command',
      metadata: { namespace, generateName: 'c-' },
      action,
      target,
    });
    await expect.poll(() => cluster.list('commands', namespace), eventually).toEqual([]);
  }

  test.each([
    ['CompleteJob', 'Completed'],
    ['TerminateJob', 'Terminated'],
  ])('answers %s by deleting the pods that have not ended', async (action, phase) => {
    const { namespace, name } = await cluster.loadCase('vcjob-healthy-running', { namespace: phase.toLowerCase() });
    await cluster.endPod(namespace, 'bert-large-master-0');
    await command(namespace, name, action);
    await expect.poll(() => phaseOf(namespace, name), eventually).toBe(phase);
    expect(await phases(namespace)).toEqual({ 'bert-large-master-0': 'Succeeded' });
  });

  test('aborts, resumes and restarts, until the retries are spent', async () => {
    const { namespace, name } = await cluster.loadCase('vcjob-healthy-running', { namespace: 'retries' });
    const state = async () => {
      const { status } = await cluster.get(VCJOBS, namespace, name);
      return [status.state.phase, status.retryCount ?? 0, (await cluster.podNames(namespace)).length];
    };
    for (const [action, ...expected] of [
      ['AbortJob', 'Aborted', 0, 0],
      ['ResumeJob', 'Running', 1, 3],
      ['RestartJob', 'Running', 2, 3],
      ['RestartJob', 'Failed', 3, 0],
    ]) {
      await command(namespace, name, action);
      await expect.poll(state, eventually).toEqual(expected);
    }
  });

  test('kills nothing for a job without maxRetry, and completes it once its workers are deleted', async () => {
    const { namespace, name } = await cluster.loadCase('vcjob-stuck-completing');
    await command(namespace, name, 'CompleteJob');
    expect(await phaseOf(namespace, name)).toBe('Completing');
    expect((await cluster.list('pods', namespace)).map((pod) => pod.metadata.deletionTimestamp)).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    for (const worker of ['resnet-worker-0', 'resnet-worker-1']) await cluster.delete('pods', namespace, worker);
    await expect.poll(() => phaseOf(namespace, name), eventually).toBe('Completed');
  });
});

describe('the stand-in training operator', () => {
  const trueConditions = async (resource, namespace, name) =>
    (await cluster.get(resource, namespace, name)).status?.conditions
      .filter(({ status }) => status === 'True')
      .map(({ type }) => type);

  test('runs a driven job through suspension to its end, and applies its policy', async () => {
    const outline = {
      namespace: 'driven',
      name: 'a',
      replicas: { Master: 1, Worker: 1 },
      runPolicy: { cleanPodPolicy: 'Running' },
    };
    await cluster.create(kubeflowJob({ ...outline, kind: 'PyTorchJob', annotations: { [MARKS.driven]: 'true' } }));
    const state = async () => [await trueConditions('pytorchjobs', 'driven', 'a'), await phases('driven')];
    const running = [['Created', 'Running'], { 'a-master-0': 'Running', 'a-worker-0': 'Running' }];
    await expect.poll(state, eventually).toEqual(running);
    await cluster.patch('pytorchjobs', 'driven', 'a', { spec: { runPolicy: { suspend: true } } });
    await expect.poll(state, eventually).toEqual([['Created', 'Suspended'], {}]);
    await cluster.patch('pytorchjobs', 'driven', 'a', { spec: { runPolicy: { suspend: false } } });
    await expect.poll(state, eventually).toEqual(running);
    await cluster.endPod('driven', 'a-master-0');
    await expect.poll(state, eventually).toEqual([['Created', 'Succeeded'], { 'a-master-0': 'Succeeded' }]);
  });

  test('runs a TFJob again once it is revived', async () => {
    const { namespace, name, objects } = await cluster.loadCase('tfjob-exitcode-137-marked-failed');
    const conditions = objects[0].status.conditions.filter(({ type }) => type !== 'Failed');
    await cluster.patch('tfjobs', namespace, `${name}/status`, { status: { conditions, completionTime: null } });
    await expect.poll(() => trueConditions('tfjobs', namespace, name), eventually).toEqual(['Created', 'Running']);
    await expect
      .poll(() => phases(namespace), eventually)
      .toEqual({ 'wide-deep-chief-0': 'Running', 'wide-deep-evaluator-0': 'Running' });
  });
});

describe('the test cluster', () => {
  test('knows kubectl’s short names, and calls itself sandbox', async () => {
    expect(await cluster.kubectl(['get', 'vcjob,pg,kwl', '-n', 'default', '-o', 'name'])).toBe('');
    expect(await cluster.kubectl(['config', 'current-context'])).toBe('sandbox\n');
  });

  test.each(['alice', 'system:serviceaccount:rights:robot'])('grants and revokes the rights of %s', async (user) => {
    const identity = user === 'alice' ? { user } : { token: await cluster.serviceAccountToken('rights', 'robot') };
    const list = () => cluster.kubectl(['get', 'pods', '-n', 'rights'], { kubeconfig: cluster.kubeconfigFor(identity) });
    await expect(list()).rejects.toThrow(`User "${user}" cannot list`);
    const revoke = await cluster.grant(user, [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }], 'rights');
    expect(await list()).toBe('');
    await revoke();
    await expect(list()).rejects.toThrow('cannot list');
  });

  test('audits the kubeconfig’s writes, but not dry runs or its own', async () => {
    cluster.audit.clear();
    await cluster.addPyTorchJob({ namespace: 'audited', name: 'a' });
    await cluster.kubectl(['delete', 'pod', '-n', 'audited', 'a-worker-0', '--dry-run=server']);
    await cluster.kubectl(['delete', 'pod', '-n', 'audited', 'a-worker-1', '--wait=false']);
    await expect
      .poll(() => cluster.audit.writes(), eventually)
      .toMatchObject([{ verb: 'delete', name: 'a-worker-1', user: ADMIN_USER, code: 200 }]);
  });

  test('can be cut off, stalled and frozen', async () => {
    const proxy = await startTcpProxy(cluster.port);
    const kubeconfig = cluster.kubeconfigFor({ port: proxy.port });
    const ping = (timeout = '60s') =>
      cluster.kubectl(['get', '--raw', '/livez/ping', `--request-timeout=${timeout}`], { kubeconfig });
    for (const [fault, cure] of [
      [proxy.cut, proxy.restore],
      [proxy.stall, proxy.restore],
      [() => cluster.freezeApiServer(), () => cluster.thawApiServer()],
    ]) {
      fault();
      await expect(ping('1s')).rejects.toThrow(/reset|EOF|broken pipe|deadline|Timeout/);
      cure();
      expect(await ping()).toBe('ok');
    }
    await proxy.close();
  });

  test('keeps its data and its stand-ins across a restart of the API server', async () => {
    await cluster.addPyTorchJob({ namespace: 'restart', name: 'a', workers: 1 });
    await cluster.restartApiServer();
    await cluster.delete('pods', 'restart', 'a-worker-0');
    await expect.poll(() => cluster.podNames('restart'), eventually).toEqual(['a-master-0']);
  });

  test('takes every case that is whole, and gives back its status and deletion times', async () => {
    // These hold a Node, an object of an alpha API, or a shortened object that the API server refuses.
    const notWhole = [
      'job-admission-check-stuck-in-retry-r5129',
      'job-admitted-but-suspended-r3936',
      'job-native-gang-short-of-pods',
      'mpijob-workers-stay-gated-r3494',
      'pytorchjob-gpu-resource-served-by-dra',
      'pytorchjob-gpu-unhealthy-under-running-pod-r519',
      'pytorchjob-owned-by-a-plain-job',
    ];
    const names = caseNames().filter((name) => !notWhole.includes(name));
    await cluster.stopControllers();
    let loaded = 0;
    for (const mpi of ['legacy', 'training', 'v2beta1'] as const) {
      await cluster.removeCrd('mpijobs.kubeflow.org');
      await cluster.installCrds(['mpijobs'], { mpi });
      for (const name of names.filter((name) => (mpiFlavourOf(name) ?? 'legacy') === mpi)) {
        const { namespace, objects } = await cluster.loadCase(name, { namespace: `case-${loaded++}` });
        const pods = objects.filter(({ kind }) => kind === 'Pod');
        const essence = (list) =>
          list
            .map(({ metadata, status }) => [metadata.name, metadata.uid, metadata.deletionTimestamp, status.phase].join())
            .sort();
        expect(essence(await cluster.list('pods', namespace)), name).toEqual(essence(pods));
      }
    }
    expect(loaded).toBe(caseNames().length - notWhole.length);
  });
});
