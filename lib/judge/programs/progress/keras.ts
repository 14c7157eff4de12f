import { lossIn, numberOf, secondsOf } from '../numbers';
import type { Program } from '../program';

const UNITS: Partial<Record<string, number>> = { s: 1, ms: 1e-3, us: 1e-6 };

export const keras: Program = {
  name: 'Keras',
  progress: [
    {
      pattern:
        /^ *(?<step>\d+)\/(?<total>\d+) (?:━+|\[[=>.]+\]|-) (?:- )?(?:ETA: )?(?:\d+s|[\d:]+)(?: (?<pace>\d+)(?<unit>s|ms|us)\/step)?/,
      read({ step, total, pace, unit = '' }, line) {
        const [done = 0, all = 0] = [numberOf(step), numberOf(total)];
        const loss = lossIn(line);
        // Keras prints no elapsed time, so it is worked out from the pace, or from the time left.
        const left = secondsOf(/ETA: ([\d:]+)/.exec(line)?.[1]) ?? 0;
        const secondsPerStep = pace ? Number(pace) * (UNITS[unit] ?? 0) : left / Math.max(1, all - done);
        const of = loss === undefined ? 'other' : 'training';
        return { of, step: done, total: all, loss, elapsed: done * secondsPerStep, drawnBy: 'keras' };
      },
      examples: [
        [
          '45/90 ━━━━━━━━━━ 58s 1s/step - loss: 0.91',
          { of: 'training', step: 45, total: 90, loss: 0.91, elapsed: 45, drawnBy: 'keras' },
        ],
        [
          '400/400 - 96s - loss: 0.41 - val_loss: 0.5',
          { of: 'training', step: 400, total: 400, loss: 0.41, elapsed: 0, drawnBy: 'keras' },
        ],
        [
          ' 10/70 [===>......] - ETA: 2:00 - loss: nan',
          { of: 'training', step: 10, total: 70, loss: NaN, elapsed: 20, drawnBy: 'keras' },
        ],
      ],
    },
    {
      pattern: /^Epoch (?<epoch>\d+)\/\d+$/,
      read: ({ epoch }) => ({ of: 'training', epoch: numberOf(epoch) }),
      examples: [['Epoch 3/60', { of: 'training', epoch: 3 }]],
    },
  ],
};
