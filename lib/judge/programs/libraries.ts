import type { Program } from './program';

export const libraries: Program = {
  name: 'XGBoost, vLLM, Triton, Datasets and Weights & Biases',
  signatures: [
    {
      role: 'unreachable',
      isDetail: true,
      pattern: /\]: Failed to connect to the tracker/,
      examples: ['- [comm.cc:40|10:00:50]: Failed to connect to the tracker.'],
    },
  ],
  advice: [
    {
      pattern: /No available memory for the cache blocks/,
      nextStep:
        "The model leaves no GPU memory for vLLM's cache. Raise `gpu_memory_utilization`, or shard the model over more GPUs.",
      examples: ['ValueError: No available memory for the cache blocks.'],
    },
    {
      pattern:
        /(?:triton\/cache|torchinductor_)\S{0,300} .{0,60}Stale file handle|Stale file handle: \S{0,200}(?:triton\/cache|torchinductor_)/,
      nextStep:
        "The ranks share a compiler's cache on a network volume. Set TRITON_CACHE_DIR and TORCHINDUCTOR_CACHE_DIR to a local folder.",
      examples: [
        'ImportError: /home/u/.triton/cache/E5DA/__triton_launcher.so: cannot stat shared object: Stale file handle',
        "OSError: [Errno 116] Stale file handle: '/home/u/.triton/cache/E5DA/kernel.json'",
      ],
    },
    {
      pattern: /abruptly died during map operation/,
      nextStep:
        'One of its processes died, often for lack of memory. Lower `num_proc` (`preprocessing_num_workers`). With none, any other error shows.',
      examples: ['RuntimeError: One of the subprocesses has abruptly died during map operation.'],
    },
    {
      pattern: /api_key not configured|No API key configured\. Use `wandb login`/,
      nextStep: 'Give the pod WANDB_API_KEY from a Secret, or set WANDB_MODE=offline.',
      examples: ['wandb.errors.errors.UsageError: api_key not configured (no-tty).'],
    },
  ],
};
