import type { Program } from './program';

export const python: Program = {
  name: 'Python, the shell and the C library',
  signatures: [
    {
      role: 'harmless',
      pattern: /cannot be preloaded|pip's dependency resolver does not|^Failed to add the host to the list|resource_tracker: /,
      examples: ["ERROR: pip's dependency resolver does not currently take into account all the packages"],
    },
    {
      role: 'root',
      cause: 'shared-memory',
      pattern: /No space left on device.{0,40}(?:\/dev\/shm|'\/psm_)|\/dev\/shm.{0,200}No space left on device/,
      examples: ["OSError: [Errno 28] No space left on device: '/dev/shm/cache/shard-3'"],
    },
    {
      role: 'root',
      cause: 'disk-full',
      pattern: /No space left on device|Disk quota exceeded|Not enough disk space/,
      examples: ['OSError: [Errno 28] No space left on device', 'OSError: [Errno 122] Disk quota exceeded'],
    },
    {
      role: 'root',
      cause: 'out-of-memory',
      pattern: /^MemoryError\b|_ArrayMemoryError|ArrowMemoryError|std::bad_alloc|\[Errno 12\] Cannot allocate memory/,
      examples: [
        'MemoryError',
        'numpy._core._exceptions._ArrayMemoryError: Unable to allocate 74.5 GiB for an array with shape (100000, 100000)',
        'OSError: [Errno 12] Cannot allocate memory',
      ],
    },
    {
      // The errors that it leads to, such as a bare EOFError, say less.
      role: 'root',
      cause: 'program-error',
      pattern: /^OSError: \[Errno 24\] /,
      examples: ['OSError: [Errno 24] Too many open files'],
    },
    {
      // A build's summary. The error is above it.
      role: 'wrapper',
      pattern: /^collect2: error: ld returned|: error: linker command failed|^ninja: build stopped: /,
      examples: ['collect2: error: ld returned 1 exit status', 'ninja: build stopped: subcommand failed.'],
    },
    {
      role: 'root',
      cause: 'crashed',
      isFatal: true,
      pattern:
        /Fatal Python error: (?:Segmentation fault|Bus error|Illegal instruction|Floating.point)|Caught signal (?:11|7) \(|^(?:free|malloc|munmap_chunk)\(\): |^double free or corruption/,
      examples: ['Fatal Python error: Segmentation fault', 'free(): invalid pointer'],
    },
    {
      role: 'exit',
      pattern:
        /(?:^|Fatal Python error: |: line \d+: +\d+ )(?<signal>Killed|Aborted|Segmentation fault|Bus error|Illegal instruction)(?:$| +\(core dumped\)| {2})/,
      examples: [
        'Fatal Python error: Aborted',
        'run.sh: line 12:    41 Killed                  python train.py',
        'Segmentation fault (core dumped)',
      ],
    },
    {
      role: 'exit',
      pattern:
        /CalledProcessError: (?:(?!CalledProcessError: ).)*(?:died with <Signals\.(?<signal>SIG[A-Z]+)|non-zero exit status (?<code>\d+))/,
      examples: [
        "subprocess.CalledProcessError: Command '['python', 'train.py']' died with <Signals.SIGKILL: 9>.",
        "subprocess.CalledProcessError: Command '['python', 'train.py']' returned non-zero exit status 1.",
      ],
    },
    { role: 'exit', pattern: /^Keyboard(?<signal>Interrupt)$/, examples: ['KeyboardInterrupt'] },
    {
      role: 'root',
      cause: 'program-error',
      isFatal: true,
      pattern:
        /^ *what\(\): |can't open file '|^[\w./-]{1,200}: error: |^exec .{1,200}: (?:exec format error|no such file)|error while loading shared libraries: /,
      examples: [
        '  what():  Expected all tensors to be on the same device',
        "python: can't open file '/workspace/train.py': [Errno 2] No such file or directory",
        'train.py: error: unrecognized arguments: --local-rank=0',
      ],
    },
  ],
  noise: [
    '/workspace/train.py:98: UserWarning: out of memory errors can be avoided with gradient checkpointing',
    '    raise OSError(28, "No space left on device")',
  ],
};
