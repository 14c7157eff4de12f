import type { Program } from './program';

export const accelerators: Program = {
  name: "AMD's ROCm, and Ascend's HCCL",
  signatures: [
    {
      role: 'root',
      cause: 'program-error',
      isFatal: true,
      pattern: /Memory access fault by GPU node-\d/,
      examples: ['Memory access fault by GPU node-3 (Agent handle: 0x5a5c) on address 0x7098. Reason: Page not present.'],
    },
    {
      // With memory to spare, it lacks threads or events.
      role: 'root',
      cause: 'gpu-out-of-memory',
      isFatal: true,
      pattern: /HSA_STATUS_ERROR_OUT_OF_RESOURCES.{0,300}Available Free mem : \d{1,3} MB/,
      examples: ['Aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES: Code: 0x1008 Available Free mem : 4 MB'],
    },
    {
      role: 'timeout',
      isDetail: true,
      pattern: /\bEI000[26]\)?: /,
      examples: [
        'EI0002: [PID: 129] The wait execution of the Notify register times out.',
        'EI0006: [PID: 129] Getting socket times out. Reason: Remote Rank did not send the data in time.',
      ],
    },
    {
      role: 'wrapper',
      pattern: /\) ERR99999 UNKNOWN /,
      examples: ['[ERROR] 2026-03-01-10:07:54 (PID:1, Device:-1, RankID:-1) ERR99999 UNKNOWN application exception'],
    },
  ],
  advice: [
    {
      pattern: /Memory access fault by GPU/,
      nextStep:
        'Run it again with AMD_SERIALIZE_KERNEL=3 to see which call fails. If it fails only on this node, suspect its GPU.',
      examples: ['Memory access fault by GPU node-3'],
    },
  ],
};
