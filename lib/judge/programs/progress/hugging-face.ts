import { hasNanGradient, lossIn, numberOf } from '../numbers';
import type { Program } from '../program';

export const huggingFace: Program = {
  name: 'Hugging Face Trainer',
  progress: [
    {
      // ms-swift adds the step.
      pattern: /'global_step\/max_steps': '(?<step>\d+)\/(?<total>\d+)'/,
      read: ({ step, total }, line) =>
        line.includes("{'loss': ")
          ? {
              of: 'training',
              step: numberOf(step),
              total: numberOf(total),
              loss: lossIn(line),
              hasNanGradient: hasNanGradient(line),
            }
          : undefined,
      examples: [
        [
          "{'loss': 2.09, 'grad_norm': 6.08, 'epoch': 0.0, 'global_step/max_steps': '5/2046', 'percentage': '0.24%'}",
          { of: 'training', step: 5, total: 2046, loss: 2.09 },
        ],
        ["{'eval_loss': 0.28, 'epoch': 0.6, 'global_step/max_steps': '800/2046'}", { of: 'other' }],
      ],
    },
    {
      // The step is only in its bar.
      pattern: /\{'loss': (?![^}]{0,500}step': )/,
      read: (_groups, line) => ({ of: 'training', loss: lossIn(line), hasNanGradient: hasNanGradient(line) }),
      examples: [
        ["{'loss': 1.23, 'grad_norm': 0.9, 'learning_rate': 2e-05, 'epoch': 0.4}", { of: 'training', loss: 1.23 }],
        ["{'loss': '0', 'grad_norm': 'nan', 'epoch': '0.4'}", { of: 'training', loss: NaN, hasNanGradient: true }],
        ["{'loss': '7.6', 'grad_norm': 'nan', 'epoch': '0.4'}", { of: 'training', loss: 7.6, hasNanGradient: true }],
        ["{'loss': 0.0, 'grad_norm': 0.0, 'reward': 1.0}", { of: 'training', loss: 0 }],
      ],
    },
    {
      // Its loss is the mean of the whole run.
      pattern: /\{'train_runtime': /,
      read: () => ({ of: 'pulse' }),
      examples: [["{'train_runtime': 24.41, 'train_loss': 7.031, 'epoch': 0.0048}", { of: 'pulse' }]],
    },
    {
      pattern: /\{'eval_\w+': /,
      read: () => ({ of: 'other' }),
      examples: [["{'eval_loss': nan, 'epoch': 0.4}", { of: 'other' }]],
    },
  ],
  announcements: [
    { stage: 'begins', pattern: /\* Running training \*/i, examples: ['***** Running training *****'] },
    {
      stage: 'weights',
      pattern: /Writing model shards: |Model weights saved in /i,
      examples: [
        'Writing model shards: 100%|██████████| 1/1 [00:00<00:00, 91.77it/s]',
        'Model weights saved in out/model.safetensors',
      ],
    },
    {
      stage: 'done',
      pattern: /'train_runtime': |Training completed\. Do not forget/i,
      examples: ["{'train_runtime': '24.41', 'train_loss': '7.03', 'epoch': '0.0048'}"],
    },
  ],
  noise: ['  Total optimization steps = 3,600', '  Gradient Accumulation steps = 4'],
};
