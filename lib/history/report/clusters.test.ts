import { expect, test } from 'vitest';
import { DAY, HOUR } from '@/lib/model/time';
import { reportOf } from './report';

/** A cluster in which two jobs lost 100 GPU-seconds each on the node gpu-1. */
function partOf(cluster, by, { gaps = [], notes = [], jobs = ['a', 'b'] } = {}) {
  const place = { cluster, isOneOfSeveral: true };
  const incidents = [{ at: HOUR, cause: 'gpu-fault', node: 'gpu-1', blamesNode: true }];
  const usage = { spans: [[HOUR, 2 * HOUR, 'stalled', 100, 0]], incidents };
  const entries = jobs.map((uid) => ({
    uid,
    id: `${cluster}:ml/jobs.batch/${uid}`,
    place,
    namespace: 'ml',
    isGone: false,
    usage,
  }));
  return { place, query: { since: 0, until: DAY, by, namespaces: [] }, entries, gaps, notes };
}

test('nodes of one name in two clusters are two nodes', async () => {
  const { nodes, groups, totals } = await reportOf([partOf('east', 'node'), partOf('west', 'node', { jobs: ['a'] })]);
  expect(nodes).toMatchObject([{ cluster: 'east', node: 'gpu-1', jobs: 2 }]);
  expect(groups.map(({ key, gpuSecondsHeld }) => [key, gpuSecondsHeld])).toEqual([
    ['gpu-1 in east', 200],
    ['gpu-1 in west', 100],
  ]);
  expect(totals).toMatchObject({ jobs: 3, incidents: 3, gpuSecondsHeld: 300 });
});

test('time that several clusters were not seen counts once, and a note names its cluster', async () => {
  const { unseen, notes } = await reportOf([
    partOf('east', 'team', { gaps: [[0, 3 * HOUR]], notes: ['Both.'] }),
    partOf('west', 'team', {
      gaps: [
        [HOUR, 2 * HOUR],
        [2.5 * HOUR, 4 * HOUR],
      ],
      notes: ['Both.', 'One.'],
    }),
  ]);
  expect([unseen.seconds, unseen.periods.map(({ cluster }) => cluster)]).toEqual([4 * 3600, ['east', 'west', 'west']]);
  expect(notes).toEqual(['Both.', 'west: One.']);
});
