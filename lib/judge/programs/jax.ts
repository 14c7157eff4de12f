import type { Program } from './program';

/** Newer versions name a task by its number alone. */
const TASK = /(?:\/job:(?<peerTask>\w+)\/replica:\d+\/task:|^(?=\d+$))(?<peerRank>\d+)/;

export const jax: Program = {
  name: 'JAX and XLA',
  signatures: [
    {
      role: 'lost-peer',
      pattern: /(?:task:|Task )(?<peerRank>\d+) unexpectedly tried to connect with a different incarnation/,
      implies: { peerTask: 'jax_worker' },
      examples: [
        '/job:jax_worker/replica:0/task:1 unexpectedly tried to connect with a different incarnation. It has likely restarted.',
      ],
    },
    {
      role: 'harmless',
      pattern:
        /The caller indicates that this is not a failure|^(?!\w{1,40}Error).{0,100}Unable to initialize backend|slow_operation_alarm|and may be stuck/,
      examples: [
        'Allocator (GPU_0_bfc) ran out of memory trying to allocate 2GiB. The caller indicates that this is not a failure',
      ],
    },
    {
      role: 'timeout',
      pattern: /Task (?:\/job:(?<peerTask>\w+)\/replica:\d+\/task:)?(?<peerRank>\d+) heartbeat timeout/,
      implies: { peerTask: 'jax_worker' },
      examples: [
        'UNAVAILABLE: Task /job:jax_worker/replica:0/task:3 heartbeat timeout. This indicates that the remote task has failed',
      ],
    },
    {
      role: 'timeout',
      pattern: /tasks are unhealthy \(stopped sending heartbeats\)/,
      continues: TASK,
      implies: { peerTask: 'jax_worker' },
      examples: [
        'UNAVAILABLE: The following tasks are unhealthy (stopped sending heartbeats):\n/job:jax_worker/replica:0/task:3',
      ],
    },
    {
      role: 'waiting',
      pattern: /DEADLINE_EXCEEDED: (?:Barrier timed out.{0,80}(?:PjRT_Client_Connect|Init)|Deadline Exceeded)/,
      examples: ['XlaRuntimeError: DEADLINE_EXCEEDED: Barrier timed out. Id: PjRT_Client_Connect.'],
    },
    {
      // The tasks that timed out were still at work, and waited for this one.
      role: 'finished',
      pattern: /Barrier timed out\. (?:Barrier_i|I)d: Shutdown/,
      continues: /The first task at the barrier: (?:\/job:\w+\/replica:\d+\/task:)?(?<rank>\d+)/,
      implies: { task: 'jax_worker' },
      examples: [
        'DEADLINE_EXCEEDED: Barrier timed out. Id: Shutdown::172::0.\nThe first task at the barrier: 2. Some timed out task names:',
      ],
    },
    {
      role: 'timeout',
      pattern: /Barrier timed out/,
      examples: ['DEADLINE_EXCEEDED: Barrier timed out. Id: sync_global_devices.'],
    },
    {
      role: 'lost-peer',
      pattern:
        /JAX distributed service detected fatal errors|Polled an error from coordination service|Shutdown barrier has failed|NcclCommunicator (?:already )?aborted/,
      examples: [
        'jax.errors.JaxRuntimeError: FAILED_PRECONDITION: NcclCommunicator aborted',
        'Terminating process because the JAX distributed service detected fatal errors.',
        'Polled an error from coordination service (this can be an error from this or another task).',
      ],
    },
    {
      role: 'root',
      cause: 'gpu-out-of-memory',
      pattern: /RESOURCE_EXHAUSTED: .{0,80}(?:[Oo]ut of memory|Failed to allocate request|Attempting to (?:allocate|reserve))/,
      examples: [
        'jaxlib._jax.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 22945857312 bytes.',
        'jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: XLA:TPU compile permanent error. Ran out of memory in memory space hbm.',
      ],
    },
    {
      role: 'exit',
      pattern: /\] (?<signal>SIGTERM) caught at /,
      examples: ['preemption_notifier.cc:89] SIGTERM caught at 2026-03-01T10:00:00'],
    },
  ],
  advice: [
    {
      pattern: /connect with a different incarnation/,
      causes: ['unknown'],
      nextStep: 'One process started again, or twice, and JAX cannot take it back. Find out why, and restart all pods together.',
      examples: ['task:1 unexpectedly tried to connect with a different incarnation.'],
    },
  ],
  noise: [
    "Unable to initialize backend 'tpu': INTERNAL: Failed to open libtpu.so",
    'E external/xla/xla/service/slow_operation_alarm.cc:73] [Compiling module jit_train_step] Very slow compile?',
    'E external/xla/xla/service/rendezvous.cc:100] This thread has been waiting for 10 seconds and may be stuck:',
  ],
};
