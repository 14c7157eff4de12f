import { lossIn } from '../numbers';
import type { Program } from '../program';

export const huggingFace: Program = {
  name: 'Hugging Face Trainer',
  progress: [
    {
      // The step is only in its bar.
      pattern: /\{'loss': (?![^}]{0,500}step': )/,
      read: (_groups, line) => ({ of: 'training', loss: lossIn(line) }),
      examples: [
        ["{'loss': 1.23, 'grad_norm': 0.9, 'learning_rate': 2e-05, 'epoch': 0.4}", { of: 'training', loss: 1.23 }],
        ["{'loss': 'nan', 'grad_norm': 'nan', 'learning_rate': '2e-05', 'epoch': '0.4'}", { of: 'training', loss: NaN }],
      ],
    },
    {
      pattern: /\{'eval_\w+': /,
      read: () => ({ of: 'other' }),
      examples: [["{'eval_loss': nan, 'epoch': 0.4}", { of: 'other' }]],
    },
  ],
  noise: ['  Total optimization steps = 3,600', '  Gradient Accumulation steps = 4'],
};
