import { expect, it } from 'vitest';
import { PALETTE, parseAnsi } from './ansi';
import { piecesOf, searchPattern } from './search';

function pieces(line, search = '') {
  const { text, runs } = parseAnsi(line);
  return piecesOf(text, runs, searchPattern(search));
}

it.each([
  ['\x1b[31mx', { colour: 'red' }],
  ['\x1b[1;92;44mx', { bold: true, colour: 'green', background: 'blue' }],
  ['\x1b[38;5;196;4mx', { colour: 'red', underline: true }],
  ['\x1b[38;2;0;200;210mx', { colour: 'cyan' }],
  ['\x1b[38:2::250:240:10mx', { colour: 'yellow' }],
  ['\x1b[30;40mx', { colour: 'grey', background: 'grey' }],
  ['\x1b[31m\x1b[mx', {}],
  ['\x1b[31;39mx', {}],
  ['\x1b[2K\x1b[?25l\x1b(B\bx\x07', {}],
  ['\x1b]8;;https://example.com\x1b\\x\x1b]8;;\x1b\\', {}],
  ['x\x1b[3', {}],
])('reads %j', (line, style) => {
  expect(pieces(line)).toEqual([{ text: 'x', style, matches: false }]);
});

it('bounds the pieces of a line that changes colour at every letter', () => {
  const parts = pieces('\x1b[31ma\x1b[32mb'.repeat(600));
  expect([parts.length, parts.map(({ text }) => text).join('')]).toEqual([200, 'ab'.repeat(600)]);
});

it('finds words as typed, in any case, across a change of colour', () => {
  const found = pieces('a \x1b[31mLoss\x1b[0m(1.5) loss(105)', 'loss(1.5)').filter(({ matches }) => matches);
  expect(found.map(({ text }) => text)).toEqual(['Loss', '(1.5)']);
});

function luminance(hex) {
  const [red, green, blue] = hex.match(/\w\w/g).map((pair) => ((parseInt(pair, 16) / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

it.each([0, 1])('has AA contrast for every colour on every background (theme %i)', (theme) => {
  const tooLow = Object.values(PALETTE).flatMap(({ text }) =>
    Object.values(PALETTE).flatMap(({ background }) => {
      const [dark, light] = [text[theme], background[theme]].map(luminance).sort((a, b) => a - b);
      return (light + 0.05) / (dark + 0.05) < 4.5 ? [`${text[theme]} on ${background[theme]}`] : [];
    }),
  );
  expect(tooLow).toEqual([]);
});
