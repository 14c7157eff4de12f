import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ACTION_RIGHTS } from '@/lib/access/needs';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { planFor } from '@/lib/actions/plan';
import { ACTION_NAMES } from '@/lib/api/actions';
import { rightName } from '@/lib/model/steps';
import { ALL_CASE_NAMES, CASE_NAMES, scene, verdictsOn } from './scene.fixture';
import { detailOf } from './views/detail';

const RUNS = { seed: 20261225, numRuns: 300 };
const anyCase = fc.constantFrom(...ALL_CASE_NAMES);
const plansOf = (verdict) =>
  ACTION_NAMES.flatMap((action) => [false, true].map((override) => planFor(action, verdict, override, { cluster: 'test' })));

function pathsIn(value, path = []) {
  return typeof value === 'object' && value !== null
    ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
    : [];
}

test('the order of objects never changes a verdict or a plan', () => {
  const shuffled = anyCase.chain((name) => {
    const { items } = scene(name);
    return fc.tuple(fc.constant(name), fc.shuffledSubarray(items, { minLength: items.length }));
  });
  const told = (verdicts) => verdicts.map((verdict) => [detailOf(verdict, []), plansOf(verdict).map(({ plan }) => plan)]);
  fc.assert(
    fc.property(
      shuffled,
      ([name, items]) => void expect(told(verdictsOn(items, scene(name).now))).toEqual(told(scene(name).verdicts())),
    ),
    RUNS,
  );
});

test('Clean Up never names a pod of a live job or of another job, override or not', () => {
  const change = fc.record({
    pod: fc.nat(),
    what: fc.constantFrom('Succeeded', 'Failed', 'Running', 'Pending', 'gone', 'foreign'),
  });
  let planned = 0;
  const property = fc.property(anyCase, fc.array(change, { maxLength: 4 }), (name, changes) => {
    const own = scene(name);
    // A twin with the same names and labels next door, as a second team would have.
    const twin = JSON.parse(
      JSON.stringify(own.items)
        .replace(/"uid":"/g, '"uid":"twin-')
        .replace(/"namespace":"/g, '"namespace":"twin-'),
    );
    const pods = own.items.filter(({ kind }) => kind === 'Pod');
    for (const { pod, what } of pods.length > 0 ? changes : []) {
      const chosen = pods[pod % pods.length];
      if (what === 'gone') own.items = own.items.filter((item) => item !== chosen);
      else if (what === 'foreign') chosen.metadata.ownerReferences = [{ ...own.label.job, uid: 'another-job', controller: true }];
      else chosen.status.phase = what;
    }
    const byUid = new Map([...own.items, ...twin].map((item) => [item.metadata.uid, item]));
    const topOf = (item) =>
      byUid.has(item.metadata.ownerReferences?.[0].uid) ? topOf(byUid.get(item.metadata.ownerReferences[0].uid)) : item;
    for (const verdict of verdictsOn([...byUid.values()], own.now)) {
      for (const override of [false, true]) {
        const { decision } = planFor('cleanUp', verdict, override, { cluster: 'test' });
        if (!decision.offered) continue;
        planned += 1;
        const { job, namespace } = verdict.subject;
        expect(['Unknown', 'Pending', 'Running', 'Restarting']).not.toContain(verdict.reading.model.state);
        for (const { uid } of [...decision.pods, ...decision.recipe.steps.map(({ target }) => target)]) {
          const top = topOf(byUid.get(uid));
          expect(top.metadata.namespace).toBe(namespace);
          if (job) expect(top.metadata.uid).toBe(job.uid);
          else expect(top).not.toBe(own.job);
        }
      }
    }
  });
  fc.assert(property, RUNS);
  expect(planned).toBeGreaterThan(100);
});

test('an object with any field missing or mistyped is judged or reported, and never throws', () => {
  const wrong = fc.constantFrom(
    undefined,
    null,
    '',
    'text',
    -1,
    1e12,
    0.5,
    true,
    [],
    [null],
    ['x'],
    {},
    { a: 1 },
    '9999-99-99T00:00:00Z',
    '__proto__',
  );
  const property = fc.property(
    anyCase,
    fc.nat(),
    fc.boolean(),
    fc.nat(),
    wrong,
    (name, objectIndex, hitsJob, pathIndex, value) => {
      const one = scene(name);
      const object = (hitsJob && one.job) || one.items[objectIndex % one.items.length];
      const paths = pathsIn(object).filter((path) => !path.includes('managedFields'));
      const path = paths[pathIndex % paths.length];
      path.slice(0, -1).reduce((part, key) => part[key], object)[path.at(-1)] = value;
      const verdicts = one.verdicts();
      for (const verdict of verdicts) {
        expect(verdict.error ?? 'malformed').toContain('malformed');
        expect(detailOf(verdict, []).state).toBeTypeOf('string');
        expect(plansOf(verdict)).toHaveLength(ACTION_NAMES.length * 2);
      }
      const keepsIdentity = ['spec', 'status'].includes(path[0]) && !['batch/v1', 'v1'].includes(one.label.job.apiVersion);
      if (keepsIdentity && object === one.job) expect(verdicts.some(({ subject }) => subject.job)).toBe(true);
    },
  );
  fc.assert(property, { ...RUNS, numRuns: 1500 });
});

test('no plan uses a right that is not declared', () => {
  const used = CASE_NAMES.flatMap((name) => plansOf(scene(name).verdict())).flatMap(({ rights }) => rights.map(rightName));
  const onJobs = CATALOG.kinds.flatMap(({ resource }) => [`create ${resource}`, `delete ${resource}`]);
  expect([...ACTION_RIGHTS.map(rightName), ...onJobs]).toEqual(expect.arrayContaining(used));
});
