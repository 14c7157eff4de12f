import type { Program } from './program';

export const torchrun: Program = {
  name: 'torchrun',
  prefixes: [{ pattern: /^\[(?:default|trainer)(?<pid>\d{1,3})\]:/, examples: [['[default3]:step 10', { pid: '3' }]] }],
  signatures: [
    {
      role: 'exit',
      pattern: /failed \(exitcode: (?<code>-?\d+)\) local_rank: \d+ \(pid: (?<pid>\d+)\)/,
      examples: [
        'E0301 15:12:21.691000 1 api.py:1002] failed (exitcode: -9) local_rank: 0 (pid: 26238) of binary: /usr/bin/python',
      ],
    },
    {
      role: 'exit',
      pattern: /^ +rank +: (?<rank>\d+) \(local_rank: \d+\)/,
      continues: /^ +exitcode +: (?<code>-?\d+) \(pid: (?<pid>\d+)\)/,
      examples: ['  rank      : 1 (local_rank: 0)\n  exitcode  : -9 (pid: 26238)'],
    },
    {
      role: 'exit',
      pattern: /(?:Received (?=.{1,20} death signal)(?:Signals\.)?|SignalException: Process \d+ got signal: )(?<signal>\w+)/,
      examples: [
        'W0301 15:12:21.691000 1 api.py:719] Received 15 death signal, shutting down workers',
        'torch.distributed.elastic.multiprocessing.api.SignalException: Process 1 got signal: 15',
      ],
    },
    {
      role: 'stopping',
      pattern: /(?:Sending|Unable to shutdown) process (?<pid>\d+) (?:closing signal|via)/,
      examples: ['Sending process 95 closing signal SIGTERM', 'Unable to shutdown process 79 via 15, forcefully exiting via 9'],
    },
    {
      role: 'wrapper',
      pattern:
        /\bChildFailedError:|^\S{1,200} FAILED$|^(?:Other )?Failures:$|<NO_OTHER_FAILURES>|^Root Cause(?: \(first|:$)|^ +(?:error_file|traceback) ?: (?!Traceback)/,
      examples: ['torch.distributed.elastic.multiprocessing.errors.ChildFailedError: '],
    },
    {
      role: 'finished',
      pattern: /Error waiting on exit barrier|Local worker group finished \((?:WorkerState\.)?SUCCEEDED/,
      examples: ['E0102 08:21:23.200000 4341 api.py:992] Error waiting on exit barrier. Elapsed: 59.09 seconds'],
    },
  ],
  noise: ['Root Cause (first observed failure):'],
};
