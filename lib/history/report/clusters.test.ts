import { expect, test } from 'vitest';
import { Viewer } from '@/lib/access/viewer';
import { DAY, HOUR } from '@/lib/model/time';
import { History } from '../history';
import { recordOf, SCOPE } from '../record.fixture';
import { reportOf } from './report';
import { Reporter } from './reporter';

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

/** A cluster that was watched all day, and has one record. */
function watchedCluster(flush) {
  const head = { ...recordOf('a', HOUR).trainwatch, usage: partOf('west').entries[0].usage };
  const folder = { entries: new Map([['a', { head }]]), load: async () => {}, notes: [] };
  const history = new History({ folder, flush }, SCOPE);
  const place = { cluster: 'west', isOneOfSeveral: true };
  const reporter = new Reporter({ place, history, folder, watch: { keptFrom: 0, intervals: [[0, DAY]] } }, SCOPE);
  return { history, report: async (viewer) => reportOf([await reporter.part(viewer, partOf('west', 'team').query, 10)]) };
}

const never = () => new Promise(() => {});

test('a write that waits for a slow cluster holds up neither the history nor the report', async () => {
  const { history, report } = watchedCluster(never);
  const owner = new Viewer({ isInstalled: () => true });
  expect((await history.find(owner, { namespaces: [], withinMs: 10 })).records).toHaveLength(1);
  expect(await history.has('of-another-cluster', 10)).toBe(false);
  expect(await report(owner)).toMatchObject({ totals: { jobs: 1 }, unseen: { seconds: 0 } });
});

test('a cluster whose reviews are late counts as not seen, as a CSV has no notes', async () => {
  const viewer = new Viewer({ isInstalled: () => true, reviewer: { rightsOf: () => ({ check: never }) } });
  expect(await watchedCluster().report(viewer)).toMatchObject({
    totals: { jobs: 0 },
    unseen: { seconds: 24 * 3600, periods: [{ cluster: 'west' }] },
  });
});
