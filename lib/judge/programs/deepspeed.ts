import type { Program } from './program';

export const deepspeed: Program = {
  name: 'DeepSpeed and pdsh',
  prefixes: [
    {
      pattern: /^(?=[a-z.-]{0,252}\d)(?=[a-z\d]{1,63}[.-])(?<host>[a-z\d.-]{3,253}(?<!\.py|\.sh)): /,
      examples: [['sft-worker-1.sft.llm.svc: Traceback (most recent call last):', { host: 'sft-worker-1.sft.llm.svc' }]],
    },
  ],
  signatures: [
    {
      role: 'harmless',
      pattern: /^df: \S{1,200}\.triton\/autotune/,
      examples: ['df: /root/.triton/autotune: No such file or directory'],
    },
    {
      role: 'exit',
      pattern: /exits with return code = (?<code>-?\d+)/,
      examples: ["[ERROR] [launch.py:325:sigkill_handler] ['python', 'train.py', '--local_rank=7'] exits with return code = -9"],
    },
    {
      role: 'root',
      cause: 'program-error',
      pattern: /Current loss scale already at minimum/,
      examples: ['Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.'],
    },
  ],
  advice: [
    {
      pattern: /loss scale already at minimum/,
      nextStep: 'The gradients keep overflowing in fp16. Use bf16, or a lower learning rate.',
      examples: ['Exception: Current loss scale already at minimum'],
    },
  ],
  noise: [
    '[deepspeed] OVERFLOW! Rank 0 Skipping step. Attempted loss scale: 8192, reducing to 4096',
    '[launch.py:319:sigkill_handler] Killing subprocess 412',
    'pdsh@sft-launcher: sft-worker-1: ssh exited with exit code 1',
  ],
};
