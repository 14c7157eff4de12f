import { expect, test } from 'vitest';
import { createPacer } from './pacer';

function machine(msPerRow) {
  let painted;
  let fresh = 0;
  const drawn = [];
  const pace = createPacer((then) => (painted = then));
  return {
    drawn,
    ask: (count) => Array.from({ length: count }, (_, index) => pace(() => (drawn.push(index), fresh++))),
    /** Paints until nothing waits, and gives the new rows in each frame. */
    frames() {
      const counts = [];
      while (painted) {
        const [then, count] = [painted, fresh];
        [painted, fresh] = [undefined, 0];
        counts.push(count);
        then(count * msPerRow);
      }
      return counts;
    },
  };
}

test('a quick machine soon draws a whole screen in one frame, also after a frame with a single row', () => {
  const quick = machine(0.25);
  expect([40, 1, 40].map((count) => (quick.ask(count), quick.frames()))).toEqual([[16, 24], [1], [40]]);
});

test('a slow one draws what fits in a frame, in order, and always gets on', () => {
  const slow = machine(4);
  slow.ask(26);
  expect(slow.frames()).toEqual([16, 4, 4, 2]);
  expect(slow.drawn).toEqual([...Array(26).keys()]);

  const slowest = machine(1000);
  slowest.ask(22);
  expect(slowest.frames()).toEqual([16, 3, 3]);
});

test('a row that has left before its turn is never drawn', () => {
  const slow = machine(4);
  slow.ask(18)[16]();
  slow.frames();
  expect(slow.drawn.slice(15)).toEqual([15, 17]);
});
