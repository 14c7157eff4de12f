import { describe, expect, it } from 'vitest';
import { worker, workers } from '@/lib/sources/logs/pods.fixture';
import { podAfterKey, rowsByIndex, rowsByNode } from './model';

const shape = (rows) => rows.map(({ cells }) => cells.map((pod) => pod?.index ?? '-').join(' '));
const withoutFifth = rowsByIndex({ type: 'Worker', wanted: 10, pods: workers(10).toSpliced(5, 1).reverse() }, 4);

describe('rowsByIndex', () => {
  it('leaves a hole where a replica has no pod', () => {
    expect(shape(withoutFifth)).toEqual(['0 1 2 3', '4 - 6 7', '8 9']);
  });

  it('shows every pod, and no false hole, when indexes repeat', () => {
    const pods = ['a', 'b'].flatMap((group) => [0, 1].map((index) => worker(index, { name: `${group}-${index}` })));
    expect(shape(rowsByIndex({ type: 'Worker', wanted: 4, pods }, 4))).toEqual(['0 1 0 1']);
  });

  it('puts the pod of an earlier attempt after the current ones', () => {
    const pods = [worker(0, { name: 'old', superseded: true }), ...workers(2)];
    expect(rowsByIndex({ type: 'Worker', wanted: 2, pods }, 4)[0].cells.map(({ name }) => name)).toEqual([
      'train-worker-0',
      'train-worker-1',
      'old',
    ]);
  });

  it('does not draw a million holes', () => {
    expect(rowsByIndex({ type: 'Worker', wanted: 1e6, pods: workers(4) }, 100)).toHaveLength(41);
  });
});

it('puts the node of the odd pod first, and the others in natural order', () => {
  const labels = rowsByNode(workers(96), new Set(['train-worker-41'])).map(({ label }) => label);
  expect(labels).toEqual([5, 0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11].map((number) => `node-${number}`));
});

it.each([
  [4, 'ArrowRight', 6],
  [4, 'ArrowLeft', 3],
  [1, 'ArrowDown', 9],
  [7, 'ArrowDown', 9],
  [6, 'ArrowUp', 2],
  [0, 'ArrowLeft', 0],
  [0, 'ArrowUp', 0],
  [9, 'ArrowRight', 9],
  [3, 'End', 9],
  [99, 'ArrowDown', 0],
  [3, 'l', undefined],
])('goes from %i by %s to %s', (from, key, to) => {
  expect(podAfterKey(withoutFifth, `train-worker-${from}`, key)?.index).toBe(to);
});
