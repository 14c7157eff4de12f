import { describe, expect, test, vi } from 'vitest';
import { at, Run, START } from '@/lib/judge/diagnosis/run.fixture';
import { runsOf } from '@/lib/judge/diagnosis/live-logs';
import { scene } from '@/lib/judge/scene.fixture';
import { copyInto, namespaces } from '@/lib/server/seen/team.fixture';
import { serverOn } from './notifier.fixture';

const HOUR = 3600;
const NOW = 1000;
const sceneOf = (run, seconds = NOW) => ({ now: START + seconds * 1000, items: [run.job, ...run.pods] });
const healthy = () => new Run({ size: 2 });
const failed = (seconds = NOW) => healthy().ends(0, seconds).ends(1, seconds, 137, { reason: 'OOMKilled' });
/** All its pods have succeeded, and the job does not say so. */
const stuck = () => healthy().ends(0, 500, 0).ends(1, 500, 0);
const change = (server, run) => sceneOf(run).items.toReversed().forEach(server.put);
const down = () => ({ status: 503 });
const readsNoLog = (server, isPending) =>
  server.board.addSignalSource(() => ({
    logs: { value: { followed: [], tails: [], isPending }, checkedAt: 0, freshUntil: 0 },
  }));

async function started(run, seconds = NOW, earlier = undefined) {
  const server = serverOn(sceneOf(run, seconds), earlier);
  await server.pass(8);
  return server;
}

/** The master's log shows a hang. */
async function stall(server) {
  const [subject] = server.board.subjects();
  const sample = { at: server.world.time, runs: runsOf(subject.pods.filter(({ name }) => name.includes('master'))) };
  server.board.restoreSampled(subject, [{ code: 'training-stalled', since: START, message: '', nextStep: '', rule: '', sample }]);
  await server.pass(5);
  return server;
}

describe("a Workflow's failed pod", () => {
  async function failedNow() {
    const one = scene('other-workflow-step-retried');
    const server = serverOn(one);
    await server.pass(8);
    const [pod] = one.all('Pod', '1162290417');
    const metadata = { ...pod.metadata, name: 'next', uid: 'next', creationTimestamp: one.ago(-60) };
    const retry = structuredClone({ ...pod, metadata });
    one.end('1162290417', 137, { ago: -8, reason: 'OOMKilled' });
    server.put(pod);
    await server.pass(60);
    return { server, retry, one, pod };
  }

  test('is not told if a retry follows', async () => {
    const { server, retry } = await failedNow();
    server.put(retry);
    await server.pass(300);
    expect(server.told()).toEqual([]);
  });

  test('is not told each time that a later step ends', async () => {
    const { server, retry, one } = await failedNow();
    retry.metadata.annotations = { 'workflows.argoproj.io/node-name': 'nightly[2].report' };
    one.items.push(retry);
    one.end('next', 0, { ago: -65 });
    server.put(retry);
    await server.pass(300);
    expect(server.told()).toEqual([]);
  });

  test('is told as that if none follows, and ends with a late one', async () => {
    const { server, retry } = await failedNow();
    await server.pass(120);
    server.put(retry);
    await server.pass(300);
    expect(server.messages.flatMap(({ incidents }) => incidents)).toMatchObject([
      { title: 'Pods failed' },
      { ending: { description: 'The job is now Running.' } },
    ]);
  });

  test('is told at once, and once, when Argo reports the failure', async () => {
    const { server, one, pod } = await failedNow();
    const [{ apiVersion, kind, name, uid }] = pod.metadata.ownerReferences;
    const about = { apiVersion, kind, metadata: { name, uid, namespace: pod.metadata.namespace } };
    const event = one.warning('WorkflowFailed', 'No more retries left', { ago: -68, about }).items.at(-1);
    server.put(event);
    await server.pass(20);
    expect(server.messages.flatMap(({ incidents }) => incidents)).toMatchObject([{ title: 'Failed' }]);
    server.remove(event);
    await server.pass(300);
    expect(server.told()).toEqual(['failed began']);
  });
});

describe('a failure', () => {
  const deleting = (run) => run.with(({ job }) => (job.metadata.deletionTimestamp = at(NOW + 8)));

  test.each([
    ['a TTL of 0', [failed(NOW + 8)], ['failed began']],
    ['a TTL of 0, in the foreground', [failed(NOW + 8), deleting(failed(NOW + 8))], ['failed began']],
    ['a deletion in the same second', [deleting(healthy()), deleting(failed(NOW + 8))], []],
  ])('is told unless the deletion came first: %s', async (_, versions, told) => {
    const server = await started(healthy());
    for (const run of versions) change(server, run);
    sceneOf(failed()).items.forEach(server.remove);
    await server.pass(20);
    expect(server.told()).toEqual(told);
  });

  test('from before the first start is not told when it comes into view late', async () => {
    const server = serverOn({ now: START + (NOW + 60) * 1000, items: [] });
    await server.pass(3);
    change(server, failed());
    await server.pass(10);
    expect(server.told()).toEqual([]);
  });

  test('of a job that was seen to run is told, although its clock is behind', async () => {
    const server = await started(healthy());
    change(server, failed(NOW - 30));
    await server.pass(5);
    expect(server.told()).toEqual(['failed began']);
  });

  test.each([
    ['rayjobs.ray.io', ['failed began']],
    ['pytorchjobs.kubeflow.org', []],
    ['pods', []],
  ])('while the watch on %s is behind gives %j', async (resource, told) => {
    const server = await started(healthy());
    server.board.staleResources = () => [resource];
    change(server, failed());
    await server.pass(30);
    expect(server.told()).toEqual(told);
    server.board.staleResources = () => [];
    await server.pass(5);
    expect(server.told()).toEqual(['failed began']);
  });

  test('is told once, also across a restart, and its alert runs out with no claim of recovery', async () => {
    const first = await started(healthy());
    change(first, failed());
    await first.pass(5);
    expect([first.told(), first.firing()]).toEqual([['failed began'], ['out-of-memory']]);
    const second = await started(failed(), NOW + 60, first);
    expect(second.alerts[0]).toEqual(first.alerts[0]);
    second.remove(failed().job);
    await second.pass(HOUR);
    expect([second.told(), second.firing()]).toEqual([[], []]);
    expect(second.alerts.filter(({ annotations }) => annotations.ending)).toEqual([]);
  });

  test.each([10, 2 * HOUR])('from %i s before the first start is never told', async (seconds) => {
    const first = await started(failed(), NOW + seconds);
    const second = await started(failed(), NOW + seconds + 60, first);
    expect([first.told(), first.alerts, second.told(), second.alerts]).toEqual([[], [], [], []]);
  });

  test('is told if it happened while a known server was down', async () => {
    expect((await started(failed(NOW + 600), NOW + 5 * HOUR, await started(healthy()))).told()).toEqual(['failed began']);
  });

  test('waits for its logs, but not for ever, and not once its job is deleted', async () => {
    const run = healthy().ends(0, NOW).ends(1, NOW);
    for (const [then, seconds] of [
      [() => {}, 35],
      [(server) => server.remove(run.job), 3],
    ]) {
      const server = await started(healthy());
      readsNoLog(server, true);
      change(server, run);
      await server.pass(30);
      expect(server.told()).toEqual([]);
      then(server);
      await server.pass(seconds);
      expect(server.told()).toEqual(['failed began']);
    }
  });

  test('with no cause yet waits for the logs of pods that failed after the first reading', async () => {
    const server = await started(healthy());
    readsNoLog(server, false);
    change(server, healthy().ends(0, NOW).ends(1, NOW));
    await server.pass(10);
    expect(server.told()).toEqual([]);
    await server.pass(10);
    expect(server.told()).toEqual(['failed began']);
  });

  test('takes the place of the finding that showed it', async () => {
    const unrecorded = failed(500).with((run) => (run.job.status = healthy().job.status));
    const server = await started(unrecorded);
    change(server, failed());
    await server.pass(10);
    expect([server.told(), server.firing()]).toEqual([['failure-not-recorded began', 'failed began'], ['out-of-memory']]);
  });
});

describe('a finding', () => {
  const BEGAN = 'completion-not-recorded began';

  test('ends with what became of its job', async () => {
    const server = await started(stuck());
    change(
      server,
      stuck().with(({ job }) => (job.status.conditions = [{ type: 'Succeeded', status: 'True', lastTransitionTime: at(NOW) }])),
    );
    await server.pass(6);
    expect([server.told(), server.firing()]).toEqual([[BEGAN, 'completion-not-recorded stopped'], []]);
    expect(server.messages[1].text).toContain('The job has succeeded.');
  });

  test.each([
    ['the data is stale', (server) => (server.world.sync = { state: 'stale', notes: [] })],
    ['its own watch is behind', (server) => (server.board.staleResources = () => ['pytorchjobs.kubeflow.org'])],
    ['the right to list it is lost', (server) => (server.board.source.isWithheld = () => true)],
  ])('does not end while %s', async (_, blind) => {
    const server = await started(stuck());
    blind(server);
    sceneOf(stuck()).items.forEach(server.remove);
    await server.pass(2 * HOUR);
    expect([server.told(), server.firing()]).toEqual([[BEGAN], ['completion-not-recorded']]);
  });

  test('does not end while its pods cannot be listed', async () => {
    const server = await started(stuck());
    server.board.source.isListed = (resource) => resource !== 'pods';
    server.board.source.isWithheld = (resource) => resource === 'pods';
    stuck().pods.forEach(server.remove);
    await server.pass(600);
    expect(server.told()).toEqual([BEGAN]);
    // The browser's notifications go by this.
    expect([...server.board.rows.values()][0].summary.error).toContain('cannot be listed');
  });

  test('does not begin while the data is stale', async () => {
    const server = await started(healthy());
    server.world.sync = { state: 'stale', notes: [] };
    change(server, stuck());
    await server.pass(90);
    change(server, healthy());
    server.world.sync = { state: 'live', notes: [] };
    await server.pass(10);
    expect([server.told(), server.alerts]).toEqual([[], []]);
  });

  test('from logs outlasts a restart until something shows its end', async () => {
    const first = await stall(await started(healthy()));
    expect(first.told()).toEqual(['training-stalled began']);
    const second = await started(healthy(), NOW + 60, first);
    await second.pass(HOUR);
    expect([second.told(), second.firing()]).toEqual([[], ['training-stalled']]);
    change(
      second,
      healthy().with(({ pods }) => pods.forEach(({ status }) => status.containerStatuses[0].restartCount++)),
    );
    await second.pass(6);
    expect([second.told(), second.firing()]).toEqual([['training-stalled restarted'], []]);
  });

  test('that wastes GPUs is told beside a disagreement that does not', async () => {
    const server = await started(healthy().with(({ job }) => (job.status.replicaStatuses.Worker = { active: 5 })));
    await server.pass(90);
    await stall(server);
    expect(server.told()).toEqual(['replica-counts-differ began', 'training-stalled began']);
  });

  test.each([
    ['resumes the job', 'restarted'],
    ['is cut short', 'stopped'],
  ])('outlasts a Restart that %s, and then ends as %s', async (_, how) => {
    const server = await stall(await started(healthy()));
    const suspended = (suspend, generation, annotations) =>
      healthy().with(({ job }) => {
        job.spec.runPolicy.suspend = suspend;
        Object.assign(job.metadata, { generation, annotations });
        job.status = { conditions: [{ type: 'Suspended', status: 'True', lastTransitionTime: at(NOW + 13) }] };
      }).job;
    server.put(suspended(true, 2, { 'trainwatch/restarting': `${at(NOW + 13)} generation=2` }));
    await server.pass(20);
    expect(server.told()).toEqual(['training-stalled began']);
    healthy().pods.forEach(server.remove);
    if (how === 'restarted') server.put(suspended(false, 3, { 'trainwatch/restarted-at': at(NOW + 33) }));
    await server.pass(30);
    expect(server.told()).toContain(`training-stalled ${how}`);
  });

  test('does not end as restarted when its pod only dies', async () => {
    const server = await stall(await started(healthy()));
    server.put(healthy().ends(0, NOW + 13).pods[0]);
    await server.pass(6);
    expect(server.told()).toEqual(['training-stalled began', 'training-stalled stopped']);
  });

  test('that is dated from first sight is not told again after a restart', async () => {
    const one = scene('rayjob-submitter-hangs-after-success-r2359');
    const first = serverOn(one);
    await first.pass(2400, 60);
    const second = serverOn({ now: first.world.time + 5000, items: one.items }, first);
    await second.pass(600, 5);
    expect([first.told(), second.told()]).toEqual([[BEGAN], []]);
  });

  test('does not end while discovery leaves its kind out after a start', async () => {
    const second = serverOn({ now: START + (NOW + 60) * 1000, items: [] }, await started(stuck()));
    second.board.source.isListed = (resource) => !resource.startsWith('pytorchjobs');
    await second.pass(90);
    expect([second.told(), second.firing()]).toEqual([[], ['completion-not-recorded']]);
  });

  test('that came and went while the receivers were down for an hour reaches both, also after a restart', async () => {
    const first = serverOn(sceneOf(stuck()));
    first.answers = { webhook: down, alertmanager: down };
    await first.pass(10);
    first.remove(stuck().job);
    await first.pass(HOUR);
    expect(first.problems).toHaveLength(2);
    const second = serverOn({ now: first.world.time, items: [] }, first);
    await second.pass(5);
    expect([second.told(), second.firing()]).toEqual([[BEGAN, 'completion-not-recorded deleted'], ['completion-not-recorded']]);
    await second.pass(65);
    expect([second.firing(), second.problems]).toEqual([[], []]);
  });
});

describe('the webhook', () => {
  async function answering(answer, items = sceneOf(stuck()).items) {
    const server = serverOn({ ...sceneOf(stuck()), items });
    server.answers.webhook = answer;
    await server.pass(3);
    return server;
  }

  test('waits as long as Retry-After asks', async () => {
    const server = await answering(() => ({ status: 429, retryAfter: '90' }));
    await server.pass(85);
    expect(server.tries).toBe(1);
    await server.pass(10);
    expect(server.tries).toBe(2);
  });

  test.each([
    [400, 'refused', 1],
    [302, 'expired', 80 * 60],
  ])('that answers %i has its message counted as %s', async (status, result, seconds) => {
    const server = await answering(() => ({ status }));
    await server.pass(seconds);
    expect(server.results).toEqual({ 'alertmanager-1 delivered': 1, [`webhook ${result}`]: 1 });
    expect(server.problems.at(-1)).toMatch(/^The webhook .* 1 notification\.$/);
  });

  test.each([
    [0, []],
    [10, ['completion-not-recorded began']],
  ])('that has not answered %i s before a kill is then sent %j', async (seconds, again) => {
    const first = await answering(() => new Promise(() => {}));
    await first.pass(seconds);
    await vi.advanceTimersByTimeAsync(0);
    expect([first.tries, first.firing()]).toEqual([1, ['completion-not-recorded']]);
    expect(first.problems.join().includes('is slow to answer')).toBe(seconds > 0);
    expect((await started(stuck(), NOW + 60, first)).told()).toEqual(again);
  });

  test.each([
    ['evicted', 5, [137, { pod: { reason: 'Evicted', message: 'The node was low on resource: memory.' } }], [1, 11]],
    ['killed', 0.5, [137], [12]],
    ['killed', 5, [137], [1, 1, 10]],
    ['over their own memory limit', 5, [137, { reason: 'OOMKilled' }], Array(12).fill(1)],
  ])('gathers the jobs on one node that are %s, %s s apart', async (_, gap, end, sizes) => {
    const onNode = () => healthy().with(({ pods }) => pods.forEach(({ spec }) => (spec.nodeName = 'gpu-17')));
    const server = await answering(
      undefined,
      namespaces(12).flatMap((name) => copyInto(name, sceneOf(onNode()))),
    );
    for (const name of namespaces(12)) {
      const seconds = (server.world.time - START) / 1000;
      const run = onNode()
        .ends(0, seconds, ...end)
        .ends(1, seconds, ...end);
      copyInto(name, sceneOf(run)).toReversed().forEach(server.put);
      await server.pass(gap);
      if (gap === 5) expect(server.messages).not.toEqual([]);
    }
    await server.pass(40);
    expect(server.messages.map(({ incidents }) => incidents.length)).toEqual(sizes);
  });

  test("gets one message for an operator's jobs, and has a bounded queue", async () => {
    const copies = (count) => namespaces(count).flatMap((name) => copyInto(name, sceneOf(stuck())));
    expect((await answering(undefined, copies(4))).messages).toMatchObject([
      { text: expect.stringContaining('Faults in 4 jobs* of') },
    ]);
    expect((await answering(down, copies(5100))).results['webhook overflow']).toBe(500);
  }, 60_000);
});

describe('among several clusters', () => {
  const ALONE = { cluster: 'prod' };
  const AMONG = { cluster: 'prod', isOneOfSeveral: true };

  test.each([
    ['gains', ALONE, AMONG],
    ['loses', AMONG, ALONE],
  ])('orphans, which have no uid, are told once when the server %s a cluster', async (_, before, after) => {
    const orphans = scene('tfjob-orphaned-pods');
    const first = serverOn(orphans, undefined, before);
    await first.pass(200);
    expect(first.told()).toEqual(['orphaned-pods began']);
    const second = serverOn({ ...orphans, now: first.world.time }, first, after);
    await second.pass(200);
    expect(second.told()).toEqual([]);
    orphans.items.forEach(second.remove);
    await second.pass(200);
    expect(second.told()).toEqual(['orphaned-pods deleted']);
    expect(second.messages[0].incidents[0].id).toBe(first.messages[0].incidents[0].id);
  });

  test('a failure that another cluster told has no end here either, also after a restart', async () => {
    const first = serverOn(sceneOf(healthy()), undefined, { ...AMONG, isToldElsewhere: () => true });
    await first.pass(8);
    change(first, failed(NOW + 8));
    await first.pass(20);
    const second = serverOn(sceneOf(failed(NOW + 8), NOW + 30), first, AMONG);
    await second.pass(20);
    change(second, healthy());
    await second.pass(20);
    expect([first.told(), second.told()]).toEqual([[], []]);
  });
});
