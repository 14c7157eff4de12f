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
      // The shell's codes for a command that it cannot start. Any other code is reported better by DeepSpeed itself.
      role: 'root',
      cause: 'program-error',
      isFatal: true,
      pattern: /^pdsh@[\w.-]{1,253}: (?<host>[\w.-]{1,253}): ssh exited with exit code (?<code>12[67])$/,
      examples: ['pdsh@sft-launcher: sft-worker-1: ssh exited with exit code 127'],
    },
    {
      // It tries only the first host, so that one is no worse than the others.
      role: 'root',
      cause: 'rendezvous',
      pattern: /was not reachable via ssh/,
      examples: ['RuntimeError: Using hostfile at /etc/mpi/hostfile but host=sft-worker-0 was not reachable via ssh.'],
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
