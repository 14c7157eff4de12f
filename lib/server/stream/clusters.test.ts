import { describe, expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { jobsJson } from '../seen/jobs-reply';
import { copyInto, fakeClockForEachTest, pass, teamOn } from '../seen/team.fixture';
import { Hub } from './hub';
import { read } from './page.fixture';

fakeClockForEachTest();

const STALE = { state: 'stale', since: '2026-01-01T00:00:00.000Z', problem: 'It does not answer.', notes: [] };
const LIVE = { state: 'live', notes: [] };

/** Ana may see all of each. */
function clustersOn(scenes) {
  const teams = Object.entries(scenes).map(([cluster, one]) => teamOn(['ml'], { one, place: { cluster, isOneOfSeveral: true } }));
  const revokes = teams.map((team) => team.grant('ana'));
  const hub = new Hub(
    teams.map(({ cluster }) => cluster),
    500,
    (error) => expect.fail(error),
  );
  const asked = () => teams.map((team) => team.askedBy('ana'));
  const watch = async (options = {}) => {
    const page = read(
      hub.open({ asked: asked(), session: {}, namespaces: [], signal: new AbortController().signal, ...options }),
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
});
