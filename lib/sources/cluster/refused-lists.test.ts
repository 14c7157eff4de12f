import { expect, test } from 'vitest';
import { RefusedLists, TURN_MS } from './refused-lists';

/** 12 kinds in 30 namespaces, each refused again whenever it is tried. */
function refusedFleet() {
  const clock = { now: 0 };
  const refused = new RefusedLists(() => clock.now);
  const tried = [];
  const keepTrying = async (resource, namespace, lostAt = undefined) => {
    for (;;) {
      await refused.waitForTurn({ apiVersion: 'v1', resource, namespace }, lostAt, new AbortController().signal);
      tried.push({ resource, namespace });
    }
  };
  for (let kind = 0; kind < 12; kind++) for (let team = 0; team < 30; team++) void keepTrying(`kind-${kind}`, `team-${team}`);
  const triedIn = async (seconds) => {
    for (const until = clock.now + seconds * 1000; clock.now < until; await null) {
      clock.now += TURN_MS;
      refused.giveTurn();
    }
    await null;
    return tried.splice(0);
  };
  return { clock, refused, keepTrying, triedIn };
}

test('360 refused lists cost 15 requests a minute, each kind is tried within it, and each list in the end', async () => {
  const { triedIn } = refusedFleet();
  await triedIn(60);
  const minute = await triedIn(60);
  expect([minute.length, new Set(minute.map(({ resource }) => resource)).size]).toEqual([15, 12]);
  expect(new Set((await triedIn(24 * 60)).map((one) => JSON.stringify(one))).size).toBe(360);
});

test('a right that was just lost goes first', async () => {
  const { clock, keepTrying, triedIn } = refusedFleet();
  void keepTrying('pods', 'team-7', clock.now);
  expect((await triedIn(60)).filter(({ resource }) => resource === 'pods')).toHaveLength(5);
});

test('one list that is allowed lets those of its kind and its namespace try at once', async () => {
  const { refused, triedIn } = refusedFleet();
  refused.noteAllowed({ apiVersion: 'v1', resource: 'kind-3', namespace: 'team-7' });
  expect(await triedIn(0)).toHaveLength(30 + 11);
});
