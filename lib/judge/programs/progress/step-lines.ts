// Trainers whose step lines have too few words for the general forms.
import { lossIn, numberOf } from '../numbers';
import type { Advance, Groups, Program } from '../program';

const read = ({ epoch, step, total, loss }: Groups, line: string): Advance => ({
  of: 'training',
  epoch: numberOf(epoch),
  step: numberOf(step),
  total: numberOf(total),
  loss: numberOf(loss) ?? lossIn(line),
});

export const stepLines: Program = {
  name: 'Composer, fairseq, timm, Ray Train, and TensorFlow’s examples and benchmarks',
  progress: [
    {
      pattern: /^\[batch=(?<step>\d+)\/(?<total>\d+)\]:?$/,
      read,
      examples: [['[batch=100/4800]:', { of: 'training', step: 100, total: 4800 }]],
    },
    {
      pattern: /\| train_inner \| epoch (?<epoch>\d+): +(?<step>\d+) \/ (?<total>\d+) /,
      read,
      examples: [
        [
          '2026-03-01 10:09:20 | INFO | train_inner | epoch 001:   1800 / 4000 loss=1.62, nll_loss=1.5, num_updates=1800',
          { of: 'training', epoch: 1, step: 1800, total: 4000, loss: 1.62 },
        ],
      ],
    },
    {
      pattern: /\bTrain: (?<epoch>\d+) \[ *(?<step>\d+)\/(?<total>\d+) /,
      read,
      examples: [
        ['Train: 3 [ 800/1251 ( 63%)]  Loss: nan (nan)', { of: 'training', epoch: 3, step: 800, total: 1251, loss: NaN }],
      ],
    },
    {
      pattern: /^Training finished iteration (?<step>\d+) at /,
      read,
      examples: [
        ['Training finished iteration 30 at 2026-03-01 10:20:20. Total running time: 30min', { of: 'training', step: 30 }],
      ],
    },
    {
      pattern: /training step \d+ done \(global step: (?<step>\d+)\)/,
      read,
      examples: [['1772359200.720650: Worker 0: training step 41 done (global step: 80)', { of: 'training', step: 80 }]],
    },
    {
      pattern: /^(?<step>\d+)\s+images\/sec: [\d.]+ \+\/- [\d.]+ \(jitter = [\d.]+\)\s+(?<loss>nan|[\d.]+)/,
      read,
      examples: [['480\timages/sec: 312.4 +/- 0.3 (jitter = 1.2)\t7.902', { of: 'training', step: 480, loss: 7.902 }]],
    },
  ],
};
