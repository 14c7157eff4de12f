import { expect, test } from 'vitest';
import { parseJobId } from '@/lib/api/paths';
import { scene } from '@/lib/judge/scene.fixture';
import { freshValue } from '@/lib/judge/signals';
import { boardOn } from './board.fixture';

test('a finding appears when its grace period ends, with no change to prompt it', () => {
  const { after } = boardOn(scene('tfjob-worker-0-just-finished'));
  expect(after(50)).toEqual(['Running']);
  expect(after(10)).toEqual(['Running', 'completion-not-recorded']);
});

test('an absent pod is dated from first sight, and again each time', () => {
  const one = scene('pytorchjob-healthy-running');
  const [pod] = one.all('Pod', 'worker-0');
  const { after, put, remove } = boardOn(one);
  remove(pod);
  expect(after(55)).toEqual(['Running']);
  put(pod);
  expect(after(1)).toEqual(['Running']);
  remove(pod);
  expect(after(55)).toEqual(['Running']);
  expect(after(6)).toEqual(['Running', 'running-without-pods']);
});

test('rows are not called live while a change has waited over 5 s to be judged, and people are still told of faults', () => {
  const one = scene('pytorchjob-healthy-running');
  const { board, world, put } = boardOn(one);
  const [job] = one.all('PyTorchJob');
  const putCopies = () => ['a', 'b', 'c', 'd'].forEach((name) => put({ ...job, metadata: { ...job.metadata, name, uid: name } }));
  const judgeOne = () => board.board.update(-1);
  putCopies();
  judgeOne();
  world.time += 5000;
  judgeOne();
  expect(board.sync().state).toBe('live');
  world.time += 1;
  expect(board.sync()).toMatchObject({ state: 'stale', isBusy: true });
  expect([Date.parse(board.sync().since), board.staleResources()]).toEqual([one.now, []]);
  board.update();
  expect(board.sync().state).toBe('live');
});

test('the back-off after a deleted pod runs from first sight', () => {
  const one = scene('job-replacement-in-backoff').drop('Pod', 'ddp-1').status({ failed: 5, active: 1 });
  const { after } = boardOn(one);
  expect(after(160 + 55)).toEqual(['Running']);
  expect(after(6)).toEqual(['Running', 'running-without-pods']);
});

/** A Volcano job, whose controller sends no Event for a pod that it makes. */
function remaking() {
  const one = scene('vcjob-healthy-running');
  const board = boardOn(one);
  let [pod] = one.all('Pod', 'worker-0');
  const remake = (seconds) => {
    board.remove(pod);
    board.after(seconds);
    const creationTimestamp = new Date(board.world.time).toISOString();
    pod = { ...pod, metadata: { ...pod.metadata, uid: creationTimestamp, creationTimestamp } };
    board.put(pod);
    return board.after(1).includes('pod-churn');
  };
  return { ...board, one, remake };
}

test('the third pod of one name is churn with no Event to say so, until ten minutes after it', () => {
  const { remake, after } = remaking();
  expect([remake(5), remake(5)]).toEqual([false, true]);
  expect(after(590)).toContain('pod-churn');
  expect(after(10)).not.toContain('pod-churn');
});

test('pods made hours apart are no churn', () => {
  const { remake, after } = remaking();
  expect([1, 2, 3].map(() => after(2 * 3600) && remake(5))).toEqual([false, false, false]);
});

test('nor are those from before a suspension', () => {
  const { remake, after, put, one } = remaking();
  remake(5);
  for (const phase of ['Aborted', 'Running']) {
    put(one.phase(phase).job);
    after(1);
  }
  expect(remake(5)).toBe(false);
});

test('nothing new shows until the watches have moved past the time it fell due', () => {
  const { after, world } = boardOn(scene('tfjob-worker-0-just-finished'));
  world.watchesAt = world.time;
  expect(after(600)).toEqual(['Running']);
  world.watchesAt = world.time;
  expect(after(0)).toEqual(['Running', 'completion-not-recorded']);
});

test("pods that arrive before their job get no orphans' row meanwhile", () => {
  const one = scene('pytorchjob-healthy-running');
  const { after, put, world } = boardOn({ ...one, items: [] });
  world.watchesAt = world.time;
  one.all('Pod').forEach(put);
  expect(after(5)).toEqual([]);
  put(one.job);
  expect(after(0)).toEqual(['Running']);
});

test('many changes to one job are judged once, and one that alters nothing that is kept is not judged', () => {
  const one = scene('pytorchjob-healthy-running');
  const { after, put, batches } = boardOn(one);
  one.all('Pod').forEach(put);
  after(0);
  for (const pod of one.all('Pod')) put({ ...pod, status: { ...pod.status, message: 'news' } });
  after(0);
  expect(batches.map(({ transitions, judged, touched }) => [transitions.length, judged.size, touched.size])).toEqual([
    [0, 0, 1],
    [0, 1, 1],
  ]);
});

test('a Job that is not training is not held, nor are its pods, whichever comes first', () => {
  const one = scene('job-success-policy-not-recorded').spec({ completionMode: 'NonIndexed', parallelism: 1 });
  for (const { spec } of [one.job.spec.template, ...one.all('Pod')]) delete spec.containers[0].resources;
  for (const items of [one.items, one.items.toReversed()]) {
    const { store } = boardOn({ ...one, items: items.filter(({ kind }) => kind !== 'Event') });
    expect([...store.graph.all()]).toEqual([]);
  }
});

test('pods that were given GPUs under a Job that is not training are held by it, and are no orphans', () => {
  const one = scene('job-success-policy-not-recorded').spec({ completionMode: 'NonIndexed', parallelism: 1 });
  delete one.job.spec.template.spec.containers[0].resources;
  for (const items of [one.items, one.items.toReversed()]) {
    const { store, after } = boardOn({ ...one, items: items.filter(({ kind }) => kind !== 'Event') });
    const { namespace, name } = one.job.metadata;
    expect([...store.graph.all()].map((pod) => store.graph.holderOf(pod))).toEqual(
      one.all('Pod').map(() => ({ kind: 'Job', namespace, name })),
    );
    expect(after(600)).toEqual([]);
  }
});

test("a row's transitions carry its job's uid, and a new job of the same name is another job", () => {
  const one = scene('pytorchjob-healthy-running').drop('Pod');
  const { after, put, remove, batches } = boardOn(one);
  const { uid } = one.job.metadata;
  put(one.says('Succeeded', { lastTransitionTime: one.ago(0) }).job);
  after(0);
  const namesake = { ...one.job, metadata: { ...one.job.metadata, uid: 'second' } };
  remove(one.job);
  put(namesake);
  after(0);
  remove(namesake);
  after(0);
  const told = batches.flatMap(({ transitions }) => transitions);
  expect(told.map(({ uid, before, after, gone }) => [uid, before?.state, after?.state, gone])).toEqual([
    [uid, 'Running', 'Succeeded', false],
    [uid, 'Succeeded', undefined, true],
    ['second', undefined, 'Succeeded', false],
    ['second', 'Succeeded', undefined, true],
  ]);
});

test('a signal reaches the judge while it is fresh, and never the verdict of someone who may not read logs', () => {
  const { board, world, after, batches } = boardOn(scene('pytorchjob-healthy-running'));
  const [id] = board.rows.keys();
  const logs = { value: { followed: [], tails: [] }, checkedAt: world.time, freshUntil: world.time + 60_000 };
  board.addSignalSource(() => ({ logs }));
  board.addSignalSource(() => ({ gpuUse: { ...logs, value: new Map() } }));
  board.judgeAgain(id);
  after(0);
  expect(batches.map(({ judged }) => [...judged])).toEqual([[id]]);

  const logsIn = ({ reading: { context } }) => freshValue(context.signals.logs, context.clock);
  const whole = board.verdictOf(parseJobId(id));
  const signalsWithout = (hidden) => Object.keys(board.without(whole, hidden).reading.context.signals);
  expect(logsIn(whole)).toBe(logs.value);
  expect([['events'], ['pods/log'], ['pods']].map(signalsWithout)).toEqual([['logs', 'gpuUse'], ['gpuUse'], []]);
  after(60);
  expect(logsIn(board.verdictOf(parseJobId(id)))).toBeUndefined();
});

test('a job that is completed while it wastes GPUs stays a fault, with its first date, until they are free', () => {
  const one = scene('mpijob-launcher-done-job-running');
  const { board, world, after, put, remove, batches } = boardOn(one);
  const [{ summary: stuck }] = board.rows.values();
  expect(stuck.gpusWasted).toBeGreaterThan(0);

  world.watchesAt = world.time;
  put(one.says('Succeeded', { lastTransitionTime: one.ago(61) }).status({ completionTime: one.ago(61) }).job);
  const [state, code] = after(0);
  expect(state).toBe('Succeeded');
  expect(code).toMatch(/pods-outlive-job|pods-kept-by-policy/);
  const shown = batches.flatMap(({ transitions }) => transitions.map(({ after }) => after));
  expect(shown).toMatchObject([{ gpusWasted: stuck.gpusWasted, wastedSince: stuck.wastedSince }]);
  expect(board.verdictOf(stuck).wastedSince).toBe(Date.parse(stuck.wastedSince));

  one.terminating('worker', -30).all('Pod', 'worker').forEach(put);
  expect(after(0)).toEqual(['Succeeded']);
  expect(board.rows.get(stuck.id).summary).toMatchObject({ gpusWasted: stuck.gpusWasted, wastedSince: stuck.wastedSince });

  one.all('Pod', 'worker').forEach(remove);
  after(0);
  expect(board.rows.get(stuck.id).summary).toMatchObject({ gpusWasted: 0, wastedSince: undefined });
});

test('pods that went back to work start a new waste, which must be confirmed again', () => {
  const one = scene('pytorchjob-healthy-running');
  const running = structuredClone(one.all('Pod', 'master')[0]);
  const { board, world, after, put } = boardOn(one.end('master', 0, { ago: 300 }));
  const wastedSince = () => [...board.rows.values()][0].summary.wastedSince;
  expect(wastedSince()).toBe(one.ago(300));
  put(running);
  expect(after(1)).toEqual(['Running']);

  world.watchesAt = world.time;
  put(one.end('master', 0, { ago: 61 }).all('Pod', 'master')[0]);
  expect(after(1)).toEqual(['Running']);
  world.watchesAt = Infinity;
  expect(after(1)).toContain('completion-not-recorded');
  expect(wastedSince()).toBe(one.ago(61));
});

test.each([
  ['orphaned-pods', (one, { remove }) => remove(one.job)],
  ['pod-stuck-terminating', (one, { put }) => one.terminating('worker', -30).all('Pod').forEach(put)],
])('%s waits for the watches, also on pods that were wasted before', (code, change) => {
  const one = scene('pytorchjob-healthy-running').end('master');
  const board = boardOn(one);
  expect(board.after(61)).toContain('completion-not-recorded');
  change(one, board);
  board.after(1);
  board.world.watchesAt = board.world.time;
  expect(board.after(900)).not.toContain(code);
  board.world.watchesAt = Infinity;
  expect(board.after(1)).toContain(code);
});
