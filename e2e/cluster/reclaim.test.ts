// Automatic clean-up, and the ways for a person to clean up many jobs. No operator is up, so every write is Trainwatch's.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { ApiProxy } from '../support/api-proxy';
import { startCluster } from '../support/cluster';
import { addFinishedJob } from '../support/finished-jobs';
import { openStream } from '../support/stream';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { post, stage } from './acting.fixture';

const MINUTE = 60_000;
const servers = [];
let cluster, proxy;

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'], audit: true });
  proxy = await ApiProxy.start(cluster);
});
afterEach(async () => {
  await Promise.all(servers.splice(0).map((server) => server.kill()));
  proxy.restore();
  cluster.logs.faultOf = () => undefined;
});
afterAll(async () => {
  proxy?.close();
  await cluster?.stop();
});

async function serve(args) {
  const kubeconfig = cluster.kubeconfigFor({ port: proxy.port });
  const server = await startTrainwatch(['serve', '--kubeconfig', kubeconfig, '--grace', '2s', ...args]);
  servers.push(server);
  const viewer = await openStream(server.url);
  await viewer.until('the view to be live', ({ sync }) => sync?.state === 'live');
  const lines = (wanted) => server.logs.filter(({ event }) => event === wanted);
  return { ...server, viewer, lines, metrics: async () => (await fetch(`${server.url}metrics`)).text() };
}

const reclaiming = (namespace, ...args) => serve(['--reclaim', 'on', '--reclaim-namespace', namespace, ...args]);
const finished = (namespace, name, options) => addFinishedJob(cluster, { namespace, name, ...options });
const writesIn = (namespace) => cluster.audit.writes().filter((write) => write.namespace === namespace);

/** The jobs that still have workers. */
async function holding(namespace) {
  return [...new Set((await cluster.podNames(namespace)).flatMap((pod) => /^(.*)-worker-/.exec(pod)?.[1] ?? []))];
}

describe('automatic clean-up', () => {
  test('by default it does what the policy says, and nothing else', async () => {
    await finished('plain', 'due');
    await finished('plain', 'kept-by-policy', { cleanPodPolicy: 'None' });
    await finished('plain', 'annotated', { annotations: { 'trainwatch/keep': 'true' } });
    await finished('plain', 'recent', { endedAgoMs: 18 * MINUTE });
    await finished('plain', 'talking');
    cluster.logs.set({ namespace: 'plain', pod: 'talking-worker-1' }, cluster.logs.defaultScript);
    await finished('plain', 'unrecorded', { isRecorded: false });
    await finished('plain', 'orphan');
    await cluster.delete('pytorchjobs', 'plain', 'orphan');
    await cluster.addPyTorchJob({ namespace: 'plain', name: 'live' });
    await finished('plain-too', 'elsewhere');
    const server = await reclaiming('plain');

    await expect.poll(() => server.lines('action')).toMatchObject([{ name: 'due', outcome: 'done', gpusFreed: 2 }]);
    expect(server.lines('action')[0]).toMatchObject({ actor: 'policy', user: 'policy:reclaim' });
    await expect.poll(() => server.viewer.job('talking').reclaim?.heldBack).toBe('A pod is still writing to its log.');
    await expect.poll(() => holding('plain')).not.toContain('due');
    expect(await holding('plain')).toEqual(['annotated', 'kept-by-policy', 'live', 'orphan', 'recent', 'talking', 'unrecorded']);
    expect(writesIn('plain-too')).toEqual([]);
    expect(await server.metrics()).toContain('trainwatch_freed_gpus_total{namespace="plain",actor="policy"} 2');
    await expect.poll(server.metrics).toMatch(/trainwatch_wasted_gpu_seconds_total\{namespace="plain"\} [1-9]/);

    const { reclaim, id } = server.viewer.job('recent');
    expect(reclaim).toMatchObject({ mode: 'on', action: 'cleanUp', gpus: 2 });
    expect(Math.ceil((Date.parse(reclaim.at) - Date.now()) / MINUTE)).toBeOneOf([11, 12]);
    const keep = `${server.url}api/jobs/${id}/actions/keep`;
    const plan = await (await fetch(keep)).json();
    expect((await post(keep, { planId: plan.id })).body).toMatchObject({ outcome: 'done' });
    await expect.poll(() => server.viewer.job('recent').reclaim).toBeUndefined();

    // Its countdown ran out while it was kept.
    const cli = (...args) => runTrainwatch([...args, '-n', 'plain', '--kubeconfig', cluster.kubeconfig]);
    expect(server.viewer.job('annotated').actions.stopKeeping).toMatchObject({ offered: true });
    const undone = await cli('stop-keeping', 'pytorchjob/annotated', '--yes');
    expect(undone).toMatchObject({ code: 0, stdout: expect.stringContaining('Its countdown starts again') });
    await expect.poll(() => server.viewer.job('annotated').reclaim).toBeDefined();
    expect(Date.parse(server.viewer.job('annotated').reclaim.at) - Date.now()).toBeGreaterThan(28 * MINUTE);
    const events = await cluster.list('events', 'plain');
    expect(events.filter(({ reason }) => reason === 'TrainwatchStopKeeping')).toHaveLength(1);
    const { stdout } = await cli('clean-up', '--all', '--older-than', '10m', '--dry-run');
    expect(stdout).toContain('talking');
    expect(stdout).not.toContain('annotated');
  });

  test('when asked, it completes jobs and frees kept pods, unless their logs cannot be read', async () => {
    await finished('more', 'done', { isRecorded: false });
    await finished('more', 'kept', { cleanPodPolicy: 'None' });
    await finished('more', 'unreadable', { cleanPodPolicy: 'None' });
    cluster.logs.faultOf = ({ pod }) => (pod.startsWith('unreadable') ? 'fail' : undefined);
    const server = await reclaiming('mo*', '--reclaim-also', 'complete,kept', '--reclaim-after', '1s');
    await expect.poll(() => holding('more')).toEqual(['unreadable']);
    await expect.poll(() => server.viewer.job('done').state).toBe('Succeeded');
    await expect.poll(() => server.viewer.job('unreadable').reclaim?.heldBack).toMatch(/log could not be read/);
  });

  test('it takes a log that was just rotated for no silence, and frees a pod that never logs', async () => {
    for (const name of ['rotated', 'mute']) await finished('empty', name);
    cluster.logs.set({ namespace: 'empty', pod: 'rotated-worker-1' }, cluster.logs.defaultScript);
    cluster.logs.set({ namespace: 'empty', pod: 'mute-worker-1' }, []);
    let reads = 0;
    cluster.logs.faultOf = ({ pod }) => (pod === 'rotated-worker-1' && reads++ === 0 ? 'empty' : undefined);
    const server = await reclaiming('empty', '--reclaim-after', '5s', '--logs', 'off', '--history', 'off');
    await expect.poll(() => holding('empty')).toEqual(['rotated']);
    const reasons = () => server.lines('reclaim-held').flatMap(({ name, message }) => (name === 'rotated' ? message : []));
    await expect.poll(reasons).toEqual([expect.stringContaining('is empty'), 'A pod is still writing to its log.']);
  });

  test('report says what it would do, and writes nothing', async () => {
    await finished('report', 'reported');
    const server = await serve(['--reclaim', 'report', '--reclaim-namespace', 'report', '--read-only']);
    await expect.poll(() => server.lines('reclaim-report')).toMatchObject([{ name: 'reported', action: 'clean-up', gpus: 2 }]);
    await sleep(3000);
    expect(server.lines('reclaim-report')).toHaveLength(1);
    expect(server.viewer.job('reported').reclaim).toMatchObject({ mode: 'report', gpus: 2 });
    expect(writesIn('report')).toEqual([]);
  });

  test('two replicas write once, and a later one keeps to the same hourly limit', async () => {
    const pair = await Promise.all([reclaiming('pair'), reclaiming('pair')]);
    for (const name of ['a', 'b']) await finished('pair', name);
    await expect.poll(() => holding('pair')).toEqual([]);
    await expect.poll(() => pair.flatMap((server) => server.lines('action'))).toHaveLength(2);
    expect(writesIn('pair').filter(({ verb }) => verb === 'delete')).toHaveLength(4);
    await Promise.all(pair.map((server) => server.stop()));

    await finished('pair', 'c');
    const { viewer } = await reclaiming('pair', '--reclaim-max-jobs', '2');
    await expect.poll(() => viewer.job('c').reclaim?.heldBack).toBe('It has reached its limit of 2 jobs an hour.');
    expect(await holding('pair')).toEqual(['c']);
  });

  test('the hourly limit holds for replicas that start together, and after the cleaned jobs are deleted', async () => {
    const names = [...'abcdefgh'];
    for (const name of names) await finished('limited', name);
    const start = () => reclaiming('limited', '--reclaim-max-jobs', '3');
    const isAtLimit = ({ viewer }, waiting) =>
      waiting.every((name) => viewer.job(name)?.reclaim?.heldBack?.includes('limit of 3'));
    const pair = await Promise.all([start(), start()]);
    await expect.poll(() => pair.flatMap((server) => server.lines('action'))).toHaveLength(3);
    const cleaned = pair.flatMap((server) => server.lines('action')).map(({ name }) => name);
    const waiting = names.filter((name) => !cleaned.includes(name));
    await expect.poll(() => pair.every((server) => isAtLimit(server, waiting))).toBe(true);
    await Promise.all(pair.map((server) => server.stop()));

    for (const name of cleaned) await cluster.delete('pytorchjobs', 'limited', name);
    const restarted = await start();
    await expect.poll(() => isAtLimit(restarted, waiting)).toBe(true);
    expect(await holding('limited')).toEqual(waiting);
  });

  test('it plans nothing while the view is stale', async () => {
    await finished('stale', 'unseen');
    const { viewer } = await reclaiming('stale', '--grace', '8s');
    await expect.poll(() => viewer.job('unseen').reclaim).toBeDefined();
    proxy.intercept = ({ resource, isWatch }) => (resource === 'pods' && isWatch ? { status: 500 } : undefined);
    proxy.drop('pods');
    await sleep(10_000);
    expect(writesIn('stale')).toEqual([]);
    proxy.restore();
    await expect.poll(() => holding('stale')).toEqual([]);
  });

  async function expectStopped(server, cause) {
    await expect.poll(() => server.viewer.sync.reclaimStopped).toBe(cause);
    expect(await server.metrics()).toContain('trainwatch_reclaim_stopped 1');
    await expect.poll(() => server.lines('reclaim-stopped')).toMatchObject([{ message: cause }]);
  }

  test('it stops after repeated failures', async () => {
    await finished('failing', 'due');
    proxy.intercept = ({ method }) => (method === 'DELETE' ? { status: 403 } : undefined);
    await expectStopped(await reclaiming('failing', '--reclaim-after', '1s'), '3 runs in a row did not succeed');
  });

  test('it stops when pods come back', async () => {
    const { pods } = await finished('back', 'due');
    const server = await reclaiming('back');
    await expect.poll(() => server.lines('action')).toHaveLength(1);
    // A pod's name is taken until it has terminated.
    await expect.poll(() => holding('back')).toEqual([]);
    await cluster.restore([{ ...pods[1], metadata: { ...pods[1].metadata, uid: crypto.randomUUID() } }]);
    await expectStopped(server, 'pods were recreated after it deleted them');
    expect(await holding('back')).toEqual(['due']);
  });

  test.each([
    [['--reclaim', 'on'], '--reclaim needs --reclaim-namespace'],
    [['--reclaim', 'on', '--reclaim-namespace', 'a', '--context', 'test', '--context', 'real'], '--context'],
    [['--reclaim', 'on', '--reclaim-namespace', 'a', '--read-only'], 'cannot be used with --read-only'],
    [['--reclaim', 'on', '--reclaim-namespace', 'a', '--reclaim-also', 'orphans'], 'must be complete or kept'],
  ])('%j is refused', async (args, cause) => {
    expect(await runTrainwatch(['serve', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
});

test('Complete and Clean Up is one plan, and goes beyond the policy only with an override', async () => {
  const server = await serve([]);
  const unrecorded = (cleanPodPolicy) =>
    stage({ cluster, server }, scene('pytorchjob-healthy-running').spec({ runPolicy: { cleanPodPolicy } }).end('master'));
  for (const [policy, override] of [
    ['Running', false],
    ['None', true],
  ]) {
    const job = await unrecorded(policy);
    if (override) expect((await job.plan('complete-and-clean-up')).pods).toEqual([]);
    const { plan, result } = await job.run('complete-and-clean-up', { override });
    expect(result.gpusFreed).toBe(plan.gpusFreed);
    expect(await job.condition('Succeeded')).toMatchObject({ status: 'True' });
    await job.podsBecome(['master']);
  }
  const live = await stage({ cluster, server }, scene('pytorchjob-healthy-running'));
  expect(await live.plan('complete-and-clean-up', { override: true })).toMatchObject({ offered: false });
});

test('clean-up --all shows its plans, filters, and deletes kept pods only when told to', async () => {
  await finished('all', 'old');
  await finished('all', 'recent', { endedAgoMs: 5 * MINUTE });
  await finished('all', 'kept', { cleanPodPolicy: 'None' });
  await finished('all', 'orphan');
  await cluster.delete('pytorchjobs', 'all', 'orphan');
  await cluster.patch('pytorchjobs', 'all', 'recent', { metadata: { labels: { team: 'vision' } } });
  await cluster.addPyTorchJob({ namespace: 'all', name: 'live' });
  const cleanUp = (args, input) =>
    runTrainwatch(['clean-up', '--all', '-n', 'all', '--kubeconfig', cluster.kubeconfig, ...args], { input });

  const dryRun = await cleanUp(['--dry-run']);
  expect(dryRun.stdout).toContain('2 jobs in all: this deletes 4 pods and frees 4 GPUs.');
  expect(dryRun.stdout).toMatch(/Left out: .*kept\. Its policy keeps its pods/);
  expect(writesIn('all')).toEqual([]);

  expect(await cleanUp(['--older-than', '30m', '--yes'])).toMatchObject({ code: 0 });
  await expect.poll(() => holding('all')).toEqual(['kept', 'live', 'orphan', 'recent']);
  await cleanUp(['-l', 'team=vision', '--override', '--yes']);
  await expect.poll(() => holding('all')).toEqual(['kept', 'live', 'orphan']);
  await cleanUp(['--finding', 'pods-kept-by-policy,orphaned-pods', '--override', '--yes']);
  await expect.poll(() => holding('all')).toEqual(['live', 'orphan']);
  expect(await cleanUp(['--finding', 'nonsense'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is not a finding'),
  });
});

describe('clean-up --all does no more than it was told to', () => {
  const cleanUp = (args, namespace) =>
    runTrainwatch(['clean-up', '--all', '--yes', '--kubeconfig', cluster.kubeconfigFor({ namespace }), ...args]);

  test('every -l counts', async () => {
    for (const [name, team, phase] of [
      ['both', 'speech', 'test'],
      ['other-team', 'vision', 'test'],
      ['other-stage', 'speech', 'real'],
    ]) {
      await finished('teams', name);
      await cluster.patch('pytorchjobs', 'teams', name, { metadata: { labels: { team, stage: phase } } });
    }
    expect(await cleanUp(['-n', 'teams', '-l', 'team=speech', '-l', 'stage=test'])).toMatchObject({ code: 0 });
    await expect.poll(() => holding('teams')).toEqual(['other-stage', 'other-team']);
  });

  test("it stays in kubectl's namespace, unless it has -A", async () => {
    const namespaces = ['default', 'of-context', 'further'];
    for (const namespace of namespaces) await finished(namespace, 'due');
    const left = async () => (await Promise.all(namespaces.map(holding))).map(({ length }) => length);
    await cleanUp([]);
    await expect.poll(left).toEqual([0, 1, 1]);
    await cleanUp([], 'of-context');
    await expect.poll(left).toEqual([0, 0, 1]);
    await cleanUp(['-A']);
    await expect.poll(left).toEqual([0, 0, 0]);
  });

  test('a grace period counts, also from its variable', async () => {
    await finished('patient', 'due');
    const args = ['clean-up', '--all', '--yes', '-n', 'patient', '--kubeconfig', cluster.kubeconfig];
    expect(await runTrainwatch(args, { env: { TRAINWATCH_GRACE: '2h' } })).toMatchObject({ code: 0 });
    expect(writesIn('patient')).toEqual([]);
  });

  test.each([
    [['--older-than', '1d', '--older-than', '1s'], '--older-than'],
    [['-l', ''], '--selector'],
    [['-n', 'teams', '-A'], 'not both'],
  ])('%j is refused', async (args, cause) => {
    expect(await cleanUp(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
});
