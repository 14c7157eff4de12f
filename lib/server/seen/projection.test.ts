import { jobsJson } from './jobs-reply';
import { searchOf } from '../asked-search';
import { expect, test, vi } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { copyInto, namespaces, pass, teamOn, fakeClockForEachTest } from './team.fixture';

fakeClockForEachTest();

const settled = async (promise) => (await Promise.all([promise, pass(0.1)]))[0];
const listOf = async (team, user, named = []) => JSON.parse(await settled(jobsJson([team.askedBy(user)], named)));
const refOf = ({ board }) => [...board.rows.values()][0].summary;
const objectOf = (team, user) => team.projections.detail(team.viewerOf(user), refOf(team));
const detailOf = async (team, user) => JSON.parse(JSON.stringify(await objectOf(team, user)));

test('a person gets the rows of their namespaces, and only kinds that have objects are reviewed elsewhere', async () => {
  const team = teamOn(namespaces(20));
  team.grant('ana', 'team-3');
  const { jobs, sync } = await listOf(team, 'ana');
  expect([jobs.map(({ namespace }) => namespace), sync]).toEqual([['team-3'], { state: 'live', notes: [] }]);
  const elsewhere = team.reviews.filter(({ namespace }) => namespace && namespace !== 'team-3');
  expect(elsewhere.map(({ resource }) => resource)).toEqual(Array(19).fill('pytorchjobs.kubeflow.org'));
});

test('an administrator is reviewed across the cluster alone', async () => {
  const team = teamOn(namespaces(20));
  team.grant('admin');
  expect((await listOf(team, 'admin')).jobs).toHaveLength(20);
  expect(team.reviews.filter(({ namespace }) => namespace)).toEqual([]);
});

test('a failed review denies, and the list is not called live', async () => {
  const team = teamOn(['team-0']);
  team.grant('admin');
  team.authorizer.state = 'fails';
  expect(await listOf(team, 'admin')).toMatchObject({
    jobs: [],
    sync: { state: 'stale', problem: expect.stringContaining('could not be checked') },
  });
  await expect(objectOf(team, 'admin')).rejects.toMatchObject({ status: 403 });
  await pass(120);
  team.authorizer.state = 'answers';
  await pass(120);
  expect(await listOf(team, 'admin')).toMatchObject({ jobs: [{}], sync: { state: 'live' } });
});

test('what is said of a namespace follows from rights, not from what is in it', async () => {
  const team = teamOn(['full']);
  const { sync } = await listOf(team, 'stranger', ['full']);
  expect(sync).toMatchObject({ state: 'live', forbidden: true });
  expect((await listOf(team, 'stranger', ['empty'])).sync).toEqual(sync);
});

test("without the right to list Events, a finding keeps its code and loses the Event's text", async () => {
  const team = teamOn(['team-0'], { one: scene('pytorchjob-quota-refuses-worker-r2534') });
  team.grant('admin');
  team.grant('ana', 'team-0', { except: /events/ });
  const [whole, cut] = [await listOf(team, 'admin'), await listOf(team, 'ana')];
  expect(JSON.stringify(whole)).toContain('exceeded quota');
  expect(JSON.stringify([cut, await detailOf(team, 'ana')])).not.toContain('exceeded quota');
  expect(cut.jobs[0].findings.map(({ code }) => code)).toEqual(whole.jobs[0].findings.map(({ code }) => code));
  expect(cut.sync.notes).toEqual([expect.stringContaining('Hidden from you: events')]);
});

test('an Event that came after its row was judged reaches nobody who may not list it', async () => {
  const one = scene('pytorchjob-quota-refuses-worker-r2534');
  const events = copyInto('team-0', { items: one.all('Event') });
  const team = teamOn(['team-0'], { one: one.drop('Event') });
  team.grant('ana', 'team-0', { except: /events|pods$/ });
  events.forEach(team.put);
  const variant = vi.spyOn(team.board, 'verdictOf');
  expect(JSON.stringify(await listOf(team, 'ana'))).not.toContain('exceeded quota');
  expect(JSON.stringify(variant.mock.results[0].value.subject.events)).toContain('exceeded quota');
});

test('the right to read logs is reviewed for a row only once a log is behind it', async () => {
  const team = teamOn(['team-0']);
  team.grant('ana', 'team-0', { except: /pods\/log/ });
  const logReviews = () => team.reviews.filter(({ subresource }) => subresource === 'log');
  await listOf(team, 'ana');
  expect(logReviews()).toEqual([]);
  team.board.addSignalSource(() => ({ logs: { value: { pods: [] }, checkedAt: 0, freshUntil: 0 } }));
  team.board.judgeAgain(refOf(team).id);
  team.after(0);
  await listOf(team, 'ana');
  expect(logReviews()).toHaveLength(2);
  expect((await detailOf(team, 'ana')).hidden).toContain('pods/log');
});

test('Nodes are never reviewed in a namespace, where a RoleBinding would grant them', async () => {
  const team = teamOn(['team-0']);
  team.grant('ana', 'team-0');
  expect((await detailOf(team, 'ana')).hidden).toEqual(['nodes']);
});

test('people with the same rights share one judgement of a job, until it changes', async () => {
  const one = scene('pytorchjob-healthy-running').end('master');
  const team = teamOn(['team-0'], { one });
  for (const user of ['ana', 'bo']) team.grant(user, 'team-0');
  team.grant('reader', 'team-0', { except: /^patch/ });
  const judgements = vi.spyOn(team.board, 'verdictOf');
  expect(await objectOf(team, 'ana')).toBe(await objectOf(team, 'bo'));
  expect((await detailOf(team, 'ana')).actions.complete.denied).toBeUndefined();
  expect((await detailOf(team, 'reader')).actions.complete.denied).toContain('patch pytorchjobs.kubeflow.org/status');
  expect(judgements).toHaveBeenCalledTimes(1);

  const before = await detailOf(team, 'ana');
  team.remove(copyInto('team-0', { items: one.all('Pod', 'worker-0') })[0]);
  team.after(0);
  expect((await detailOf(team, 'ana')).pods).toHaveLength(before.pods.length - 1);
});

test('a job is open for a minute after it was read', async () => {
  const team = teamOn(['team-0']);
  team.grant('admin');
  const isOpen = () => team.projections.isOpen(refOf(team).id);
  expect(isOpen()).toBe(false);
  await objectOf(team, 'admin');
  expect(isOpen()).toBe(true);
  team.after(60);
  expect(isOpen()).toBe(false);
});

test("a person's own request finds a right that was given ten seconds ago", async () => {
  const team = teamOn(['team-0']);
  await expect(objectOf(team, 'ana')).rejects.toMatchObject({ status: 403 });
  expect((await listOf(team, 'bo', ['team-0'])).jobs).toEqual([]);
  for (const user of ['ana', 'bo']) team.grant(user, 'team-0');
  await pass(11);
  expect((await detailOf(team, 'ana')).namespace).toBe('team-0');
  expect((await listOf(team, 'bo', ['team-0'])).jobs).toHaveLength(1);
});

test('a search tells nothing of the jobs and pods that the person may not see', async () => {
  const replies = [];
  const pod = scene('pytorchjob-healthy-running').all('Pod')[0];
  const queries = [pod.metadata.name, `node:${pod.spec.nodeName}`, 'ns=team-1', 'ns=team-', 'pod=', 'node='];
  const search = (team, user, q) =>
    settled(jobsJson([team.askedBy(user)], [], searchOf(new URLSearchParams({ q }), { isLimited: true }))).then(JSON.parse);
  for (const where of [namespaces(1), namespaces(3)]) {
    const team = teamOn(where);
    team.grant('ana', 'team-0', { except: /^list pods$/ });
    team.grant('admin');
    expect((await search(team, 'admin', `${queries[0]} ${queries[1]}`)).jobs).toHaveLength(where.length);
    for (const q of queries) replies.push(await search(team, 'ana', q));
  }
  expect(replies.slice(0, queries.length)).toEqual(replies.slice(queries.length));
  expect(replies).toMatchObject(replies.map(() => ({ jobs: [], noMatch: { reason: 'terms', certain: false } })));
});
