import type { Program } from './program';

export const native: Program = {
  name: 'C++, Go, Rust and Java',
  signatures: [
    {
      role: 'root',
      cause: 'out-of-memory',
      pattern: /java\.lang\.OutOfMemoryError|^fatal error: runtime: out of memory|^memory allocation of \d+ bytes failed/,
      examples: ['java.lang.OutOfMemoryError: Java heap space', 'memory allocation of 8589934592 bytes failed'],
    },
    {
      role: 'root',
      cause: 'program-error',
      isFatal: true,
      pattern: /^panic: |^Exception in thread "main" |^thread 'main' (?:\(\d+\) )?panicked at |\] Check failed: /,
      examples: [
        'panic: runtime error: index out of range [5] with length 3',
        'Exception in thread "main" java.lang.IllegalStateException: no input',
        "thread 'main' panicked at src/main.rs:4:37:",
        'F0301 10:00:00.000000 7 shape.cc:88] Check failed: rank >= 0 (-1 vs. 0)',
      ],
    },
    {
      role: 'wrapper',
      pattern: /^terminate called after throwing|^\*\*\* Check failure stack trace/,
      examples: ["terminate called after throwing an instance of 'std::runtime_error'"],
    },
  ],
  advice: [
    {
      pattern: /java\.lang\.OutOfMemoryError: (?:Java heap|GC overhead)/,
      causes: ['out-of-memory'],
      nextStep: "Raise the JVM's heap (`-Xmx`), and the container's memory limit with it.",
      examples: ['java.lang.OutOfMemoryError: Java heap space'],
    },
  ],
};
