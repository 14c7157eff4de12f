import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deltaBetween } from './delta';
import { mayHold, packNames, unpackNames } from './pod-names';

const numbered = (count, nameOf) => Array.from({ length: count }, (_, index) => nameOf(index));
const suffix = (index) => (((index + 1) * 2654435761) % 36 ** 5).toString(36).padStart(5, 'x');

test('the names come back exactly, and their order does not matter', () => {
  const part = fc.oneof(fc.constantFrom('a', 'ab', 'worker', '00', '01', 'x.y'), fc.nat(90).map(String));
  const name = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('-'));
  const property = fc.property(fc.uniqueArray(name, { maxLength: 300, size: 'max' }), (names) => {
    expect(unpackNames(packNames(names)).sort()).toEqual(names.toSorted());
    expect(packNames(names.toReversed())).toEqual(packNames(names));
  });
  fc.assert(property, { seed: 23, numRuns: 200 });
});

test('numbered pods take one entry, however many they are', () => {
  const names = ['sft-master-0', ...numbered(5000, (index) => `sft-worker-${index}`).toSpliced(7, 1)];
  expect(packNames(names)).toEqual(['sft-worker-{0..6}', 'sft-worker-{8..4999}', 'sft-master-0']);
  expect(unpackNames(packNames(numbered(25_000, (index) => `a-${index}`)))).toHaveLength(25_000);
});

test.each([
  ['indexed', (index) => `llama-pretrain-node-0-${index}-`],
  ['not indexed', () => 'llama-pretrain-raycluster-x7k2p-gpu-worker-'],
])('of 5,000 generated names, %s, little more than the ends is sent, and a new pod is a small change', (_, stemOf) => {
  const names = numbered(5000, (index) => stemOf(index) + suffix(index));
  const packed = packNames(names);
  expect(JSON.stringify(packed).length / names.length).toBeLessThan(18);
  const replaced = packNames(names.with(1234, `${stemOf(1234)}zzzzz`));
  expect(JSON.stringify(deltaBetween(packed, replaced)).length).toBeLessThan(1000);
});

test('a range in a damaged record is not followed to its end', () => {
  expect(unpackNames(['a-{0..999999999}', 'b-{9..1}'])).toHaveLength(10_000);
});

test('no part of a name is ruled out, and a part of another numbered job is', () => {
  const names = ['sft-master-0', 'sft-x7k2p', 'sft-x9', ...numbered(120, (index) => `sft-2-worker-${index}`)];
  const packed = packNames(names);
  const parts = names.flatMap((name) =>
    [...name].flatMap((_, from) => numbered(8, (more) => name.slice(from, from + 1 + 2 * more))),
  );
  expect(
    parts.filter((part) => !packed.some((entry) => mayHold(part)(entry) && unpackNames([entry]).join().includes(part))),
  ).toEqual([]);
  expect(['train-00012-worker-{0..8}', 'train-00012-master-0'].some(mayHold('train-001'))).toBe(false);
});
