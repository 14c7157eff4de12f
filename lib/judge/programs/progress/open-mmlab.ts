import { hasNanGradient, lossIn, numberOf } from '../numbers';
import type { Advance, Groups, Program } from '../program';

function read({ mode = 'train', epoch, step, total }: Groups, line: string): Advance {
  const counts = { step: numberOf(step), total: numberOf(total) };
  if (mode !== 'train') return { of: 'other', ...counts };
  return { of: 'training', ...counts, epoch: numberOf(epoch), loss: lossIn(line), hasNanGradient: hasNanGradient(line) };
}

export const openMmlab: Program = {
  name: 'MMEngine and MMCV',
  progress: [
    {
      pattern:
        /\b(?:Epoch|Iter)(?:\((?<mode>train|val|test)\))? {1,12}(?:\[(?<epoch>\d+)\])?\[ {0,12}(?<step>\d+)(?:\/(?<total>\d+))?\]/,
      // `Epoch [2/5]` is a plain loop's count of epochs.
      read: (groups, line) => ((groups.mode ?? groups.epoch ?? line.includes('Iter [')) ? read(groups, line) : undefined),
      examples: [
        [
          '12/25 10:01:00 - mmengine - INFO - Epoch(train)  [1][ 50/400]  lr: 4.0000e-03  eta: 9:39:15  loss: 1.8800  loss_cls: 0.5120',
          { of: 'training', epoch: 1, step: 50, total: 400, loss: 1.88 },
        ],
        [
          '12/25 10:01:00 - mmengine - INFO - Iter(train) [   50/80000]  lr: 9.9e-03  loss: nan  decode.loss_ce: 0.5',
          { of: 'training', step: 50, total: 80000, loss: NaN },
        ],
        ['12/25 10:01:00 - mmengine - INFO - Epoch(val) [3][ 50/625]    eta: 0:01:02', { of: 'other', step: 50, total: 625 }],
        [
          'mmdet - INFO - Epoch [12][300/3953]\tlr: 3.604e-06, loss_cls: 0.2271, loss: 4.5500, grad_norm: nan',
          { of: 'training', epoch: 12, step: 300, total: 3953, loss: 4.55, hasNanGradient: true },
        ],
        [
          'mmseg - INFO - Iter [50/160000]\tdecode.loss_ce: 1.2, loss: 1.7',
          { of: 'training', step: 50, total: 160000, loss: 1.7 },
        ],
        ['mmdet - INFO - Epoch(val) [12][5000]\tbbox_mAP: 0.37', { of: 'other', step: 5000 }],
      ],
    },
    {
      // MMCV's bar for an evaluation.
      pattern: /\] (?<step>\d+)\/(?<total>\d+), [\d.]{1,12} task\/s, elapsed: (?<elapsed>\d+)s, ETA: {1,12}\d+s/,
      read: ({ step, total, elapsed }) => ({
        of: 'other',
        step: numberOf(step),
        total: numberOf(total),
        elapsed: numberOf(elapsed),
      }),
      examples: [
        ['[>>>>      ] 2000/5000, 41.2 task/s, elapsed: 49s, ETA:    73s', { of: 'other', step: 2000, total: 5000, elapsed: 49 }],
      ],
    },
  ],
};
