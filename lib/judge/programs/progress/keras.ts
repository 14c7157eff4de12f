import { lossIn, numberOf, secondsOf } from '../numbers';
import type { Program } from '../program';

export const keras: Program = {
  name: 'Keras',
  progress: [
    {
      pattern:
        /^ *(?<step>\d+)\/(?<total>\d+) (?:━+|\[[=>.]+\]|-) (?:- )?(?:ETA: )?(?<time>\d[\d:]{0,10})s?(?: \d+[mu]?s\/step)?/,
      read({ step, total, time }, line) {
        const [done = 0, all = 0, seconds = 0] = [numberOf(step), numberOf(total), secondsOf(time)];
        const loss = lossIn(line);
        // Until the last step, the time is what is left at the pace since the first. The printed pace is too coarse: 1.4 s is `1s`.
        const elapsed = done < all ? (Math.max(0, done - 1) * seconds) / (all - done) : seconds;
        return { of: loss === undefined ? 'other' : 'training', step: done, total: all, loss, elapsed, drawnBy: 'keras' };
      },
      examples: [
        [
          '46/91 ━━━━━━━━━━ 58s 1s/step - loss: 0.91',
          { of: 'training', step: 46, total: 91, loss: 0.91, elapsed: 58, drawnBy: 'keras' },
        ],
        [
          '400/400 - 96s - loss: 0.41 - val_loss: 0.5',
          { of: 'training', step: 400, total: 400, loss: 0.41, elapsed: 96, drawnBy: 'keras' },
        ],
        [
          ' 10/70 [===>......] - ETA: 2:00 - loss: nan',
          { of: 'training', step: 10, total: 70, loss: NaN, elapsed: 18, drawnBy: 'keras' },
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
