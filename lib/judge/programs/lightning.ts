import type { Program } from './program';

export const lightning: Program = {
  name: 'Lightning',
  signatures: [
    {
      // Its rank is not always the process's own.
      role: 'exit',
      pattern: /\[rank: \d+\] Received (?<signal>SIGTERM)/,
      examples: ['[rank: 0] Received SIGTERM: 15'],
    },
    {
      role: 'exit',
      pattern: /\[rank: (?<rank>\d+)\] Child process with PID \d+ terminated with code (?<code>-?\d+)/,
      examples: ['[rank: 1] Child process with PID 412 terminated with code -9. Forcefully terminating all other processes'],
    },
  ],
  advice: [
    {
      pattern: /LightningModule has parameters that were not used/,
      nextStep: "Use `strategy='ddp_find_unused_parameters_true'`, or freeze the parameters that the loss does not use.",
      examples: ['RuntimeError: It looks like your LightningModule has parameters that were not used in producing the loss'],
    },
  ],
};
