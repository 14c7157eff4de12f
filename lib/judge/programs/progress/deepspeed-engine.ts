import { numberOf } from '../numbers';
import type { Program } from '../program';

export const deepspeedEngine: Program = {
  name: "DeepSpeed's engine",
  progress: [
    {
      pattern: /\] step=(?<step>\d+), skipped=\d+/,
      read: ({ step }) => ({ of: 'training', step: numberOf(step) }),
      examples: [['[Rank 0] step=850, skipped=2, lr=[0.0001], mom=[(0.9, 0.95)]', { of: 'training', step: 850 }]],
    },
    {
      // This count starts again after a resume, so it shows work and is not the step.
      pattern: /\/micro_step=\d+\/global_step=(?<step>\d+),/,
      read: ({ step }) => ({ of: 'pulse', step: numberOf(step) }),
      examples: [['epoch=0/micro_step=3400/global_step=850, RunningAvgSamplesPerSec=409.2', { of: 'pulse', step: 850 }]],
    },
  ],
};
