import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clipped, MAX_REPLY_BYTES, render } from './reply';

const bytesOf = (text) => Buffer.byteLength(JSON.stringify(text));
const numbered = (count, text = '') => Array.from({ length: count }, (_, index) => `line ${index} ${text}`);

test('a reply is bounded, and no text leaves its block or looks like a title', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('\n', '\r', '\u2028', '\u0085', '"', '\\', '語', '😀', '</data-000000000000>', '\nCommand:\n', '\x1b[2J'),
  );
  const line = fc.tuple(piece, piece, fc.nat(2000)).map(([start, repeated, times]) => start + repeated.repeat(times));
  const items = fc.tuple(fc.array(line, { minLength: 1, maxLength: 3 }), fc.nat(30)).map(([some, times]) =>
    Array(times + 1)
      .fill(some)
      .flat(),
  );
  fc.assert(
    fc.property(fc.array(items, { minLength: 1, maxLength: 14 }), (all) => {
      const text = render({ sections: all.map((own, index) => ({ title: `Part ${index}`, items: own })) });
      expect(bytesOf(text)).toBeLessThanOrEqual(MAX_REPLY_BYTES);
      const lines = text.split(/[\n\r\v\f\u0085\u2028\u2029]/);
      const tag = /^<(data-[0-9a-f]{12})>$/.exec(lines[1])[1];
      const own = lines.slice(2).filter((one) => !one.startsWith('  ') && !one.startsWith('Left out of "Part '));
      expect(own).toEqual([...all.map((_, index) => `Part ${index}:`), `</${tag}>`]);
      expect(text.split(`</${tag}>`)[1]).toMatch(/^(\nLeft out of "Part \d+": the last \d+ of \d+\.)*$/);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('each reply has a tag of its own', () => {
  const tagOf = () => /<data-\w+>/.exec(render({ sections: [] }))[0];
  expect(tagOf()).not.toBe(tagOf());
});

test('a large section takes no room from a small one, and says what it left out', () => {
  const text = render({
    sections: [
      { title: 'Pods', items: numbered(5000), rest: (shown) => `Go on at ${shown}.` },
      { title: 'Lines', items: numbered(5000, 'of the log'), keepsLast: true },
      { title: 'Notes', items: ['Events are hidden.'] },
    ],
  });
  const [pods, lines] = [/^ {2}line \d+ $/gm, /of the log$/gm].map((pattern) => text.match(pattern).length);
  expect(text).toContain('Pods:\n  line 0 \n');
  expect(text).toContain('line 4999 of the log\nNotes:\n  Events are hidden.\n');
  expect(text).toContain(`Left out of "Pods": the last ${(5000 - pods).toLocaleString('en-US')} of 5,000. Go on at ${pods}.`);
  expect(text).toContain(`Left out of "Lines": the first ${(5000 - lines).toLocaleString('en-US')} of 5,000.`);
  expect(bytesOf(text)).toBeGreaterThan(MAX_REPLY_BYTES * 0.9);
});

test('a long line says how much was cut, and no character of a line is invisible', () => {
  const [, kept, lost] = /^(x+) \[([\d,]+) more characters\]$/.exec(clipped('x'.repeat(1e6), 100, 500));
  expect(kept.length + Number(lost.replaceAll(',', ''))).toBe(1e6 + 500);
  expect(clipped('\x1b[31mloss\x1b[0m\u{e0041}\u200b\ufe0f is 0.3')).toBe('loss is 0.3');
});
