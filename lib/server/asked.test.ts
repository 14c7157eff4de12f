import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { clusterWithJob } from './asked';
import { fakeClockForEachTest, pass, teamOn } from './seen/team.fixture';

fakeClockForEachTest();

test('orphans in one cluster make a name ambiguous only for a person who may list their pods', async () => {
  const one = scene('tfjob-orphaned-pods');
  const teams = ['east', 'west'].map((cluster) => teamOn(['ml'], { one, place: { cluster, isOneOfSeveral: true } }));
  const [{ summary: ref }] = teams[0].board.rows.values();
  teams[0].grant('ana');
  teams[1].grant('ana', undefined, { except: /pods/ });
  for (const team of teams) team.grant('bob');
  const clusterFor = async (user) => {
    const asked = teams.map(({ board, viewerOf }) => ({ cluster: { fleet: board, place: board.place }, viewer: viewerOf(user) }));
    const answer = clusterWithJob(asked, ref).then(
      ({ cluster }) => cluster.place.cluster,
      ({ code }) => code,
    );
    await pass(1);
    return answer;
  };
  expect([await clusterFor('ana'), await clusterFor('bob')]).toEqual(['east', 'ambiguous']);
});
