import type { Program } from './program';

export const openMpi: Program = {
  name: 'Open MPI and ssh',
  prefixes: [
    {
      pattern: /^\[[\w.@-]{1,100},(?<rank>\d{1,6})\] ?<std(?:out|err)>:/,
      examples: [['[1,3]<stderr>:Traceback (most recent call last):', { rank: '3' }]],
    },
    {
      pattern: /^\[(?<host>[a-z][\w.-]{0,252}):\d{5,7}\] /,
      examples: [['[seg-worker-1:00047] *** Process received signal ***', { host: 'seg-worker-1' }]],
    },
  ],
  signatures: [
    {
      role: 'exit',
      pattern:
        /noticed that process rank (?<rank>\d+) with PID \d+ on node (?<host>[\w.-]+)(?: exited on signal (?<signal>\d+))?/,
      continues: /signal (?<signal>\d+) \(/,
      examples: [
        'mpirun noticed that process rank 3 with PID 47 on node seg-worker-1 exited on signal 9 (Killed).',
        'prterun noticed that process rank 3 with PID 47 on node seg-worker-1 exited on\nsignal 11 (Segmentation fault).',
      ],
    },
    {
      role: 'exit',
      pattern: /Process name: \[[^ ]{1,100},(?<rank>\d+)\]/,
      continues: /Exit code: +(?<code>\d+)/,
      examples: ['  Process name: [[41234,1],5]\n  Exit code:    1'],
    },
    { role: 'exit', pattern: /^Signal: [A-Za-z ]{1,30} \((?<signal>\d+)\)/, examples: ['Signal: Segmentation fault (11)'] },
    {
      role: 'root',
      cause: 'rendezvous',
      pattern: /ssh: (?:Could not resolve hostname|connect to host) (?<host>[\w.-]+)/,
      examples: [
        'ssh: Could not resolve hostname seg-worker-1.seg.vision.svc: Name or service not known',
        'ssh: connect to host seg-worker-1.seg.vision.svc port 22: Connection refused',
      ],
    },
    {
      role: 'waiting',
      pattern: /(?:ORTE|PRTE) was unable to reliably start one or more daemons/,
      examples: ['ORTE was unable to reliably start one or more daemons.'],
    },
    {
      role: 'lost-peer',
      pattern: /(?:ORTE|PRTE) has lost communication with a remote daemon|Connection to (?<peer>[\w.-]+) closed by remote host/,
      continues: /Remote daemon: .{1,100} on node (?<peer>[\w.-]+)/,
      examples: [
        'ORTE has lost communication with a remote daemon.\n\n  Remote daemon: [[1234,0],2] on node seg-worker-1',
        'Connection to seg-worker-1.seg.vision.svc closed by remote host.',
      ],
    },
  ],
  noise: ['Primary job  terminated normally, but 1 process returned', 'Disconnected from user root 10.115.20.204 port 56131'],
};
