import { describe, expect, test } from 'vitest';
import { copyInto, namespaces, pass, teamOn, fakeClockForEachTest } from '../seen/team.fixture';
import { scene } from '@/lib/judge/scene.fixture';
import { withDelta } from '@/lib/api/delta';
import { parseJobId } from '@/lib/api/paths';
import { Hub } from './hub';
import { read } from './page.fixture';

fakeClockForEachTest();

const SMALL = scene('pytorchjob-healthy-running').drop('Pod', 'worker-1');
const idIn = (namespace) => `${namespace}/pytorchjobs.kubeflow.org/${SMALL.job.metadata.name}`;

function hubOn(count, options = {}) {
  const team = teamOn(namespaces(count), { one: SMALL, ...options });
  const hub = new Hub([team.cluster], 500, (error) => expect.fail(error));
  const open = (user, asked = {}) =>
    hub.open({ asked: [team.askedBy(user)], session: {}, namespaces: [], signal: new AbortController().signal, ...asked });

  const watch = async (user, asked = {}) => {
    const page = read(open(user, asked));
    await pass(1);
    return page;
  };
  const changeWorker = (namespace, patch) => {
    const [pod] = copyInto(namespace, { items: SMALL.all('Pod', 'worker-0') });
    team.put({ ...pod, status: { ...pod.status, ...patch } });
    team.after(0);
  };
  const reviewsPerSecond = async (seconds) => {
    const before = team.reviews.length;
    await pass(seconds);
    return (team.reviews.length - before) / seconds;
  };
  return { ...team, hub, open, read, watch, changeWorker, reviewsPerSecond };
}

describe.each([
  ['reviews alone', false],
  ['a watch on RBAC', true],
])('with %s', (_, watchesRbac) => {
  test('a person in 3 of 200 namespaces costs at most one review a second, in every minute', async () => {
    const team = hubOn(200, { watchesRbac });
    for (const namespace of namespaces(3)) team.grant('ana', namespace);
    const page = await team.watch('ana');
    await pass(10);
    for (let minute = 0; minute < 4; minute++) expect(await team.reviewsPerSecond(60)).toBeLessThanOrEqual(1);
    expect([page.jobs.size, page.sync]).toEqual([3, { state: 'live', notes: [] }]);
    expect(page.events.map(({ event }) => event)).toEqual(['session', 'jobs']);
  });

  test.each([
    ['RBAC', true],
    ['another authorizer', false],
  ])('a right that %s takes away ends within 30 s, whenever it happens', async (_, isByRbac) => {
    const team = hubOn(20, { watchesRbac });
    const revokes = namespaces(20).map((namespace) => team.grant('ana', namespace, { isByRbac }));
    const page = await team.watch('ana');
    for (const [index, revoke] of revokes.slice(0, 8).entries()) {
      await pass(index * 3);
      revoke();
      await pass(29);
      expect([page.jobs.size, page.sync.state]).toEqual([19 - index, 'live']);
    }
  });

  test.each(['fails', 'hangs'])('when every review %s, the rows go within 30 s, marked stale, and come back', async (state) => {
    const team = hubOn(40, { watchesRbac });
    for (const namespace of namespaces(30)) team.grant('ana', namespace);
    const page = await team.watch('ana');
    await pass(60);
    team.authorizer.state = state;
    await pass(29);
    expect([page.jobs.size, page.sync]).toMatchObject([
      0,
      { state: 'stale', problem: expect.stringContaining('could not be checked') },
    ]);
    team.authorizer.state = 'answers';
    await pass(30);
    expect([page.jobs.size, page.sync.state]).toEqual([30, 'live']);
  });
});

describe('with a watch on RBAC', () => {
  async function widePerson() {
    const team = hubOn(200, { watchesRbac: true });
    const revokes = namespaces(150).map((namespace) => team.grant('ana', namespace));
    const page = await team.watch('ana');
    await pass(10);
    expect(page.jobs.size).toBe(150);
    return { team, page, revokes };
  }

  test('a person in 150 of 200 namespaces costs at most one review a second too', async () => {
    const { team } = await widePerson();
    for (let minute = 0; minute < 8; minute++) expect(await team.reviewsPerSecond(60)).toBeLessThanOrEqual(1);
  });

  test('a binding that comes or goes shows within two seconds', async () => {
    const { team, page, revokes } = await widePerson();
    revokes[7]();
    team.grant('ana', 'team-199');
    await pass(2);
    expect([page.jobs.has(idIn('team-7')), page.jobs.has(idIn('team-199'))]).toEqual([false, true]);
  });

  test('a change that the API server applies late is not missed', async () => {
    const { team, page, revokes } = await widePerson();
    team.rbac.onChange({ subjects: ['User ana'], namespace: 'team-7' });
    await pass(3);
    revokes[7]({ isTold: false });
    await pass(5);
    expect(page.jobs.has(idIn('team-7'))).toBe(false);
  });

  test('if that watch stalls, a right that is taken away still ends within 30 s', async () => {
    const { team, page, revokes } = await widePerson();
    team.rbac.stalledAt = performance.now();
    revokes[7]();
    await pass(29);
    expect([page.jobs.size, page.sync.state]).toEqual([149, 'live']);
  });

  test('if another authorizer blocks the person, all their rights end within 30 s', async () => {
    const { page, revokes } = await widePerson();
    for (const revoke of revokes) revoke({ isTold: false });
    await pass(29);
    expect(page.jobs.size).toBe(0);
  });

  test('a crowd is live at once, says that it is not fully reviewed, and later gets what no binding gave', async () => {
    const team = hubOn(200, { watchesRbac: true });
    const users = namespaces(20).map((namespace) => `owner of ${namespace}`);
    users.forEach((user, index) => team.grant(user, `team-${index}`));
    team.grant(users[19], 'team-199', { isByRbac: false });
    await pass(10);
    const pages = users.map((user) => team.read(team.open(user)));
    await pass(0.5);
    expect(pages.map(({ jobs, sync }) => [jobs.size, sync.state])).toEqual(users.map(() => [1, 'live']));
    expect(pages[19].sync.notes).toEqual([expect.stringContaining('still being checked')]);
    await pass(90);
    expect([pages[19].jobs.size, pages[19].sync.notes]).toEqual([2, []]);
  });
});

test('with reviews alone, a new right shows on an open list within ten minutes among 200 namespaces', async () => {
  const team = hubOn(200);
  team.grant('ana', 'team-0');
  const page = await team.watch('ana');
  team.grant('ana', 'team-199');
  await pass(600);
  expect([...page.jobs.keys()]).toEqual([idIn('team-0'), idIn('team-199')]);
});

test('a slow first review gives an empty list that is syncing, never one that is live', async () => {
  const team = hubOn(1);
  team.grant('ana');
  team.authorizer.state = 'hangs';
  const page = await team.watch('ana');
  await pass(3);
  expect([page.jobs.size, page.sync.state]).toEqual([0, 'syncing']);
  team.authorizer.state = 'answers';
  await pass(3);
  expect([page.jobs.size, page.sync.state]).toEqual([1, 'live']);
});

test('a slow review in one namespace holds up no other, and the list is stale meanwhile', async () => {
  const team = hubOn(1);
  for (const namespace of namespaces(2)) team.grant('ana', namespace);
  const page = await team.watch('ana');
  team.authorizer.state = 'hangs';
  copyInto('team-1', SMALL).forEach(team.put);
  team.changeWorker('team-0', { phase: 'Pending' });
  await pass(0.1);
  expect(JSON.stringify(page.jobs.get(idIn('team-0')).replicas)).toContain('Pending');
  await pass(4);
  expect(page.sync).toMatchObject({ state: 'stale', problem: expect.stringContaining('slow to check') });
  team.authorizer.state = 'answers';
  await pass(2);
  expect([page.jobs.size, page.sync.state]).toEqual([2, 'live']);
});

test.each([
  ['in the namespace', 'team-1'],
  ['across the cluster', undefined],
])('after a right is given %s, changes there reach a list that was left out before', async (_, scope) => {
  const team = hubOn(3, { watchesRbac: true });
  team.grant('ana', 'team-0');
  const page = await team.watch('ana');
  const phases = () => [...page.jobs.values()].find(({ namespace }) => namespace === 'team-1')?.replicas.at(-1).phases;
  team.changeWorker('team-1', { phase: 'Pending' });
  await pass(1);
  expect(phases()).toBeUndefined();
  team.grant('ana', scope);
  await pass(10);
  expect(phases()).toHaveProperty('Pending');
  team.changeWorker('team-1', { phase: 'Running' });
  await pass(1);
  expect(phases()).not.toHaveProperty('Pending');
});

test('a change of detail is told only to those who asked and may see the job', async () => {
  const team = hubOn(2);
  team.grant('ana', 'team-0');
  const asked = [{}, { touched: true }, { focus: idIn('team-0') }, { focus: idIn('team-1') }];
  const pages = await Promise.all(asked.map((one) => team.watch('ana', one)));
  for (const namespace of namespaces(2)) team.changeWorker(namespace, { message: 'news' });
  await pass(1);
  expect(pages.map(({ events }) => events.slice(2))).toEqual([
    [],
    [{ event: 'touched', ids: [idIn('team-0')] }],
    [{ event: 'job', id: idIn('team-0') }],
    [],
  ]);
});

test('a job that keeps changing is named at most twice a second, and once more after its last change', async () => {
  const team = hubOn(1);
  team.grant('ana');
  const page = await team.watch('ana', { touched: true });
  for (let turn = 0; turn < 20; turn++) {
    team.changeWorker('team-0', { phase: turn % 2 ? 'Running' : 'Pending' });
    await pass(0.1);
  }
  await pass(1);
  const names = page.events.map(({ event }) => event);
  expect([names.filter((name) => name === 'touched').length, names.at(-1)]).toEqual([5, 'touched']);
});

test('the source going stale and live again is told', async () => {
  const team = hubOn(1);
  team.grant('ana');
  const page = await team.watch('ana');
  for (const state of ['stale', 'live']) {
    team.world.sync = { state, notes: [] };
    await pass(0.3);
    expect(page.sync.state).toBe(state);
  }
});

test('a viewer that stops reading is sent a bounded amount, and then everything again', async () => {
  const team = hubOn(1);
  team.grant('ana');
  const reader = await team.watch('ana');
  const response = team.open('ana');
  for (let turn = 0; turn <= 600; turn++) {
    team.changeWorker('team-0', { phase: turn % 2 ? 'Running' : 'Pending' });
    await pass(0);
  }
  await pass(1);
  const sleeper = team.read(response);
  await pass(1);
  expect(sleeper.events.length).toBeLessThan(reader.events.length - 100);
  expect(sleeper.events.at(-1).event).toBe('jobs');
  expect(sleeper.jobs).toEqual(reader.jobs);
});

test('a viewer that is a little behind is sent only what it missed, and then the sync', async () => {
  const team = hubOn(8, { watchesRbac: true });
  const revokes = namespaces(8).map((namespace) => team.grant('ana', namespace));
  const asked = { touched: true, focus: idIn('team-1') };
  const reader = await team.watch('ana', asked);
  const response = team.open('ana', asked);
  for (let turn = 0; turn <= 100; turn++) {
    team.changeWorker('team-0', { phase: turn % 2 ? 'Running' : 'Pending' });
    await pass(0);
  }
  team.changeWorker('team-1', { phase: 'Pending' });
  team.world.sync = { state: 'stale', notes: [] };
  await pass(1);
  revokes[2]();
  await pass(10);
  const sleeper = team.read(response);
  await pass(1);

  const [changes, ...rest] = sleeper.events.slice(-4);
  expect([changes.updated.map(({ id }) => id), changes.removed]).toEqual([[idIn('team-0'), idIn('team-1')], [idIn('team-2')]]);
  expect(rest).toMatchObject([
    { event: 'touched', ids: ['team-0', 'team-1', 'team-2'].map(idIn) },
    { event: 'job', id: idIn('team-1') },
    { event: 'sync', state: 'stale' },
  ]);
  expect(sleeper.events.filter(({ event }) => event === 'jobs')).toHaveLength(1);
  expect([sleeper.jobs, sleeper.sync]).toEqual([reader.jobs, reader.sync]);
});

test('a viewer that is behind for a moment is sent the very events that it missed', async () => {
  const team = hubOn(2);
  team.grant('ana');
  const reader = await team.watch('ana');
  const response = team.open('ana');
  for (let turn = 0; turn <= 100; turn++) {
    team.changeWorker('team-0', { phase: turn % 2 ? 'Running' : 'Pending' });
    await pass(0);
  }
  const late = team.read(response);
  await pass(1);
  expect(late.events).toEqual(reader.events);
});

test('the slices of one long judgement reach a viewer as one event', async () => {
  const team = hubOn(3);
  team.grant('ana');
  const page = await team.watch('ana');
  for (const namespace of namespaces(3)) {
    const [pod] = copyInto(namespace, { items: SMALL.all('Pod', 'worker-0') });
    team.put({ ...pod, status: { ...pod.status, phase: 'Pending' } });
  }
  while (team.board.board.update(-1));
  await pass(0);
  expect(page.events.slice(2).map(({ updated }) => updated.length)).toEqual([3]);
});

test('people who see the same rows are sent one copy of them', async () => {
  const team = hubOn(3);
  const rowsSentTo = async (user) => {
    team.grant(user);
    const reader = team.open(user).body.getReader();
    await pass(1);
    await reader.read();
    return (await reader.read()).value;
  };
  const first = await rowsSentTo('ana');
  expect(String(first)).toContain(idIn('team-2'));
  expect(await rowsSentTo('bo')).toBe(first);
});

test('a viewer that reads nothing for two minutes gives its place back', async () => {
  const team = hubOn(1);
  team.grant('ana');
  await team.watch('ana');
  team.open('ana');
  for (let turn = 0; turn <= 100; turn++) {
    team.changeWorker('team-0', { phase: turn % 2 ? 'Running' : 'Pending' });
    await pass(0);
  }
  await pass(115);
  expect(team.hub.openStreams).toBe(2);
  await pass(15);
  expect(team.hub.openStreams).toBe(1);
});

describe("a job's own stream", () => {
  const ref = parseJobId(idIn('team-0'));
  const openJob = (team, user) =>
    team.hub.openJob(
      { fleet: team.board, viewer: team.viewerOf(user), ref, read: () => team.projections.detail(team.viewerOf(user), ref) },
      new AbortController().signal,
    );

  test('has the job, and then at most two deltas a second, which add up to the job', async () => {
    const team = hubOn(1);
    team.grant('ana');
    const page = team.read(await openJob(team, 'ana'));
    for (let turn = 0; turn < 20; turn++) {
      team.changeWorker('team-0', { message: `news ${turn}` });
      await pass(0.1);
    }
    await pass(1);
    const [{ event, ...first }, ...deltas] = page.events;
    expect([event, deltas.length]).toEqual(['detail', 5]);
    expect(Object.keys(deltas[0].fields)).toEqual(['pods']);
    expect(deltas.reduce(withDelta, first)).toEqual(
      JSON.parse(JSON.stringify(await team.projections.detail(team.viewerOf('ana'), ref))),
    );
  });

  test('is refused without the right, and sends nothing once the right has ended', async () => {
    const team = hubOn(1);
    await expect(openJob(team, 'bo')).rejects.toMatchObject({ status: 403 });
    const revoke = team.grant('ana');
    const page = team.read(await openJob(team, 'ana'));
    revoke();
    await pass(29);
    team.changeWorker('team-0', { message: 'news' });
    await pass(1);
    expect([page.events.length, team.hub.openStreams]).toEqual([1, 0]);
  });
});

test('a viewer that takes deltas has the same rows as one that takes whole rows, also after it fell behind', async () => {
  const team = hubOn(4);
  team.grant('ana');
  const [whole, byDeltas] = [await team.watch('ana'), await team.watch('ana', { deltas: true })];
  const response = team.open('ana', { deltas: true });
  let sleeper;
  for (let turn = 0; turn <= 300; turn++) {
    team.changeWorker(`team-${turn % 2}`, { phase: ['Running', 'Pending', 'Failed'][turn % 3] });
    if (turn === 100) copyInto('team-9', SMALL).forEach(team.put);
    if (turn === 250) sleeper = await pass(1).then(() => team.read(response));
    await pass(0);
  }
  await pass(1);
  expect([byDeltas.jobs, sleeper.jobs]).toEqual([whole.jobs, whole.jobs]);
  expect(byDeltas.events.flatMap(({ updated = [] }) => updated.map(({ id }) => id))).toEqual([idIn('team-9')]);
  expect(sleeper.events.length).toBeLessThan(byDeltas.events.length);
});
