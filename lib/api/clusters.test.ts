import { expect, test } from 'vitest';
import { planFor } from '@/lib/actions/plan';
import { scene, verdictsOn } from '@/lib/judge/scene.fixture';
import { combinedSync, placed } from './clusters';

const JOB = {
  id: 'ml/jobs.batch/a',
  findings: [{ code: 'one', command: 'kubectl -n ml delete jobs.batch a' }, { code: 'other' }],
  diagnosis: { command: 'kubectl -n ml exec a-0' },
  copyOf: { id: 'ml/jobs.batch/b' },
};

test('with one cluster a job gets only its name', () => {
  expect(placed({ cluster: 'prod', kubeContext: 'prod' }, JOB)).toEqual({ ...JOB, cluster: 'prod' });
});

test.each([
  ['gke_x', 'kubectl --context=gke_x'],
  [undefined, 'kubectl --context=prod'],
  ["$& it's", `kubectl '--context=$& it'\\''s'`],
])('among several, no command can go to the current context (%s)', (kubeContext, start) => {
  expect(placed({ cluster: 'prod', isOneOfSeveral: true, kubeContext }, JOB)).toEqual({
    id: 'prod:ml/jobs.batch/a',
    cluster: 'prod',
    findings: [{ code: 'one', command: `${start} -n ml delete jobs.batch a` }, { code: 'other' }],
    diagnosis: { command: `${start} -n ml exec a-0` },
    copyOf: { id: 'prod:ml/jobs.batch/b' },
  });
});

test.each([
  [['live', 'live'], 'live', undefined],
  [['syncing', 'syncing'], 'syncing', undefined],
  [['live', 'syncing'], 'syncing', 'c1: Trainwatch has not read the cluster yet.'],
  [['stale', 'live', 'stale'], 'stale', 'c0 and c2: Down.'],
])('%j is %s', (states, state, problem) => {
  const clusters = states.map((own, index) => ({
    name: `c${index}`,
    state: own,
    problem: own === 'stale' ? 'Down.' : undefined,
    notes: [],
  }));
  expect(combinedSync(clusters)).toMatchObject({ state, problem, clusters });
});

test("a plan's id rests on its cluster's name only among several, where even the uids may be the same", () => {
  const { items, now } = scene('tfjob-orphaned-pods');
  const [verdict] = verdictsOn(items, now);
  const hashesOf = (isOneOfSeveral) =>
    ['east', 'west'].map((cluster) => planFor('cleanUp', verdict, false, { cluster, isOneOfSeveral }).plan.id.split(':').at(-1));
  expect([false, true].map((areSeveral) => new Set(hashesOf(areSeveral)).size)).toEqual([1, 2]);
});
