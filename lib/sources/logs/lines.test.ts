import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LineSplitter } from './lines';

const AT = '2026-01-01T10:00:00.000000001Z';

function split(chunks, maxLength?) {
  const splitter = new LineSplitter('p', maxLength);
  return [...chunks.flatMap((chunk) => splitter.push(chunk)), ...splitter.end()];
}

describe('LineSplitter', () => {
  it.each([
    ['a plain line', 'loss 0.3\n', 'loss 0.3'],
    ['an empty line', '\n', ''],
    ['CRLF', 'done\r\n', 'done'],
    ['a progress bar', '\r 10%\r 50%\r100%\n', '100%'],
    ['a bar that ends by wiping itself', ' 99%\r   \r\x1b[K\n', ' 99%'],
    ['no final newline', 'last words', 'last words'],
    ['indentation', '  File "train.py"\n', '  File "train.py"'],
  ])('reads %s', (_, raw, text) => {
    expect(split([`${AT} ${raw}`])).toEqual([{ kind: 'line', pod: 'p', at: AT, text }]);
  });

  it('writes every time in UTC at one width', () => {
    const lines = split(['2026-01-01T12:00:00.5+02:00 a\n2026-01-01T10:00:01Z b\n']);
    expect(lines.map(({ at }) => at)).toEqual(['2026-01-01T10:00:00.500000000Z', '2026-01-01T10:00:01.000000000Z']);
  });

  it('keeps whole a line without a valid time, and gives it the time before', () => {
    expect(split([`${AT} a\n2026-13-45T99:00:00Z b\n`])[1]).toMatchObject({ at: AT, text: '2026-13-45T99:00:00Z b' });
  });

  it('cuts a 10 MB line, says by how much, and goes on', () => {
    const [long, next] = split([`${AT} `, ...Array(160).fill('x'.repeat(65_536)), `\n${AT} next\n`], 100);
    expect(long).toMatchObject({ text: 'x'.repeat(100), cut: 160 * 65_536 - 100 });
    expect(next).toEqual({ kind: 'line', pod: 'p', at: AT, text: 'next' });
  });

  it('shows the last state of a bar that is longer than the limit in all', () => {
    const bar = Array.from({ length: 5000 }, (_, step) => `\rstep ${step}`).join('');
    expect(split([`${AT} ${bar}\n`], 100)).toEqual([{ kind: 'line', pod: 'p', at: AT, text: 'step 4999' }]);
  });

  it('gives an unfinished line once for each change', () => {
    const splitter = new LineSplitter('p');
    splitter.push(`${AT} 10%`);
    expect(splitter.unfinished()).toMatchObject([{ text: '10%', open: true }]);
    expect(splitter.unfinished()).toEqual([]);
    expect(splitter.push('\r20%\n')).toEqual([{ kind: 'line', pod: 'p', at: AT, text: '20%' }]);
    expect(splitter.unfinished()).toEqual([]);
  });

  it('gives a live bar as its last whole draw, wherever its piece was cut', () => {
    const draw = (step) => `\rEpoch 1:   4%|▍         | ${step}/9000 [00:27<08:54, 16.00it/s]`;
    for (let length = 0; length <= draw(445).length; length++) {
      const splitter = new LineSplitter('p');
      splitter.push(`${AT} ${draw(443)}${draw(444)}${draw(445).slice(0, length)}`);
      expect(splitter.unfinished()).toMatchObject([{ text: draw(length < draw(445).length ? 444 : 445).slice(1) }]);
    }
  });

  it('gives the same lines wherever the chunks break', () => {
    const pieces = fc.array(fc.constantFrom(`\n${AT} `, '\n', '\r', 'abc', ' ', '\x1b[31m', 'x'.repeat(30)), { maxLength: 30 });
    const property = fc.property(pieces, fc.integer({ min: 1, max: 50 }), (parts, size) => {
      const log = parts.join('');
      expect(split(log.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [], 40)).toEqual(split([log], 40));
    });
    fc.assert(property, { seed: 1 });
  });
});
