import { lossIn, numberOf } from '../numbers';
import type { Program } from '../program';

export const megatron: Program = {
  name: 'Megatron-LM',
  progress: [
    {
      pattern: /iteration +(?<step>\d+)\/ *(?<total>\d+) \| consumed samples/,
      read: ({ step, total }, line) => ({ of: 'training', step: numberOf(step), total: numberOf(total), loss: lossIn(line) }),
      examples: [
        [
          ' [2026-03-01 10:00:00] iteration      500/   60000 | consumed samples: 128000 | lm loss: 4.861E+00 | loss scale: 1.0 | number of nan iterations:   0 |',
          { of: 'training', step: 500, total: 60000, loss: 4.861 },
        ],
        [
          ' iteration        2/   60000 | consumed samples: 512 | loss scale: 65536.0 | number of skipped iterations:   1 |',
          { of: 'training', step: 2, total: 60000 },
        ],
      ],
    },
  ],
  noise: [
    'saving checkpoint at iteration    1500 to /checkpoints',
    ' validation loss at iteration 1000 | lm loss value: 4.1E+00 |',
  ],
};
