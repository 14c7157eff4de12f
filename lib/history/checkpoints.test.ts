import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Checkpoints } from './checkpoints';

let written: string[];
let open: Checkpoints[];

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] });
  [written, open] = [[], []];
});
afterEach(async () => {
  for (const one of open) await one.close(0);
  vi.useRealTimers();
});

function cluster(name: string, jobs: number, saved: Promise<void> = Promise.resolve()) {
  const notes = Array.from({ length: jobs }, (_, index) => ({
    run: { holdsGpus: true, uid: `${name}${index}` },
    summary: { gpusHeld: 1 },
  }));
  const writer = { folder: { entries: new Map() }, save: ({ run }) => (written.push(run.uid), saved) };
  open.push(new Checkpoints(new Map(notes.map((one) => [one.run.uid, one])), writer));
}

test('all clusters together write one record a second, and each job gets its turn', async () => {
  for (const name of ['a', 'b', 'c']) cluster(name, 20);
  await vi.advanceTimersByTimeAsync(31_000);
  expect(written).toEqual([]);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(written).toHaveLength(60);
  expect(new Set(written).size).toBe(60);
});

test('a write that hangs, and a cluster that closes, hold up no other', async () => {
  cluster('closed', 2);
  cluster('hung', 2, new Promise(() => {}));
  cluster('well', 2);
  await open[0].close(0);
  await vi.advanceTimersByTimeAsync(40_000);
  expect(written).toEqual(['hung0', 'well0', 'well1']);
});
