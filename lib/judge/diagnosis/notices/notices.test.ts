import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PIECE_BYTES } from '@/lib/model/samples';
import { at, raised, Run, stamped, START, steps, traceback } from '../run.fixture';

const MINUTE = 60;
const SAMPLED = ['training-stalled', 'loss-not-finite', 'gpus-idle'];

async function codes(run, seconds, options) {
  return (await run.judge(seconds, options)).findings.map(({ code }) => code).filter((code) => SAMPLED.includes(code));
}

const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(seconds < 3600 ? 14 : 11, 19);
const draw = (step, total, pace, label = '') =>
  `\r${label} 10%|█         | ${step}/${total} [${clock(step * pace)}<${clock((total - step) * pace)}, ${pace}s/it]`;

/** As the runtime writes a bar that never ends its line: whole pieces only, under the stamp of the first. */
function barUntil(seconds, pace, total = 2000) {
  let [written, held, stamp] = ['', '', ''];
  for (let step = 0; step * pace <= seconds; step++) {
    held += draw(step, total, pace);
    if (Buffer.byteLength(held) < PIECE_BYTES) continue;
    stamp ||= `${at(step * pace)} `;
    [written, held] = [written + held, ''];
  }
  return stamp + written;
}

describe('training-stalled', () => {
  const stopsAt100 = (options) => new Run(options).says(0, ...steps(1, 100));

  test('holds after ten minutes, from the last step, and counts the GPUs as wasted', async () => {
    expect(await codes(stopsAt100(), 100 + 9 * MINUTE)).toEqual([]);
    const job = await stopsAt100().judge(100 + 11 * MINUTE);
    expect(job.findings[0]).toMatchObject({ code: 'training-stalled', since: '2026-03-01T10:01:40Z' });
    expect(job).toMatchObject({ gpusWasted: 4, progress: { step: 100, total: 5000, secondsLeft: undefined } });
  });

  test('waits three times the longest earlier pause', async () => {
    const run = stopsAt100().says(0, [100 + 8 * MINUTE, 'step 101/5000 loss=2.4']);
    expect(await codes(run, 100 + 31 * MINUTE)).toEqual([]);
    expect(await codes(run, 100 + 33 * MINUTE)).toEqual(['training-stalled']);
  });

  test('is not cleared by other lines, or by one step printed again', async () => {
    const chatter = steps(200, 900, 10, () => 'heartbeat ok\nstep 100/5000 loss=2.5');
    expect(await codes(stopsAt100().says(0, ...chatter), 900)).toEqual(['training-stalled']);
  });

  test.each([
    ['two steps only', new Run().says(0, ...steps(1, 2))],
    [
      'a bar that loaded the model',
      new Run().says(0, [9, [0, 1, 2, 3, 4].map((step) => draw(step, 4, 2, 'Loading checkpoint shards:')).join('')]),
    ],
    ['a finished bar with no name', new Run().says(0, [9, [0, 1, 2, 3, 4].map((step) => draw(step, 4, 2)).join('')])],
    ['the steps of a set-up script', new Run().says(0, ...steps(1, 4, 1, (step) => `Step ${step}/4: installing`))],
    [
      "an evaluation's bar in another pod",
      stopsAt100().says(2, ...steps(110, 3590, 20, (step) => draw(step, 900, 20, 'Evaluating:'))),
    ],
    ['a caught error and no progress at all', new Run().says(1, [50, traceback('OSError: flaky')])],
    ['a job that opts out', stopsAt100({ annotations: { 'trainwatch/stall-after': 'never' } })],
    ['a longer limit', stopsAt100({ annotations: { 'trainwatch/stall-after': '2h' } })],
  ])('does not hold an hour after %s', async (_name, run) => {
    expect(await codes(run, 60 * MINUTE)).toEqual([]);
  });

  test('takes a shorter limit, and says when the annotation is no duration', async () => {
    expect(await codes(stopsAt100({ annotations: { 'trainwatch/stall-after': '2m' } }), 300)).toEqual(['training-stalled']);
    const { findings } = await stopsAt100({ annotations: { 'trainwatch/stall-after': 'soon' } }).judge(900);
    expect(findings[0].evidence.at(-1)).toContain('is ignored');
  });

  test('never holds for a bar that advances, however slowly its pieces arrive', async () => {
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 1900 }), async (pace, step) => {
      expect(await codes(new Run().raw(0, barUntil(step * pace, pace)), step * pace)).toEqual([]);
    });
    await fc.assert(property, { seed: 11, numRuns: 40 });
  });

  test('holds for a bar once its next piece is ten minutes late', async () => {
    expect(await codes(new Run().raw(0, barUntil(1000, 1)), 1000 + 16 * MINUTE)).toEqual(['training-stalled']);
  });

  test('holds ten minutes after a fatal error, where the pauses alone would allow more', async () => {
    const slow = () => new Run().says(0, ...steps(1, 3601, 20 * MINUTE));
    expect(await codes(slow().says(1, [3700, raised(1, 'KeyError: 1')]), 3700 + 9 * MINUTE)).toEqual([]);
    expect(await codes(slow().says(1, [3700, raised(1, 'KeyError: 1')]), 3700 + 11 * MINUTE)).toEqual(['training-stalled']);
    expect(await codes(slow().says(1, [3700, traceback('KeyError: 1', '', 'fetch')]), 3700 + 11 * MINUTE)).toEqual([]);
  });

  test('is not put off by a forged timestamp', async () => {
    const log = `${stamped([[0, '2099-01-01T00:00:00Z step 1/5000 loss=1']])}${stamped(steps(2, 100))}`;
    expect(await codes(new Run().raw(0, log), 900)).toEqual(['training-stalled']);
  });
});

describe('progress', () => {
  test('gives the time left from the pace', async () => {
    expect((await new Run().says(0, ...steps(1, 199, 2)).judge(200)).progress).toMatchObject({
      step: 100,
      secondsLeft: 9800,
      loss: 2.5,
    });
  });

  test("reads a job's own pattern", async () => {
    const annotations = { 'trainwatch/progress-pattern': 'round (?P<step>\\d+) of (?<total>\\d+), err (?<loss>\\S+)' };
    const run = new Run({ annotations }).says(0, ...steps(1, 50, 1, (step) => `round ${step} of 80, err 0.5`));
    expect((await run.judge(60)).progress).toMatchObject({ step: 50, total: 80, loss: 0.5 });
    expect(await codes(run, 900)).toEqual(['training-stalled']);
  });

  test('runs a pattern that would take a backtracking engine years', async () => {
    const run = new Run({ annotations: { 'trainwatch/progress-pattern': '^(a+)+$' } }).says(0, [1, `${'a'.repeat(1000)}b`]);
    expect((await run.judge(60)).progress).toBeUndefined();
  });

  test.each(['(', '(a{99}){9}', 'a{1000}', 'a'.repeat(201), '(a)\\1'])('says why it ignores the pattern %s', async (pattern) => {
    const job = await new Run({ annotations: { 'trainwatch/progress-pattern': pattern } }).says(0, ...steps(1, 5)).judge(60);
    expect(job.logsUnread).toContain('trainwatch/progress-pattern is ignored');
    expect(job.progress.step).toBe(5);
  });

  test("takes Trainer's own report first", async () => {
    const run = new Run().says(0, ...steps(1, 5));
    const metrics = [{ name: 'loss', value: '0.25' }];
    run.job.status.trainerStatus = { progressPercentage: 45, estimatedRemainingSeconds: 600, metrics, lastUpdatedTime: at(890) };
    expect((await run.judge(900)).progress).toEqual({ percent: 45, secondsLeft: 600, loss: 0.25, at: '2026-03-01T10:14:50Z' });
    expect(await codes(run, 900)).toEqual([]);
  });

  test('shows the last line of a log that has none', async () => {
    const job = await new Run().says(0, [7, '\x1b[32mcompiling\x1b[0m\n']).judge(60);
    expect(job.progress).toBeUndefined();
    expect(job.lastLogLine).toMatchObject({ pod: 'train-master-0', line: 'compiling', at: '2026-03-01T10:00:07.000000000Z' });
  });
});

describe('loss-not-finite', () => {
  const losses = (...values) => new Run().says(0, ...values.map((loss, index) => [index + 1, `step ${index + 1} loss=${loss}`]));

  test('holds from the first of the last five', async () => {
    const job = await losses(1, 'nan', 'inf', 'nan', 'NaN', '-inf').judge(100);
    expect(job.findings[0]).toMatchObject({ code: 'loss-not-finite', since: '2026-03-01T10:00:02Z' });
    expect(job).toMatchObject({ gpusWasted: 4, progress: { lossNotFinite: '-Infinity' } });
  });

  test.each([
    ['four', losses(1, 'nan', 'nan', 'nan', 'nan')],
    ['five that it got over', losses('nan', 'nan', 'nan', 'nan', 'nan', 2)],
    ['one step from eight ranks', losses(1).says(0, ...steps(2, 9, 1, () => 'step 2 loss=nan'))],
    ['a validation loss', new Run().says(0, ...steps(1, 9, 1, (step) => `step ${step} val_loss=nan loss=1.5`))],
  ])('does not hold for %s', async (_name, run) => {
    expect(await codes(run, 100)).toEqual([]);
  });
});

describe('GPU use', () => {
  const NOW = 40 * MINUTE;
  const sampled = (uses, { age = 0, sampledAt = NOW } = {}) => {
    const names = ['master-0', 'worker-0', 'worker-1', 'worker-2'];
    const value = new Map(
      uses.map(([use, peak], place) => [`train-${names[place]}`, { now: [use], peak, sampledAt: START + sampledAt * 1000 }]),
    );
    const checkedAt = START + (NOW - age) * 1000;
    return { gpuUse: { value, checkedAt, freshUntil: checkedAt + 120_000 } };
  };
  const idle = Array(4).fill([0, 0.01]);

  test('finds a job whose GPUs have all been idle', async () => {
    const job = await new Run().judge(NOW, sampled(idle));
    expect(job.findings.map(({ code }) => code)).toContain('gpus-idle');
    expect(job).toMatchObject({ gpusWasted: 4, gpuUse: { mean: 0, idle: 4 } });
  });

  test.each([
    ['one GPU was used', new Run(), sampled([...idle.slice(1), [0, 0.4]])],
    ['one pod has no samples', new Run(), sampled(idle.slice(1))],
    ['the samples do not go back 30 minutes', new Run(), sampled(Array(4).fill([0]))],
    ['the samples are old', new Run(), sampled(idle, { age: 300 })],
    ['the log shows progress', new Run().says(0, ...steps(1, NOW, 60)), sampled(idle)],
  ])('finds nothing if %s', async (_name, run, options) => {
    expect(await codes(run, NOW, options)).toEqual([]);
  });

  test('ignores the samples of an earlier pod of the same name', async () => {
    expect((await new Run().judge(NOW, sampled(idle, { sampledAt: -5 }))).gpuUse).toBeUndefined();
  });

  test('blames a stall on the one rank that is idle, and is not reassured by the others', async () => {
    const job = await new Run().says(0, ...steps(1, 100)).judge(NOW, sampled([[1], [1], [0], [1]]));
    expect(job).toMatchObject({
      diagnosis: { cause: 'rank-stalled', pod: 'train-worker-1' },
      gpuUse: { mean: 0.75, idle: 1, oddPod: 'train-worker-1' },
    });
    expect(job.pods.map(({ gpuUse }) => gpuUse)).toEqual([1, 1, 0, 1]);
  });
});
