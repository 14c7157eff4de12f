import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { lineOf } from '@/lib/model/capacity/line';
import { ApiServerError } from '@/lib/sources/cluster/errors';
import { REQUESTS_PER_TURN, Visibility } from './visibility';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const question = (name, signature = 'same') => ({ name, signature, localQueues: [{ namespace: 'llm', name: 'main' }] });
const told = (namespace, name, position) => ({ namespace, name, position });

function askerOf(answer) {
  const read = vi.fn(async (target) => answer(target));
  const visibility = new Visibility({ isServed: () => true, read });
  const run = async (seconds, questionsAt) => {
    for (let second = 0; second < seconds; second++) {
      await visibility.takeTurn(questionsAt(second));
      await vi.advanceTimersByTimeAsync(1000);
    }
  };
  return { read, visibility, run };
}

test('queues that change all the time are asked about in turns, at a bounded rate', async () => {
  const { read, run } = askerOf(() => []);
  await run(10, (second) => Array.from({ length: 40 }, (_, index) => question(`q${index}`, String(second))));
  expect(read).toHaveBeenCalledTimes(10 * REQUESTS_PER_TURN);
  expect(new Set(read.mock.calls.map(([{ name }]) => name)).size).toBe(40);
});

test('a Kueue that fails is left alone for a while, and its last answer is dropped', async () => {
  let isUp = true;
  const { read, visibility, run } = askerOf(() =>
    isUp ? [told('llm', 'a', 0)] : Promise.reject(new ApiServerError(503, 'down')),
  );
  await run(10, () => [question('q')]);
  expect([read.mock.calls.length, visibility.answerTo(question('q'))]).toEqual([1, [told('llm', 'a', 0)]]);
  isUp = false;
  await run(30, () => [question('q')]);
  expect([read.mock.calls.length, visibility.answerTo(question('q'))]).toEqual([2, undefined]);
  expect(visibility.note).toContain('does not answer');
});

test('where the ClusterQueue is refused, its LocalQueues are asked', async () => {
  const { visibility, run } = askerOf(({ namespace }) =>
    namespace ? [told('llm', 'a', 6)] : Promise.reject(new ApiServerError(403, 'no')),
  );
  await run(2, () => [question('q')]);
  expect([visibility.answerTo(question('q')), visibility.note]).toEqual([[told('llm', 'a', 6)], undefined]);
});

test("Kueue's answer is corrected by the watch, and GPUs ahead are given only if all ahead are seen", () => {
  const ticket = (name, aside) => ({ uid: name, namespace: 'llm', name, gpus: 8, createdAt: 0, aside });
  const pending = ['admitted', 'aside', 'b', 'a', 'unseen', 'c'].map((name, index) =>
    told(name === 'unseen' ? 'other' : 'llm', name, index),
  );
  const waiting = [ticket('a'), ticket('b'), ticket('c'), ticket('new'), ticket('aside', { why: 'Deactivated' })];
  const { standings } = lineOf({}, waiting, { pending, isListedIn: (namespace) => namespace === 'llm' });
  expect(standings.map(({ ticket: { name }, position, gpusAhead }) => [name, position, gpusAhead])).toEqual([
    ['b', 1, 0],
    ['a', 2, 8],
    ['c', 4, undefined],
    ['new', undefined, undefined],
    ['aside', undefined, undefined],
  ]);
});
