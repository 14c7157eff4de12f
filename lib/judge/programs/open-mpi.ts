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
      role: 'root',
      cause: 'rendezvous',
      pattern: /^Authentication refused: bad ownership or modes/,
      examples: ['Authentication refused: bad ownership or modes for directory /root/.ssh'],
    },
    {
      role: 'root',
      cause: 'program-error',
      isFatal: true,
      pattern: /^sshd: no hostkeys available|^Missing privilege separation directory/,
      examples: ['sshd: no hostkeys available -- exiting.', 'Missing privilege separation directory: /run/sshd'],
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
    {
      role: 'root',
      cause: 'program-error',
      isFatal: true,
      pattern:
        /There are not enough slots available|has detected an attempt to run as root|was unable to (?:find the specified executable|launch the specified application)/,
      examples: ['There are not enough slots available in the system to satisfy the 4'],
    },
    {
      role: 'wrapper',
      pattern:
        /^Primary job +terminated normally|detected that one or more processes exited|^\*\*\* (?:An error occurred in MPI_Init|MPI_ERRORS_ARE_FATAL|End of error message)|^a non-zero exit code|^MPI_ABORT was invoked|Local abort before MPI_INIT|to see all help \/ error messages/,
      examples: [
        '*** An error occurred in MPI_Init_thread',
        'mpirun detected that one or more processes exited with non-zero status, thus causing',
      ],
    },
    {
      role: 'harmless',
      pattern:
        /A high-performance Open MPI point-to-point|^No OpenFabrics connection schemes|Read -1, expected \d+, errno = 1$|^Permission denied, please try again/,
      examples: ['[[1,1],0]: A high-performance Open MPI point-to-point messaging module', 'Read -1, expected 4096, errno = 1'],
    },
    {
      role: 'link',
      pattern: /unable to complete a TCP connection|Open MPI failed to TCP connect/,
      examples: ['A process or daemon was unable to complete a TCP connection'],
    },
    {
      role: 'reason',
      pattern: /^command terminated with exit code 1(?:37|43)$/,
      explains: /has lost communication with a remote daemon/,
      examples: ['command terminated with exit code 137'],
    },
    {
      role: 'lost-peer',
      pattern: /MPI communication peer process has unexpectedly disconnected/,
      examples: ['An MPI communication peer process has unexpectedly disconnected.  This'],
    },
  ],
  advice: [
    {
      pattern: /not enough slots available/,
      nextStep: 'Ask mpirun for no more processes than the workers times slotsPerWorker, or raise one of those.',
      examples: ['There are not enough slots available in the system to satisfy the 4'],
    },
    {
      pattern: /attempt to run as root/,
      nextStep: 'Pass `--allow-run-as-root` to mpirun, or run the pod as another user.',
      examples: ['mpirun has detected an attempt to run as root.'],
    },
    {
      pattern: /bad ownership or modes/,
      causes: ['rendezvous'],
      nextStep: "Set `StrictModes no` in the image's sshd_config: sshd refuses the modes of a mounted Secret.",
      examples: ['Authentication refused: bad ownership or modes for directory /root/.ssh'],
    },
    {
      pattern: /no hostkeys available|Missing privilege separation directory/,
      nextStep: 'sshd cannot start. The image needs /run/sshd, and host keys (`ssh-keygen -A`) that its user can read.',
      examples: ['sshd: no hostkeys available -- exiting.'],
    },
    {
      pattern: /Permission denied \((?:publickey|password)|Host key verification failed/,
      causes: ['rendezvous', 'program-error'],
      nextStep:
        'The launcher cannot log in to the workers. Check sshAuthMountPath, the user, and StrictHostKeyChecking in the image.',
      examples: ['root@train-worker-0: Permission denied (publickey,password).'],
    },
    {
      pattern: /(?:orted|prted|hydra_pmi_proxy): (?:command )?not found/,
      causes: ['rendezvous', 'program-error'],
      nextStep: 'Put MPI on the PATH that ssh gives in the workers, or pass `--prefix` to mpirun.',
      examples: ['bash: orted: command not found'],
    },
    {
      pattern: /ssh: Could not resolve hostname/,
      causes: ['rendezvous'],
      nextStep:
        "Check the workers' Service and the cluster's DNS. If the launcher only started first, let it wait for the workers.",
      examples: ['ssh: Could not resolve hostname train-worker-0'],
    },
    {
      pattern: /ssh: connect to host .{1,253} Connection refused/,
      causes: ['rendezvous'],
      nextStep: 'Check that sshd runs in the workers, on the port that the launcher uses.',
      examples: ['ssh: connect to host train-worker-0 port 22: Connection refused'],
    },
    {
      pattern: /unable to complete a TCP connection|Open MPI failed to TCP connect/,
      causes: ['network'],
      nextStep: 'Let the pods reach each other on every port, and name their interface: `--mca btl_tcp_if_include eth0`.',
      examples: ['A process or daemon was unable to complete a TCP connection'],
    },
    {
      pattern: /lost communication with a remote daemon|closed by remote host/,
      causes: ['unknown'],
      nextStep: "Read that worker's Events and last state: its container was probably stopped, or its node is unreachable.",
      examples: ['ORTE has lost communication with a remote daemon.'],
    },
  ],
  noise: ['Primary job  terminated normally, but 1 process returned', 'Disconnected from user root 10.115.20.204 port 56131'],
};
