import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Indexes } from './indexes';

test('ranges count as the indexes in them would', () => {
  const ranges = fc.array(fc.tuple(fc.nat(30), fc.nat(30)), { maxLength: 6 });
  const spread = (all, limit) =>
    new Set(all.flatMap(([a, b]) => Array.from({ length: b - a + 1 }, (_, i) => a + i)).filter((i) => i < limit));
  const parse = (all, limit) => Indexes.of(all.map((range) => range.join('-')).join(), limit);
  const property = fc.property(ranges, ranges, fc.nat(35), (a, b, limit) => {
    expect(parse(a, limit).size).toBe(spread(a, limit).size);
    expect(parse(a, limit).has(7)).toBe(spread(a, limit).has(7));
    expect(parse(a, limit).countAlsoIn(parse(b, limit))).toBe(
      [...spread(a, limit)].filter((i) => spread(b, limit).has(i)).length,
    );
  });
  fc.assert(property, { seed: 20261226 });
});

test('a huge range is counted in full', () => {
  expect(Indexes.of('0-1999999999,2000000005', Infinity, [2_000_000_000]).size).toBe(2_000_000_002);
});
