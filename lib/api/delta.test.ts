import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deltaBetween, withDelta } from './delta';

const overTheWire = (value) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

// Few keys and values, so that two versions have much in common.
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, 'a', 'b', null),
    fc.array(tie('json'), { maxLength: 8 }),
    fc.dictionary(fc.constantFrom('a', 'b', 'value', 'constructor', '__proto__'), tie('json'), { noNullPrototype: true }),
  ),
}));
const list = fc.array(fc.constantFrom(0, 1, 2, 3, { a: 1 }, { a: 2 }, [1]), { maxLength: 12 });

test('the old version with the delta is the new version', () => {
  const pairs = fc.oneof(fc.tuple(json, json), fc.tuple(list, list));
  fc.assert(
    fc.property(pairs, ([old, fresh]) => {
      const delta = overTheWire(deltaBetween(old, fresh));
      expect(delta ? withDelta(old, delta) : old).toEqual(fresh);
      expect(deltaBetween(old, overTheWire(old))).toBeUndefined();
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('a delta holds only the items that changed, came or went', () => {
  const pods = Array.from({ length: 5000 }, (_, index) => ({ name: `worker-${index}` }));
  const fresh = pods.with(7, { name: 'changed' }).toSpliced(4000, 2).toSpliced(2000, 0, { name: 'new' });
  expect(deltaBetween({ pods, note: 'x' }, { pods: fresh, note: undefined })).toEqual({
    fields: {
      pods: {
        splices: [
          [7, 1, { name: 'changed' }],
          [2000, 0, { name: 'new' }],
          [4000, 2],
        ],
      },
      note: { value: undefined },
    },
  });
});
