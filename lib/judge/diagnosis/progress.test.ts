import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LogCutter, LogPrinter } from '@/lib/sandbox/stand-ins/log-file';
import { at, raised, Run, START, steps, TIMED_OUT } from './run.fixture';
import { trainer } from './trainer.fixture';

const MINUTE = 60;
const codesOf = ({ findings }) => findings.map(({ code }) => code);

/** The log after these writes of `[seconds, text, stream]`. */
function behindRuntime(writes) {
  const cutter = new LogCutter();
  const entries = writes.flatMap(([seconds, text, stream = 'stderr']) =>
    cutter.write({ at: START + seconds * 1000, stream, text }),
  );
  return String(new LogPrinter(new URLSearchParams('timestamps=true'), 0).print(entries));
}

async function judgedAt(settings, options = undefined, now = settings.until) {
  const { step, log } = trainer(settings);
  return { step, job: await new Run(options).raw(0, log).judge(now) };
}

describe('a Trainer behind the container runtime', () => {
  const settings = fc.record({
    seconds: fc.constantFrom(0.06, 0.3, 1, 3, 15, 40),
    steps: fc.integer({ min: 1, max: 1600 }),
    lossEvery: fc.constantFrom(1, 10, 500),
    evalEvery: fc.constantFrom(Infinity, 100, 500, 503),
    warnsAt: fc.subarray([0, 1, 2, 3]),
    isCured: fc.boolean(),
  });

  test('has no finding while it is well, and shows no old step as the current one', async () => {
    const property = fc.asyncProperty(settings, async ({ seconds, steps, ...rest }) => {
      const { step, job } = await judgedAt({ ...rest, until: (steps + 0.5) * seconds, pace: () => seconds });
      expect(codesOf(job)).toEqual([]);
      const { step: shown, isLowerBound, secondsLeft, pause } = job.progress ?? {};
      expect(pause).toBeUndefined();
      if (shown === undefined) return;
      expect(shown).toBeLessThanOrEqual(step);
      if (isLowerBound) expect(secondsLeft).toBeUndefined();
      else expect(step - shown).toBeLessThanOrEqual(4);
    });
    await fc.assert(property, { seed: 11, numRuns: 150 });
  });

  test('is found stalled, or is said to be beyond telling, a quarter of an hour after it hangs', async () => {
    const property = fc.asyncProperty(settings, async ({ seconds, steps, ...rest }) => {
      const until = (steps + 0.5) * seconds;
      const { job } = await judgedAt({ ...rest, until, pace: () => seconds }, undefined, until + 15 * MINUTE);
      expect(codesOf(job).includes('training-stalled')).toBe(job.progress?.cannotTell === undefined);
      if (rest.isCured && steps > 6) expect(codesOf(job)).toEqual(['training-stalled']);
    });
    await fc.assert(property, { seed: 11, numRuns: 150 });
  });

  test('never names a last good step that came after the first NaN', async () => {
    const property = fc.asyncProperty(settings, async ({ seconds, steps: nanFrom, lossEvery, ...rest }) => {
      const until = (nanFrom + 700) * seconds + 2 * MINUTE;
      const { job } = await judgedAt({ ...rest, lossEvery: Math.min(lossEvery, 50), nanFrom, until, pace: () => seconds });
      expect(codesOf(job)).toEqual(['loss-not-finite']);
      expect(Number(/step (\d+)/.exec(job.findings[0].message)?.[1] ?? 0)).toBeLessThan(nanFrom);
    });
    await fc.assert(property, { seed: 11, numRuns: 60 });
  });

  test.each([60, 200, 330, 500])('has no stall %i s after its bar slows from 16 steps a second to 1', async (seconds) => {
    const slowing = { until: 100 + seconds, lossEvery: Infinity, pace: (step) => (step < 1600 ? 1 / 16 : 1) };
    const { job } = await judgedAt(slowing, { annotations: { 'trainwatch/stall-after': '30s' } });
    expect(codesOf(job)).toEqual([]);
  });
});

describe('a pause', () => {
  const stopsAt300 = () => new Run().says(0, ...steps(3, 300, 3));

  test('is shown from two minutes, with the usual time', async () => {
    expect((await stopsAt300().judge(300 + 110)).progress.pause).toBeUndefined();
    expect((await stopsAt300().judge(300 + 130)).progress.pause).toEqual({ seconds: 130, usualSeconds: 3 });
  });

  test('is not shown where such pauses are usual', async () => {
    expect((await new Run().says(0, ...steps(150, 900, 150)).judge(900 + 200)).progress.pause).toBeUndefined();
  });

  test.each([
    ['save', 0, 'Saving checkpoint to /ckpt/300'],
    ['save', 2, 'saving checkpoint at iteration 300 to /ckpt'],
    ['evaluation', 0, '***** Running Evaluation *****'],
    ['evaluation', 0, '***** Evaluating perplexity, Epoch 1/16 *****'],
    ['evaluation', 0, 'Starting validation at step 300'],
    ['save', 0, 'Validation score at step 300 is the best, saving the model'],
  ])('for an announced %s in pod %i gets 30 minutes', async (work, place, line) => {
    const run = () => stopsAt300().says(place, [301, line]);
    expect(await run().judge(300 + 29 * MINUTE)).toMatchObject({ findings: [], progress: { pause: { for: work } } });
    expect((await run().judge(300 + 31 * MINUTE)).findings[0].message).toContain(`${work}, and its pods still run`);
  });

  test.each([
    ['has ended', stopsAt300().says(1, [301, 'Saving checkpoint'], [310, 'Saved checkpoint to /ckpt'])],
    [
      'was followed by an evaluation that ended',
      stopsAt300().says(0, [301, 'Saving checkpoint'], [310, 'Finished evaluating step 300']),
    ],
    ['was followed by steps', stopsAt300().says(1, [200, 'Saving checkpoint'])],
    ['came just before the last step', stopsAt300().says(0, [299.9, 'Saving checkpoint'])],
  ])('gets ten minutes after a save that %s', async (_name, run) => {
    expect(codesOf(await run.judge(300 + 11 * MINUTE))).toEqual(['training-stalled']);
  });

  test("gets ten minutes after an evaluation's result", async () => {
    const run = stopsAt300().says(0, [305, 'Validating at step 102: accuracy=0.91']);
    expect(codesOf(await run.judge(305 + 11 * MINUTE))).toEqual(['training-stalled']);
  });

  test('is no stall while an evaluation counts in a form of its own', async () => {
    const run = stopsAt300().says(0, ...steps(310, 3600, 30, (done) => `Inference done ${done}/5000. ETA=0:10:01`));
    expect(codesOf(await run.judge(3600))).toEqual([]);
  });

  test('is a stall at ten minutes, after a long evaluation that counted', async () => {
    const run = stopsAt300().says(0, ...steps(310, 1800, 10, (done) => `Evaluating iter ${done}/5000`), ...steps(1801, 1860));
    expect((await run.judge(1860)).progress.cannotTell).toBeUndefined();
    expect(codesOf(await run.judge(1860 + 11 * MINUTE))).toEqual(['training-stalled']);
  });

  test('is a stall at ten minutes in an evaluation that has counted', async () => {
    const run = stopsAt300().says(0, ...steps(310, 400, 10, (done) => `Evaluating iter ${done}/5000`));
    expect(codesOf(await run.judge(400 + 11 * MINUTE))).toEqual(['training-stalled']);
  });

  test('is no stall between rare steps, once other work has stopped counting', async () => {
    const run = new Run().says(0, ...steps(900, 3600, 900), ...steps(30, 3600, 60, (done) => `Tokenizing shard ${done}/89`));
    expect(codesOf(await run.judge(3600 + 14 * MINUTE))).toEqual([]);
  });

  test('may be an evaluation that takes longer, as its finding says', async () => {
    const run = stopsAt300().says(0, [301, 'Training completed.'], [302, '***** Running Prediction *****']);
    expect((await run.judge(300 + 31 * MINUTE)).findings[0].nextStep).toMatch(/^A longer evaluation would look the same/);
  });

  test('quotes the wait that a log has told of since', async () => {
    const run = stopsAt300().says(1, [900, 'Lock 7 not acquired on /cache/a.lock']).says(2, [950, 'alive']);
    expect((await run.judge(1000)).findings[0].evidence.at(-1)).toContain('train-worker-0: Lock 7 not acquired');
  });

  test('may be a save, until the peers have timed out', async () => {
    const adviceOn = async (run) => (await run.judge(1000)).findings[0].nextStep;
    expect(await adviceOn(stopsAt300())).toContain('would look the same');
    expect(await adviceOn(stopsAt300().says(1, [900, raised(1, TIMED_OUT)]))).not.toContain('would look the same');
  });

  test('calls for an earlier checkpoint where the loss had become NaN', async () => {
    const { findings } = await stopsAt300()
      .says(0, ...steps(301, 310, 1, (step) => `step ${step} loss=nan`))
      .judge(1000);
    expect(findings.find(({ code }) => code === 'training-stalled').nextStep).toContain('a checkpoint with a finite loss');
  });

  test('after the training gets 30 minutes for a last save', async () => {
    const run = () => stopsAt300().says(0, [301, 'Training completed! Saving trained model to ./out']);
    expect(codesOf(await run().judge(300 + 29 * MINUTE))).toEqual([]);
    expect((await run().judge(300 + 31 * MINUTE)).findings[0].message).toContain('The training is done');
  });

  test('is not put off by a bar that another pod left behind at the start', async () => {
    const bar = [0, 3, 6, 9].map((step) => `\r 10%|█ | ${step}/12 [0${step}:00<03:00, 60s/it]`).join('');
    const run = new Run().says(0, ...steps(600, 1800)).says(2, [560, bar]);
    expect(codesOf(await run.judge(1800 + 11 * MINUTE))).toEqual(['training-stalled']);
  });

  test('is not taken for the end of the training because of what another pod said before it', async () => {
    const { findings } = await stopsAt300().says(1, [1, 'Training complete.']).judge(1000);
    expect(findings[0].message).toBe('The training stopped advancing at step 102 of 5000, and its pods still run.');
  });

  test('is no stall between the bursts of a buffered program', async () => {
    const burst = steps(1, 100).map(([, line]) => [20 * MINUTE, line]);
    const job = await new Run().says(0, ...burst).judge(39 * MINUTE);
    expect(job).toMatchObject({ findings: [], progress: { cannotTell: expect.stringContaining('PYTHONUNBUFFERED=1') } });
  });

  test('after the last step calls for no restart', async () => {
    const { findings } = await new Run().says(0, ...steps(1, 60, 1, (step) => `step ${step}/60 loss=2`)).judge(900);
    expect(findings[0].nextStep).toContain('nothing needs to be trained again');
  });
});

describe('a second training in one log', () => {
  const loss = () => "{'loss': 1.2, 'grad_norm': 0.9}";
  const bar = [0, 200, 400, 600].map((step) => `\r 10%|█ | ${step}/600 [${step / 100 || '0'}:00<00:00, 1.6it/s]`).join('');
  const firstIsDone = () => new Run().says(0, ...steps(10, 360, 10, loss), [361, `{'train_runtime': 360}\n${bar}`]);

  test("has neither the first one's step nor its pace", async () => {
    const job = await firstIsDone()
      .says(0, ...steps(400, 1600, 60, loss))
      .judge(1610);
    expect(job).toMatchObject({ findings: [], progress: { loss: 1.2, step: undefined, secondsLeft: undefined } });
  });

  test('is no stall while its bar is held back, if the log announces it', async () => {
    const job = await firstIsDone().says(0, [400, '***** Running training *****']).judge(1600);
    expect(job).toMatchObject({ findings: [], progress: { cannotTell: expect.stringContaining('TQDM_POSITION') } });
  });

  test("does not have the first one's NaN", async () => {
    const run = new Run().says(0, ...steps(10, 360, 10, () => "{'loss': nan}"), [361, "{'train_runtime': 360}"]);
    expect(codesOf(await run.says(0, [400, '***** Running training *****']).judge(500))).toEqual([]);
  });

  test('is not failed by an error that the first one survived', async () => {
    const run = firstIsDone().says(
      0,
      [100, raised(0, 'torch.OutOfMemoryError: CUDA out of memory.')],
      [400, '***** Running training *****'],
    );
    const { diagnosis } = await run.dies(1, 410, raised(1, 'KeyError: 1')).othersDie(1, 420).judge();
    expect(diagnosis.message).toContain('KeyError');
  });

  test.each([
    ['losses that were buffered', [loss(), loss(), loss()].join('\n')],
    ["a logger's summary", 'wandb: train/loss 0.5123'],
  ])('is not seen in %s', async (_name, lines) => {
    expect((await firstIsDone().says(0, [400, lines]).judge(420)).progress.step).toBe(600);
  });
});

test("Keras's next epoch does not have the last one's step", async () => {
  const run = new Run().says(0, [1, 'Epoch 1/9'], [60, '117/117 - 59s - loss: 2.06'], [61, 'Epoch 2/9']);
  expect((await run.judge(90)).progress).toMatchObject({ epoch: 2, step: 0, isLowerBound: true });
});

describe("Keras's bar", () => {
  const time = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
  const keras2 = (step, left) => `${step}/6000 [====>.........................] - ETA: ${time(left)} - loss: 0.9`;
  const keras3 = (step, left) => `${step}/6000 ━━━━━━━━━━━━━━━━━━━━ ${time(left)} 1s/step - loss: 0.9`;
  const drawn = (draw, pace, until) =>
    new Run().raw(0, behindRuntime(steps(1, until).map(([step]) => [step * pace, `\r${draw(step, (6000 - step) * pace)}`])));

  test('is no stall where its pace is rounded down to a second', async () => {
    expect(codesOf(await drawn(keras3, 1.4, 5000).judge(5000 * 1.4))).toEqual([]);
  });

  test('shows a hang late in an epoch, where a second of the time left stands for many', async () => {
    expect(codesOf(await drawn(keras2, 0.3, 5700).judge(5700 * 0.3 + 14 * MINUTE))).toEqual(['training-stalled']);
  });
});

test('a bar that was held back does not take back the step that a line has given', async () => {
  const writes = steps(1, 400).flatMap(([step]) => [
    [step, `\rTrain: 10%|█         | ${step}/900 [${new Date(step * 1000).toISOString().slice(14, 19)}<10:00,  1.00s/it]`],
    ...(step % 20 === 0 ? [[step, `{'loss': 2.1, 'global_step/max_steps': '${step}/900'}\n`, 'stdout']] : []),
  ]);
  for (const now of [350, 355, 360, 375, 400]) {
    const { progress } = await new Run().raw(0, behindRuntime(writes.filter(([second]) => second <= now))).judge(now);
    expect(progress.step).toBe(now - (now % 20));
  }
});

describe('cannotTell', () => {
  test.each([
    ['before ten minutes', new Run(), 9 * MINUTE],
    ['for a job that opts out', new Run({ annotations: { 'trainwatch/stall-after': 'never' } }), 900],
    ['for a log with a line to a step', new Run().says(0, ...steps(1, 899)), 900],
  ])('is absent %s', async (_name, run, now) => {
    expect((await run.judge(now)).progress?.cannotTell).toBeUndefined();
  });

  test.each([
    ['TQDM_POSITION=-1', new Run()],
    ['process_position=1', new Run().says(0, [5, 'GPU available: True (cuda), used: True'])],
    ['trainwatch/progress-pattern', new Run().says(0, ...steps(1, 899, 5, (round) => `round ${round}`))],
    ['--timestamps', new Run().raw(0, 'step 1 loss=2\nstep 2 loss=2\nstep 3 loss=2\n')],
  ])('names %s', async (cure, run) => {
    expect((await run.judge(900)).progress.cannotTell).toContain(cure);
  });
});

describe('training-slowed', () => {
  /** Each phase is so many steps of so many seconds. A text is a line between two steps. */
  function paced(...phases) {
    let [now, step] = [0, 0];
    const entries = phases.flatMap((phase) =>
      typeof phase === 'string'
        ? [[now + 0.5, phase]]
        : Array.from({ length: phase[0] }, () => [(now += phase[1]), `step ${++step} loss=2`]),
    );
    return new Run().says(0, ...entries).judge(now + 1);
  }

  test('holds after ten minutes at under a third of the pace, and wastes no GPU', async () => {
    const job = await paced([200, 1], [170, 4]);
    expect(job).toMatchObject({ gpusWasted: 0, diagnosis: undefined, progress: { secondsLeft: undefined } });
    expect(job.findings).toMatchObject([{ code: 'training-slowed', message: 'The training is 4 times slower than it was.' }]);
    expect(job.findings[0].evidence[0]).toBe('A step took 1 s, and now takes 4 s.');
  });

  test.each([
    [
      'nine minutes',
      [
        [200, 1],
        [135, 4],
      ],
    ],
    [
      'half the pace',
      [
        [200, 1],
        [900, 2],
      ],
    ],
    [
      'one long pause',
      [
        [200, 1],
        [1, 590],
        [3, 20],
      ],
    ],
    [
      'a pace that it came back from',
      [
        [200, 1],
        [170, 4],
        [20, 1],
      ],
    ],
    [
      'a slow start',
      [
        [20, 60],
        [900, 1],
      ],
    ],
    ['a batch that grows', [1, 2, 3, 4, 6, 8, 12].map((seconds) => [200, seconds])],
    [
      'announced saves',
      [
        [200, 1],
        ...Array(5)
          .fill(['Saving checkpoint', [1, 200]])
          .flat(),
      ],
    ],
  ])('does not hold for %s', async (_name, phases) => {
    expect(codesOf(await paced(...phases))).toEqual([]);
  });
});

describe('training-not-started', () => {
  const repeats = (line, to = 900, run = new Run()) => run.says(1, ...steps(10, to, 10, line));
  const retry = (attempt) =>
    `12:00:${attempt % 60 || 10} Attempt ${attempt}: could not connect to data-server:9000\nRetrying in 10 s`;

  test('quotes the error, and counts the GPUs as wasted', async () => {
    const job = await repeats(retry).judge(900);
    expect(job).toMatchObject({ gpusWasted: 4, findings: [{ code: 'training-not-started' }] });
    expect(job.findings[0].message).toContain('could not connect to data-server:9000');
  });

  test.each([
    [
      'a traceback',
      () => 'Traceback (most recent call last):\n  File "a.py", line 2, in load\nConnectionRefusedError: [Errno 111]',
    ],
    ['a wait with a new id', (count) => `Start master session ca55f83e1107${count}\nWaiting for model to be ready.`],
    ["a shell's traced loop", (count) => `ssh: Could not resolve hostname a\n+ tries=${count}\n+ '[' ${count} -ge 900 ']'`],
    ['an error with a Unix time', (count) => `Failed to connect\n{"created":"@${1772359200 + count}.5","grpc_status":14}`],
    ['a lock', () => 'Lock 7 not acquired on /cache/a.lock, waiting 0.05 seconds ...'],
    ['trials that are all pending', () => '== Status ==\nNumber of trials: 1/1 (1 PENDING)'],
  ])('holds for %s, printed again and again', async (_name, again) => {
    expect(codesOf(await repeats(again).judge(900))).toEqual(['training-not-started']);
  });

  test.each([
    ['nine minutes', repeats(retry, 540), 540],
    ['a wait that has stopped', repeats(retry, 500), 900],
    ['steps in another pod', repeats(retry).says(0, ...steps(1, 899)), 900],
    ['other work in another pod', repeats(retry).says(0, ...steps(1, 899, 20, (shard) => `prepared shard ${shard}`)), 900],
    ['progress of an unknown form', repeats((round) => `${retry(round)}\nround ${round}, error 0.5`), 900],
    ['a traced script that advances', repeats((shard) => `+ cp shard-${shard} /data\ncp: cannot preserve ownership`), 900],
    ['a logger that is down', repeats(() => 'wandb: Network error (ConnectionError), entering retry loop.'), 900],
    ['a compilation', repeats(() => 'Another process must be compiling, been waiting for: 10.0 minutes'), 900],
    ['a set-up that names new things', repeats((shard) => `Waiting for shard ${String.fromCharCode(1000 + shard)}`), 900],
    ['a download that advances', repeats((done) => `Waiting for the download (${done} GB of 900 GB)`), 900],
    ['Lightning', repeats(retry).says(0, [5, 'GPU available: True (cuda), used: True']), 900],
  ])('does not hold for %s', async (_name, run, now) => {
    expect(codesOf(await run.judge(now))).toEqual([]);
  });
});

test('the step that a rank prints when its collective is aborted does not count', async () => {
  const run = new Run()
    .says(0, ...steps(1, 23), [84, 'step 24/5000 loss=0.7'])
    .dies(2, 24, raised(2, 'KeyError: 1'))
    .othersDie(2, 85);
  expect((await run.judge()).progress).toMatchObject({ step: 23, loss: 2.5, at: at(23).replace('.000', '') });
});

test('loss-not-finite counts one loss that eight ranks print as one', async () => {
  const ranks = Array.from({ length: 8 }, (_, rank) => [10 + rank / 1000, `[rank${rank}]: epoch 0 loss: nan`]);
  expect(codesOf(await new Run().says(0, ...ranks).judge(100))).toEqual([]);
});

test.each([
  ['critic/vf_loss:nan - actor/pg_loss:0.013', 'The loss is NaN'],
  [
    'consumed samples: 9 | loss scale: 1.0 | number of skipped iterations: 1 | number of nan iterations: 0',
    'Every step is skipped',
  ],
])('loss-not-finite holds for %s', async (figures, words) => {
  const { findings } = await new Run().says(0, ...steps(1, 90, 1, (step) => `iteration ${step}/ 900 | ${figures}`)).judge(100);
  expect(findings[0].message).toContain(words);
});

test('loss-not-finite does not take the first loss that was read for the first bad one', async () => {
  const { findings } = await new Run().says(0, ...steps(400, 500, 1, (step) => `step ${step} loss=nan`)).judge(600);
  expect(findings[0].message).toBe('The loss is NaN, and the job still runs.');
  expect(findings[0].evidence[0]).toContain('may have begun earlier');
});

describe('the last save', () => {
  test.each([
    ['is the step at which the log says that it saved', 'Checkpoint saved', 3, { step: 20 }],
    ['is the step that the line names', 'Saving model checkpoint to /out/checkpoint-18', 3, { step: 18 }],
    ['is not one that has begun, and that no step has followed', 'Saving model checkpoint to /out/checkpoint-20', 0, undefined],
    ['is not the end of an evaluation', 'Evaluation finished', 3, undefined],
  ])('%s', async (_, line, stepsAfter, expected) => {
    const step = (number) => [number * 10, `step ${number}/5000 loss=2.5\n`];
    const before = Array.from({ length: 20 }, (_, index) => step(index + 1));
    const after = Array.from({ length: stepsAfter }, (_, index) => step(index + 21));
    const { progress } = await new Run().raw(0, behindRuntime([...before, [201, `${line}\n`], ...after])).judge(240);
    expect(progress.lastSave).toEqual(expected && { ...expected, at: at(201).replace('.000', '') });
  });
});
