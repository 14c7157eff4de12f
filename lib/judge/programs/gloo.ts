import type { Program } from './program';

export const gloo: Program = {
  name: 'Gloo and Horovod',
  prefixes: [
    {
      pattern: /^(?:\w{3} \w{3} [ \d]\d [\d:]{8} \d{4})?\[(?<rank>\d{1,6})\]<std(?:out|err)>:/,
      examples: [
        ['[11]<stderr>:Traceback (most recent call last):', { rank: '11' }],
        ['Sun Mar  1 10:00:00 2026[3]<stdout>:Step #10', { rank: '3' }],
      ],
    },
  ],
  signatures: [
    {
      role: 'exit',
      pattern: /^Process name: (?<rank>\d+)$/,
      continues: /^Exit code: (?<code>-?\d+)/,
      examples: ['Process name: 11\nExit code: 139'],
    },
    {
      role: 'timeout',
      pattern: /Ranks? (?<peerRank>\d+)\b[\d, ]{0,200} failed to pass monitoredBarrier/,
      examples: ['RuntimeError: [Rank 0]: Rank 2 failed to pass monitoredBarrier in 30000 ms'],
    },
    {
      role: 'timeout',
      pattern: /Timed out waiting \d+ms for (?:recv|send) operation|(?:Read|Write) timeout \[|timed out in monitoredBarrier/,
      examples: [
        'RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 45000ms for recv operation to complete',
      ],
    },
    {
      role: 'waiting',
      pattern: /connectFullMesh failed|gloo\/transport\/.{1,60}\] (?:Connect timeout|connect \[|timed out connecting)/,
      examples: ['RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.cc:144] no error'],
    },
    {
      role: 'lost-peer',
      pattern: /(?:Connection closed by peer|Read error|Socket (?:unexpectedly )?closed|writev) \[(?<peer>[\w.:]{1,45})\]/,
      examples: [
        'RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer [10.0.2.7]:9650. This is typically caused by a remote worker crashing.',
        'RuntimeError: [gloo/transport/tcp/pair.cc:537] Read error [10.0.2.7]:9650: Connection reset by peer.',
      ],
    },
    {
      role: 'lost-peer',
      pattern:
        /Application timeout caused pair closure|caused by a remote worker|successfully reached monitoredBarrier, but|Horovod has been shut down/,
      examples: [
        'RuntimeError: Application timeout caused pair closure',
        'HorovodInternalError: Horovod has been shut down. This was caused by an exception on one of the ranks',
      ],
    },
    {
      role: 'timeout',
      pattern: /\[missing ranks: (?<lateRank>\d+)/,
      examples: ['HorovodBroadcast_dense_bias_0 [missing ranks: 1]'],
    },
    {
      role: 'timeout',
      pattern: /^(?:Stalled|Missing) ranks:$/,
      continues: /^(?<lateRank>\d+)!?: \[/,
      examples: ['Missing ranks:\n0: [HorovodAllreduce]'],
    },
  ],
  advice: [
    {
      pattern: /Horovod has been shut down/,
      causes: ['unknown'],
      nextStep: 'A rank ended before the others. Look for an earlier error, and give every rank the same number of steps.',
      examples: ['Horovod has been shut down.'],
    },
  ],
  noise: ['[Gloo] Rank 0 is connected to 3 peer ranks. Expected number of connected peer ranks is : 3'],
};
