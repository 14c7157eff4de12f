import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { jobsJson } from '../seen/jobs-reply';
import { copyInto, namespaces, fakeClockForEachTest, pass, teamOn } from '../seen/team.fixture';
import { Hub } from './hub';
import { read } from './page.fixture';

fakeClockForEachTest();

const STALE = { state: 'stale', since: '2026-01-01T00:00:00.000Z', problem: 'It does not answer.', notes: [] };
const LIVE = { state: 'live', notes: [] };

/** Ana may see all of each. */
function clustersOn(scenes, where = ['ml']) {
  const teams = Object.entries(scenes).map(([cluster, one]) => teamOn(where, { one, place: { cluster, isOneOfSeveral: true } }));
  const revokes = teams.map((team) => team.grant('ana'));
  const hub = new Hub(
    teams.map(({ cluster }) => cluster),
    500,
    (error) => expect.fail(error),
  );
  const asked = () => teams.map((team) => team.askedBy('ana'));
  const watch = async (options = {}, afterChunk = undefined) => {
    const page = read(
      hub.open({ asked: asked(), session: {}, namespaces: [], signal: new AbortController().signal, ...options }),
      afterChunk,
    );
    await pass(1);
    return page;
  };
  const list = async () => {
    const reply = jobsJson(
      asked().map((one) => ({ ...one, withinMs: 500 })),
      [],
    );
    await pass(1);
    return JSON.parse(await reply);
  };
  return { teams, revokes, watch, list };
}

const rowsIn = (jobs) => [...jobs.values()].map(({ cluster, stale }) => `${cluster}${stale ? ' stale' : ''}`).sort();

describe('the same job in two clusters', () => {
  const one = scene('pytorchjob-healthy-running');
  const own = `ml/pytorchjobs.kubeflow.org/${one.job.metadata.name}`;

  test('is two rows, whatever the names of the clusters hold', async () => {
    const page = await clustersOn({ east: one, 'arn:aws:eks/west': one }).watch();
    expect([...page.jobs.keys()]).toEqual([`east:${own}`, `arn%3Aaws%3Aeks%2Fwest:${own}`]);
    expect([page.sync.state, page.events.map(({ event }) => event)]).toEqual(['live', ['session', 'jobs']]);
  });

  test.each([false, true])('only the rows of a stale cluster are marked, until it is live (deltas: %s)', async (deltas) => {
    const { teams, watch, list } = clustersOn({ east: one, west: one });
    const page = await watch({ deltas });
    teams[1].world.sync = STALE;
    await pass(1);
    expect(rowsIn(page.jobs)).toEqual(['east', 'west stale']);
    expect(page.sync).toMatchObject({ state: 'stale', since: STALE.since, problem: 'west: It does not answer.' });
    expect(page.sync.clusters.map(({ state }) => state)).toEqual(['live', 'stale']);
    expect(await list()).toEqual({ jobs: [...page.jobs.values()], sync: page.sync });
    teams[1].world.sync = LIVE;
    await pass(1);
    expect([rowsIn(page.jobs), page.sync.state]).toEqual([['east', 'west'], 'live']);
  });

  test('a cluster whose reviews hang holds up neither the stream nor the list', async () => {
    const { teams, watch, list } = clustersOn({ east: one, west: one });
    teams[1].authorizer.state = 'hangs';
    const page = await watch();
    expect([rowsIn(page.jobs), page.sync.state]).toEqual([['east'], 'syncing']);
    const { jobs, sync } = await list();
    expect([rowsIn(jobs), sync.problem]).toEqual([['east'], expect.stringMatching(/^west: .*slow to check/)]);
    teams[1].authorizer.state = 'answers';
    await pass(30);
    expect([rowsIn(page.jobs), page.sync.state]).toEqual([['east', 'west'], 'live']);
  });

  test('a change and a deletion reach only their own row', async () => {
    const { teams, watch } = clustersOn({ east: one, west: one });
    const page = await watch({ deltas: true, touched: true });
    for (const object of copyInto('ml', one)) teams[0].remove(object);
    teams[0].after(0);
    await pass(1);
    expect(rowsIn(page.jobs)).toEqual(['west']);
    expect(page.events.flatMap(({ ids = [] }) => ids)).toEqual([`east:${own}`]);
  });
});

describe('a MultiKueue job', () => {
  const worker = scene('job-multikueue-worker-copy');
  const managerOf = (workload) => {
    const { items } = scene('job-multikueue-runs-elsewhere');
    const [job, entry] = ['Job', 'Workload'].map((kind) => items.find((item) => item.kind === kind).metadata.name);
    const text = JSON.stringify(items)
      .replaceAll(`"${entry}"`, `"${workload}"`)
      .replaceAll(`"${job}"`, `"${worker.job.metadata.name}"`);
    return { now: worker.now, items: JSON.parse(text) };
  };
  const manager = managerOf(worker.job.metadata.labels['kueue.x-k8s.io/prebuilt-workload-name']);
  const own = `ml/jobs.batch/${worker.job.metadata.name}`;

  test("is the worker's row, with its pods and a link to the manager", async () => {
    const { watch, list } = clustersOn({ manager, worker });
    const { jobs } = await list();
    expect(jobs).toMatchObject([{ id: `worker:${own}`, multiKueue: { role: 'worker', other: `manager:${own}` } }]);
    expect(jobs[0].gpusHeld).toBeGreaterThan(0);
    expect([...(await watch()).jobs.values()]).toEqual(jobs);
  });

  test("another manager's job of that name stays a row of its own", async () => {
    expect(rowsIn((await clustersOn({ manager: managerOf('job-other-12345'), worker }).list()).jobs)).toEqual([
      'manager',
      'worker',
    ]);
  });

  test("the manager's row is back when the copy is stale, gone or hidden, and the stream agrees with the list", async () => {
    const { teams, revokes, watch, list } = clustersOn({ manager, worker });
    const page = await watch({ deltas: true });
    const expectRows = async (rows) => {
      teams[1].after(0);
      await pass(30);
      expect(rowsIn(page.jobs)).toEqual(rows);
      expect(page.jobs).toEqual(new Map((await list()).jobs.map((job) => [job.id, job])));
    };
    teams[1].world.sync = STALE;
    await expectRows(['manager', 'worker stale']);
    teams[1].world.sync = LIVE;
    await expectRows(['worker']);
    for (const object of copyInto('ml', worker)) teams[1].remove(object);
    await expectRows(['manager']);
    for (const object of copyInto('ml', worker)) teams[1].put(object);
    await expectRows(['worker']);
    revokes[1]();
    await expectRows(['manager']);
    expect([...page.jobs.values()][0].multiKueue.other).toBeUndefined();
  });

  test('whatever happens in three clusters, every stream ends equal to the list, also that of a slow reader', async () => {
    const scenes = [manager, worker, worker];
    // Long names make each event large, so that a few fill a slow reader's queue.
    const named = Object.fromEntries(scenes.map((one, index) => [`c${index}`.repeat(1500), one]));
    const where = namespaces(8);
    const inOne = (is, more = {}) => fc.record({ is: fc.constantFrom(...is), at: fc.nat(2), ...more });
    const step = fc.oneof(
      { weight: 3, arbitrary: inOne(['put', 'remove', 'label'], { some: fc.subarray(where, { minLength: 1, maxLength: 2 }) }) },
      { weight: 2, arbitrary: inOne(['stale', 'live', 'hangs', 'fails', 'answers', 'revoke', 'grant']) },
      { weight: 1, arbitrary: inOne(['open', 'pause', 'resume']) },
      { weight: 3, arbitrary: fc.record({ is: fc.constant('pass'), seconds: fc.constantFrom(0.01, 0.15, 0.5, 2, 4, 30) }) },
    );
    const run = async (steps, endsLive) => {
      vi.clearAllTimers();
      const { teams, revokes, watch, list } = clustersOn(named, where);
      const reader = { gate: undefined, resume: () => {} };
      let trickleMs = 5000;
      const pages = [await watch({ deltas: true }), await watch({ deltas: true, touched: true }, () => reader.gate)];
      pages.push(await watch({ deltas: true }, () => new Promise((resolve) => setTimeout(resolve, trickleMs))));
      for (const [index, { is, at, some = [], seconds }] of steps.entries()) {
        const team = teams[at];
        const labelled = (raw) => ({
          ...raw,
          metadata: { ...raw.metadata, labels: { ...raw.metadata.labels, team: `t${index}` } },
        });
        for (const raw of some.flatMap((namespace) => copyInto(namespace, scenes[at])))
          team[is === 'remove' ? is : 'put'](is === 'label' ? labelled(raw) : raw);
        if (some.length > 0) team.after(0);
        if (is === 'stale' || is === 'live') team.world.sync = is === 'live' ? LIVE : STALE;
        if (is === 'hangs' || is === 'fails' || is === 'answers') team.authorizer.state = is;
        if (is === 'revoke' || is === 'grant') revokes[at]();
        if (is === 'grant') revokes[at] = team.grant('ana');
        if (is === 'open') pages.push(await watch({ deltas: at > 0 }, at === 2 ? () => reader.gate : undefined));
        if (is === 'pause' || is === 'resume') reader.resume();
        if (is === 'pause') reader.gate = new Promise((resolve) => (reader.resume = resolve));
        // A stream that is not read for two minutes is closed.
        if (is === 'pass' && seconds > 10) reader.resume();
        if (is === 'pass') await pass(seconds);
      }
      for (const team of teams) team.authorizer.state = 'answers';
      if (endsLive) for (const team of teams) team.world.sync = LIVE;
      await pass(2);
      reader.resume();
      trickleMs = 0;
      // Opening a list has denials reviewed again.
      await list();
      await pass(60);
      const { jobs, sync } = await list();
      for (const page of pages) expect([page.jobs, page.sync]).toEqual([new Map(jobs.map((job) => [job.id, job])), sync]);
    };
    const steps = fc.array(step, { minLength: 10, maxLength: 30 });
    await fc.assert(fc.asyncProperty(steps, fc.boolean(), run), { seed: 20270104, numRuns: 10 });
  });
});
