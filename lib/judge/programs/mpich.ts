import type { Program } from './program';

export const mpich: Program = {
  name: 'MPICH and Intel MPI',
  signatures: [
    {
      // For a signal, the code is the signal's number.
      role: 'exit',
      pattern: /^= +PID \d+ RUNNING AT (?<host>[\w.-]+)/,
      continues: /EXIT CODE: (?:(?<signal>[46789]|11|15)$|(?<code>\d+))/,
      examples: ['=   PID 5318 RUNNING AT train-worker-1\n=   EXIT CODE: 11'],
    },
    {
      role: 'root',
      cause: 'rendezvous',
      pattern: /unable to run bstrap_proxy on (?<host>[\w.-]+)/,
      examples: [
        'check_exit_codes (hydra_demux_poll.c:117): unable to run bstrap_proxy on train-worker-0 (pid 247, exit code 256)',
      ],
    },
  ],
};
