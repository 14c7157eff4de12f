import { lossIn, numberOf, secondsOf } from '../numbers';
import type { Program } from '../program';

/** Its other bar is tqdm's. */
export const lightning: Program = {
  name: 'Lightning',
  progress: [
    {
      // The bar that it draws where rich is installed.
      pattern:
        /^(?:Epoch (?<epoch>\d+)\/-?\d+|Validation|Testing|Sanity Checking) {1,20}[━╸╺ ]{5,80}(?<step>\d+)\/(?:(?<total>\d+)|--) {1,8}(?<elapsed>\d[\d:]{4,10}) • .{0,500}/,
      read({ epoch, step, total, elapsed }, line) {
        const counts = { step: numberOf(step), total: numberOf(total), elapsed: secondsOf(elapsed) };
        if (!epoch) return { of: 'other', ...counts };
        return { of: 'training', ...counts, epoch: numberOf(epoch), loss: lossIn(line), drawnBy: 'lightning' };
      },
      examples: [
        [
          'Epoch 0/19 ━━━━━╺━━━━━━━━━━━ 30/100 0:00:06 • 0:00:15 4.94it/s v_num: 0.000 train_loss: 2.236',
          { of: 'training', epoch: 0, step: 30, total: 100, elapsed: 6, loss: 2.236, drawnBy: 'lightning' },
        ],
        ['Validation ━━━━━━━╸━━━━━━━━━ 2/5    0:00:01 • 0:00:01 3.34it/s', { of: 'other', step: 2, total: 5, elapsed: 1 }],
      ],
    },
  ],
  announcements: [
    { stage: 'done', pattern: /`Trainer\.fit` stopped: /i, examples: ['`Trainer.fit` stopped: `max_epochs=3` reached.'] },
    {
      stage: 'lightning',
      pattern: /GPU available: \w{4,5}[ ,].{0,20}used: |LOCAL_RANK: \d+ - CUDA_VISIBLE_DEVICES/i,
      examples: ['GPU available: True (cuda), used: True', 'LOCAL_RANK: 0 - CUDA_VISIBLE_DEVICES: [0]'],
    },
  ],
};
