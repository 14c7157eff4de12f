import { expect, it } from 'vitest';
import { LogCutter, LogPrinter, newestFile, PIECE_BYTES, READ_BYTES } from './log-file';

const stamp = (second) => `1970-01-01T00:00:0${second}.000000000Z `;
const piece = (letter) => letter.repeat(PIECE_BYTES);

function read(chunks, query = '') {
  const cutter = new LogCutter();
  const entries = chunks.flatMap((chunk) => cutter.write(chunk));
  return String(new LogPrinter(new URLSearchParams(query), 0).printBacklog(entries));
}

const REST = 'c'.repeat(READ_BYTES);
/** One line in three pieces, written at seconds 2, 3 and 4. */
const BAR = [piece('a'), piece('b'), REST, '\n'].map((text, index) => ({ at: 1000 * (index + 1), text }));

it('holds back a line until it ends, and stamps it with that time', () => {
  const chunks = [
    { at: 1000, text: 'one\ntw' },
    { at: 2000, text: 'o\n\r10%' },
  ];
  expect(read(chunks, 'timestamps=true')).toBe(`${stamp(1)}one\n${stamp(2)}two\n`);
});

it('gives what has gathered when the container exits', () => {
  const cutter = new LogCutter();
  expect(cutter.write({ at: 1, text: '\r10%' })).toEqual([]);
  expect(cutter.close(5)).toEqual([{ at: 5, bytes: Buffer.from('\r10%') }]);
});

it('stamps only the first piece of a long line', () => {
  expect(read(BAR, 'timestamps=true')).toBe(`${stamp(2)}${piece('a')}${piece('b')}${REST}\n`);
});

it('counts pieces for tailLines, and stamps the first that it gives', () => {
  expect(read(BAR, 'timestamps=true&tailLines=2')).toBe(`${stamp(3)}${piece('b')}${REST}\n`);
});

it('counts pieces for sinceTime, and then begins without a stamp', () => {
  expect(read(BAR, 'timestamps=true&sinceTime=1970-01-01T00:00:04Z')).toBe(`${REST}\n`);
});

it('cuts the end for limitBytes, stamps included', () => {
  expect(read(BAR, 'timestamps=true&limitBytes=33')).toBe(`${stamp(2)}aa`);
});

it('joins a line of the other stream to a piece', () => {
  const chunks = [
    { at: 1000, text: piece('a') + REST, stream: 'stderr' },
    { at: 2000, text: 'loss 0.5\n' },
  ];
  expect(read(chunks, 'timestamps=true')).toBe(`${stamp(1)}${piece('a')}loss 0.5\n`);
});

it('writes a piece of 16 KiB only once 20 KiB have gathered, and the rest at the exit', () => {
  const cutter = new LogCutter();
  expect(cutter.write({ at: 1, text: 'a'.repeat(20 * 1024 - 1) })).toEqual([]);
  expect(cutter.write({ at: 2, text: 'a' })).toEqual([{ at: 2, bytes: Buffer.from(piece('a')) }]);
  expect(cutter.write({ at: 3, text: 'a'.repeat(16 * 1024 - 1) })).toEqual([]);
  expect(cutter.close(4).map(({ bytes }) => bytes.length)).toEqual([16 * 1024, 4 * 1024 - 1]);
});

it('drops a carriage return before a newline, also at the end of a read', () => {
  const long = 'a'.repeat(READ_BYTES - 1);
  expect(read([{ at: 1, text: `one\r\n\n${long}\r\n` }])).toBe(`one\n\n${long}\n`);
});

it('serves only the newest file, which is empty from a rotation until the next write', () => {
  const entries = [1000, 2000, 25_000].map((at) => ({ at, bytes: Buffer.alloc(at < 3000 ? 500 : 1) }));
  const served = (count, until) => newestFile(entries.slice(0, count), until, 1000).map(({ at }) => at);
  expect(served(1, 60_000)).toEqual([1000]);
  expect(served(2, 9999)).toEqual([1000, 2000]);
  expect(served(2, 10_000)).toEqual([]);
  expect(served(3, 60_000)).toEqual([25_000]);
});
