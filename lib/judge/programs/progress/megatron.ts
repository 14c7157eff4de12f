import { hasNanGradient, lossIn, numberOf } from '../numbers';
import type { Program } from '../program';

export const hasSkippedSteps = (line: string): boolean => /number of skipped iterations: +[1-9]/.test(line);

/** It leaves out a loss that is NaN. It does that too for steps that it skips while it looks for an fp16 loss scale, down to 1. */
function missingLossIn(line: string): number | undefined {
  if (/number of nan iterations: +[1-9]/.test(line)) return NaN;
  const scale = hasSkippedSteps(line) ? /loss scale: ([\d.]{1,20})/.exec(line)?.[1] : undefined;
  return (scale ? Number(scale) <= 1 : hasNanGradient(line)) ? NaN : undefined;
}

export const megatron: Program = {
  name: 'Megatron-LM and GPT-NeoX',
  progress: [
    {
      pattern: /iteration +(?<step>\d+)\/ *(?<total>\d+) \| (?:consumed samples|elapsed time per iteration)/,
      read: ({ step, total }, line) => ({
        of: 'training',
        step: numberOf(step),
        total: numberOf(total),
        loss: lossIn(line) ?? missingLossIn(line),
      }),
      examples: [
        [
          ' samples/sec: 85.3 | iteration      480/  320000 | elapsed time per iteration (ms): 3001.2 | lm_loss: NAN | loss scale: 1.0 |',
          { of: 'training', step: 480, total: 320000, loss: NaN },
        ],
        [
          ' [2026-03-01 10:00:00] iteration      500/   60000 | consumed samples: 128000 | lm loss: 4.861E+00 | loss scale: 1.0 | number of nan iterations:   0 |',
          { of: 'training', step: 500, total: 60000, loss: 4.861 },
        ],
        [
          ' iteration        2/   60000 | consumed samples: 512 | loss scale: 65536.0 | number of skipped iterations:   1 |',
          { of: 'training', step: 2, total: 60000 },
        ],
        [
          ' iteration 3/ 60000 | consumed samples: 768 | loss scale: 32768.0 | grad norm: nan | number of skipped iterations: 1 | number of nan iterations: 0 |',
          { of: 'training', step: 3, total: 60000 },
        ],
        [
          ' iteration 900/ 60000 | consumed samples: 512 | loss scale: 1.0 | grad norm: nan | number of skipped iterations: 0 | number of nan iterations: 0 |',
          { of: 'training', step: 900, total: 60000, loss: NaN },
        ],
        [
          ' iteration 900/ 60000 | consumed samples: 512 | loss scale: 1.0 | number of skipped iterations: 1 | number of nan iterations: 0 |',
          { of: 'training', step: 900, total: 60000, loss: NaN },
        ],
        [
          ' iteration 900/ 60000 | consumed samples: 512 | loss scale: 1.0 | number of skipped iterations: 10 | number of nan iterations: 10 |',
          { of: 'training', step: 900, total: 60000, loss: NaN },
        ],
      ],
    },
  ],
  announcements: [
    {
      stage: 'done',
      pattern: /\[after training is done\]/i,
      examples: ['[after training is done] datetime: 2026-03-01 10:00:00'],
    },
  ],
  noise: [
    'saving checkpoint at iteration    1500 to /checkpoints',
    ' validation loss at iteration 1000 | lm loss value: 4.1E+00 |',
  ],
};
