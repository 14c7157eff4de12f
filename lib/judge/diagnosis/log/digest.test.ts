import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PROGRAMS } from '../../programs';
import { raised, Run, stamped, START, steps } from '../run.fixture';
import { digestInSlices, digestLog } from './digest';

const readAt = START + 3_600_000;
const OOM = raised(1, 'torch.OutOfMemoryError: CUDA out of memory.');

test('keeps a bounded digest of any bytes and any mix of known lines', async () => {
  const known = PROGRAMS.flatMap(({ signatures = [], progress = [] }) => [
    ...signatures.flatMap(({ examples }) => examples),
    ...progress.flatMap(({ examples }) => examples.map(([line]) => line)),
  ]);
  const piece = fc.oneof(
    fc.constantFrom(
      ...known,
      '\n',
      '\n',
      '\r',
      '\x1b[',
      '[rank1]: ',
      '\n9999-99-99T99:99:99Z ',
      '\n0000-01-01T00:00:00+14:00 ',
      '9'.repeat(400),
    ),
    fc.uint8Array().map((bytes) => Buffer.from(bytes).toString()),
  );
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 60, size: 'max' }), fc.boolean(), async (pieces, hasFailed) => {
    const run = new Run().raw(0, pieces.join(''));
    const { error, diagnosis, progress = {} } = await (hasFailed ? run.ends(0, 100) : run).judge();
    expect(error).toBeUndefined();
    for (const { line } of diagnosis?.evidence ?? []) expect(line).toMatch(/^[^\x00-\x08\x0a-\x1f]{0,1000}$/);
    for (const value of Object.values(progress)) if (typeof value === 'number') expect(Number.isFinite(value)).toBe(true);
  });
  await fc.assert(property, { seed: 11, numRuns: 150 });
});

test('finds the error after a line of 100 MB', () => {
  const log = `${stamped([[1, '']]).trim()} ${'x'.repeat(100_000_000)}\n${stamped([[2, OOM]])}`;
  expect(digestLog(log, { readAt }).clues).toMatchObject([{ cause: 'gpu-out-of-memory', isFatal: true }]);
});

test('keeps the root among thousands of followers', () => {
  const followers = Array.from({ length: 3000 }, (_, rank) => [3, `[rank${rank}]: Watchdog caught collective operation timeout`]);
  const { clues } = digestLog(stamped([[2, OOM], ...followers]), { readAt });
  expect(clues[0].cause).toBe('gpu-out-of-memory');
  expect(clues.length).toBeLessThanOrEqual(1000);
});

test('gives the same progress for a log that is read in overlapping parts', () => {
  const entries = [...steps(1, 40), ...steps(300, 340, 1, () => "{'loss': nan, 'epoch': 0.1}")];
  const property = fc.property(fc.nat(entries.length - 1), fc.nat(5), (cut, overlap) => {
    const before = digestLog(stamped(entries.slice(0, cut + 1)), { readAt });
    const { track } = digestLog(stamped(entries.slice(Math.max(0, cut - overlap))), { readAt, before });
    expect(track).toEqual(digestLog(stamped(entries), { readAt }).track);
  });
  fc.assert(property, { seed: 11, numRuns: 40 });
});

const STAMP = stamped([[1, '']]).trim();
const draw = (step: number): string => `\r  1%|#| ${step}/90000 [00:10<10:00, 9it/s, loss=2]`;

test.each([
  ['one line of redraws', `${STAMP} ${'1\r'.repeat(50_000)}`],
  ['one line of a bar', `${STAMP} ${Array.from({ length: 5000 }, (_, step) => draw(step)).join('')}`],
  ['carriage returns', '\r'.repeat(100_000)],
  ['empty lines', '\n'.repeat(100_000)],
  ['long lines', `${'x'.repeat(2900)}\n`.repeat(100)],
])('takes at most 20 kB in a slice of %s', (_, log) => {
  expect([...digestInSlices(log, { readAt })].length).toBeGreaterThan(log.length / 20_000);
});

test('misses nothing in a line of many redraws', () => {
  const steps = Array.from({ length: 5000 }, (_, step) => `${draw(step)}\rworking`).join('');
  const { track, clues } = digestLog(`${STAMP} Fatal Python error: Bus error${steps}`, { readAt });
  expect(track).toMatchObject({ step: 4999, all: { count: 5000 } });
  expect(clues).toMatchObject([{ cause: 'crashed' }]);
});

test('reads timestamps in any zone', () => {
  const { lastLine } = digestLog('2026-03-01T19:00:05.5+09:00 step 1 loss=2\r\n', { readAt });
  expect(lastLine).toEqual({ stamp: '2026-03-01T10:00:05.500000000Z', text: 'step 1 loss=2' });
});
