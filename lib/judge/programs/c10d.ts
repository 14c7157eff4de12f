import type { Program } from './program';

export const c10d: Program = {
  name: "PyTorch's store and rendezvous",
  signatures: [
    {
      role: 'harmless',
      pattern: /errno: 97 - Address family/,
      examples: ['(errno: 97 - Address family not supported by protocol)'],
    },
    {
      // torchrun repeats its own exception as JSON.
      role: 'wrapper',
      pattern: /errors\.error_handler:\{$|^ {4,6}"(?:message": "Rendezvous|py_callstack": )/,
      examples: [
        'ERROR:torch.distributed.elastic.multiprocessing.errors.error_handler:{',
        '    "message": "RendezvousClosedError: ",',
      ],
    },
    {
      role: 'unreachable',
      pattern:
        /client socket has (?:timed out after \w+ while trying to connect|failed to connect) to (?:any network address of )?\((?<peer>[\w.:-]{1,253}), \d+\)/,
      examples: [
        'torch.distributed.DistNetworkError: The client socket has timed out after 600000ms while trying to connect to (train-master-0, 23456).',
      ],
    },
    {
      role: 'unreachable',
      pattern: /ValueError: host not found: |RuntimeError: connect\(\) timed out/,
      examples: ['ValueError: host not found: Name or service not known'],
    },
    {
      role: 'root',
      cause: 'rendezvous',
      pattern: /server socket has failed to listen on any local network address/,
      examples: [
        'torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, name: EADDRINUSE',
      ],
    },
    {
      // The store answers, so the ranks have met. The rank counts within its group, and only group 0 holds all ranks.
      role: 'timeout',
      pattern:
        /ncclUniqueId from \[(?:(?<lateRank>0)(?=\].{1,200}keys: \/default_pg\/0\/\/cuda\/\/0$)|\d{1,6})\].{1,150} got error: (?:wait timeout|Socket Timeout|Timeout waiting)/,
      examples: [
        "[4] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: Socket Timeout",
      ],
    },
    {
      role: 'waiting',
      pattern:
        /Timed out after \d+ seconds waiting for clients|wait timeout after \d+ms, keys|Timed out initializing process group|(?:Error|error): Socket Timeout|Rendezvous(?:Timeout|Connection)Error/,
      examples: [
        'torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. 3/4 clients joined.',
        'torch.distributed.DistStoreError: wait timeout after 60000ms, keys: /default_pg/0//cpu//0/2',
        'torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError',
        'RendezvousConnectionError: The connection to the C10d store has failed. See inner exception for details.',
      ],
    },
    {
      role: 'lost-peer',
      pattern:
        /[Ff]ailed to recv, got 0 bytes|(?:recvValue|sendBytes) failed on|DistNetworkError: (?:Connection reset|Broken pipe)|RuntimeError: (?:Connection reset by peer|Broken pipe)$|RendezvousClosedError|store->get\(.{1,40}\) got error/,
      examples: [
        'torch.distributed.DistNetworkError: Failed to recv, got 0 bytes. Connection was likely closed.',
        '[c10d] recvValue failed on SocketImpl(fd=3, addr=[train-worker-0]:48058, remote=[train-master-0]:23456): Connection reset by peer',
      ],
    },
    {
      role: 'reason',
      pattern: /network addresses of \(.{1,260}\) cannot be retrieved/,
      explains: /client socket has (?:timed out|failed to connect to any)/,
      examples: ['[c10d] The IPv4 network addresses of (train-master-0, 23456) cannot be retrieved (gai error: -2).'],
    },
  ],
  advice: [
    {
      pattern: /ncclUniqueId from .{1,160} got error: (?:wait timeout|Socket Timeout|Timeout waiting)/,
      causes: ['rank-stalled', 'unknown'],
      nextStep:
        "A group's first rank did not reach its first collective in time. If it prepares data or downloads a model, do that before the job, or raise the process group's timeout.",
      examples: ["retrieving ncclUniqueId from [0], but store->get('0') got error: Socket Timeout"],
    },
    {
      pattern: /RendezvousClosedError/,
      causes: ['unknown'],
      nextStep:
        'A replica that ended, in this run or an earlier one, closed the rendezvous. Restart all pods together, and with etcd use a new `--rdzv-id`.',
      examples: ['torch.distributed.elastic.rendezvous.api.RendezvousClosedError'],
    },
  ],
  noise: [
    // Every job prints this until its master's name resolves. If it never does, a timeout follows.
    '[c10d] The IPv6 network addresses of (train-master-0, 23456) cannot be retrieved (gai error: -2 - Name or service not known).',
    '[c10d] The client socket has failed to connect to [train-master-0]:23456 (errno: 97 - Address family not supported by protocol).',
  ],
};
