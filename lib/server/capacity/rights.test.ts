import { expect, test } from 'vitest';
import {
  admitted,
  clusterQueue,
  GPU,
  lacks,
  localQueue,
  node,
  queued,
  server,
  wasting,
} from '@/lib/fleet/capacity/objects.fixture';
import { jobsJson } from '../seen/jobs-reply';
import { fakeClockForEachTest, pass, teamOn } from '../seen/team.fixture';
import { capacityReply } from './reply';

fakeClockForEachTest();

const MINE = { namespace: 'llm', resource: 'pytorchjobs.kubeflow.org', name: 'mine' };
const WASTER = 'east:secret/pytorchjobs.kubeflow.org/hidden-waster';
const settled = async (promise, seconds = 0.1) => (await Promise.all([promise, pass(seconds)]))[0];

function team(cluster = 'east') {
  const made = teamOn([], { one: { now: Date.now() }, watchesRbac: true, place: { cluster, isOneOfSeveral: true } });
  const objects = [
    [node('a'), node('b'), server('secret', 'hidden-server', 'b', { [GPU]: 2 }), server('llm', 'demo', 'b', { [GPU]: 1 })],
    [
      clusterQueue('research', { h100: { nominalQuota: 8, used: 8 } }),
      clusterQueue('hidden-queue', { h100: { nominalQuota: 8, used: 0 } }),
    ],
    [localQueue('llm', 'research'), localQueue('secret', 'research')],
    admitted(wasting('secret', 'hidden-waster', ['a']), 'research', 8),
    queued('secret', 'hidden-waiter', 4, 30, { conditions: [lacks(4)] }),
    queued('llm', 'mine', 4, 20),
  ];
  objects.flat().forEach(made.put);
  made.after(5);
  made.grant('ana', 'llm');
  return made;
}

const everythingFor = (made, user) =>
  settled(
    Promise.all([
      capacityReply([made.askedBy(user)]),
      jobsJson([made.askedBy(user)], []).then(JSON.parse),
      made.projections.detail(made.viewerOf(user), MINE),
    ]),
  );

test("an engineer sees their own place, and others' jobs only as counts", async () => {
  const seen = await everythingFor(team(), 'ana');
  expect(JSON.stringify(seen)).not.toMatch(/secret|hidden-|H100/);
  const [{ clusters }, { jobs }, detail] = seen;
  const fields = { line: { position: 2, gpusAhead: 4 }, blockedByWaste: { lacks: 'quota', gpus: 8, jobs: [], otherJobs: 1 } };
  expect([...jobs, detail]).toMatchObject([fields, fields]);
  const waiting = { items: [{ job: 'east:llm/pytorchjobs.kubeflow.org/mine', position: 2 }], hidden: { count: 1, gpus: 4 } };
  expect(clusters[0].queues).toMatchObject([
    { quotas: undefined, holders: { items: [], hidden: { count: 1, gpus: 8 } }, waiting },
  ]);
  expect(clusters[0].models).toMatchObject([{ others: 1, wasted: 0, holders: { items: [{ name: 'demo' }] } }]);
  expect(clusters[0].models[0].total).toBeUndefined();
});

test('with the right to list nodes, all is counted and no more is named', async () => {
  const made = team();
  made.grant('ana', undefined, { except: /^(?!list nodes)/ });
  const [{ clusters }] = await everythingFor(made, 'ana');
  expect(JSON.stringify(clusters)).not.toMatch(/secret|hidden-/);
  expect(clusters[0].models).toMatchObject([
    { total: 16, free: 5, holders: { hidden: { count: 1, gpus: 2 } }, wasters: { items: [], hidden: { count: 1, gpus: 8 } } },
  ]);
});

test("an administrator gets the wasters' ids with their cluster, everywhere", async () => {
  const made = team();
  made.grant('admin');
  const [{ clusters }, { jobs }, detail] = await everythingFor(made, 'admin');
  const places = [clusters[0].queues[1].waiting.items[1], jobs.find(({ name }) => name === 'mine'), detail];
  expect(places.map(({ blockedByWaste }) => blockedByWaste.jobs)).toEqual(Array(3).fill([WASTER]));
});

test('a row names a job for just as long as the person may list it, also in a list of one namespace', async () => {
  const made = team();
  const list = made.projections.openList(made.viewerOf('ana'), ['llm'], { onRights: () => setTimeout(() => list.update()) });
  const named = async () => (await pass(2)) && JSON.parse([...list.rows.values()][0].json).blockedByWaste.jobs;
  list.update();
  expect(await named()).toEqual([]);
  const revoke = made.grant('ana', 'secret');
  expect(await named()).toEqual([WASTER]);
  revoke();
  expect(await named()).toEqual([]);
});

test('a cluster that does not answer reviews names nobody, says so, and holds up no other', async () => {
  const [east, west] = [team(), team('west')];
  for (const made of [east, west]) made.grant('admin');
  west.authorizer.state = 'hangs';
  west.world.sync = { state: 'stale', problem: 'It is frozen.', notes: [] };
  const asked = [
    { ...east.askedBy('admin'), withinMs: 2000 },
    { ...west.askedBy('admin'), withinMs: 100 },
  ];
  const { clusters } = await settled(capacityReply(asked), 0.2);
  expect(clusters).toMatchObject([
    { sync: { state: 'live' }, models: [{ total: 16 }], notes: [] },
    { sync: { state: 'stale', problem: 'It is frozen.' }, models: [], queues: [], notes: [expect.stringContaining('in time')] },
  ]);
});
