import type { Program } from './program';

export const paddle: Program = {
  name: 'PaddlePaddle',
  signatures: [
    {
      role: 'root',
      cause: 'gpu-out-of-memory',
      pattern: /Out of memory error on [GXN]PU/,
      examples: ['Out of memory error on GPU 0. Cannot allocate 98.000244MB memory on GPU 0'],
    },
    {
      role: 'root',
      cause: 'crashed',
      isFatal: true,
      pattern: /^FatalError: `(?:Segmentation fault|Illegal instruction|Erroneous arithmetic|Access to an undefined portion)/,
      examples: ['FatalError: `Segmentation fault` is detected by the operating system.'],
    },
    {
      // It is what a rank says when its launcher stops it.
      role: 'bystander',
      pattern: /^FatalError: `Termination signal`/,
      examples: ['FatalError: `Termination signal` is detected by the operating system.'],
    },
    {
      // The launcher also ends with -15 when another pod has failed.
      role: 'exit',
      pattern: /^LAUNCH INFO [\d :,-]{1,30} Exit code (?<code>-(?:[46789]|11))$/,
      examples: ['LAUNCH INFO 2026-03-01 10:02:05,325 Exit code -11'],
    },
  ],
};
