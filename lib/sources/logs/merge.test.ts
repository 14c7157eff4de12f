import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mergeByTime } from './merge';

async function* from(batches) {
  yield* batches;
}
const itself = (item) => item;

it('gives every item once, in time order', async () => {
  const source = fc.tuple(fc.array(fc.string()), fc.integer({ min: 1, max: 4 }));
  const property = fc.asyncProperty(fc.array(source, { maxLength: 5 }), async (sources) => {
    const batched = sources.map(([items, size]) => items.toSorted().map((_, at, all) => all.slice(at * size, (at + 1) * size)));
    const merged = [];
    for await (const batch of mergeByTime(batched.map(from), itself)) merged.push(...batch);
    expect(merged).toEqual(sources.flatMap(([items]) => items).sort());
  });
  await fc.assert(property, { seed: 1 });
});

it('does not wait forever on a silent source', async () => {
  const silent = { next: () => new Promise<never>(() => {}) };
  const merged = mergeByTime([silent, from([['a'], ['b']])], itself, 5);
  expect([(await merged.next()).value, (await merged.next()).value]).toEqual([['a'], ['b']]);
});

it('reads no further than its consumer', async () => {
  let reads = 0;
  const merged = mergeByTime([{ next: async () => ({ value: [String(++reads)] }) }], itself);
  await merged.next();
  await new Promise(setImmediate);
  expect(reads).toBe(1);
});

it('passes on the failure of a source', async () => {
  await expect(mergeByTime([{ next: () => Promise.reject(new Error('broken')) }], itself).next()).rejects.toThrow('broken');
});
