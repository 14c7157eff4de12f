import type { Program } from './program';

export const ray: Program = {
  name: 'Ray and Ray Train',
  prefixes: [
    {
      pattern: /^\((?:raylet|[\w.:<>]{1,100} pid=(?<pid>\d+))(?:, ip=(?<host>[\d.]{7,15}))?\) /,
      examples: [['(RayTrainWorker pid=413, ip=10.82.26.64) step 10', { pid: '413', host: '10.82.26.64' }]],
    },
    {
      // vLLM puts it before each line of a traceback.
      pattern: /^ERROR \d\d-\d\d [\d:]{8} \[?[\w./]{1,100}:\d+\] /,
      examples: [['ERROR 04-07 00:57:46 ray_utils.py:45] Last error:', {}]],
    },
  ],
  signatures: [
    {
      role: 'root',
      cause: 'out-of-memory',
      pattern:
        /(?:Worker IP address: (?<host>[\d.]+) .{0,200})?(?:killed due to the node running low on memory|killed due to memory pressure \(OOM\))/,
      continues: /(?:Memory on the node \(|at node \(ID: \w+, )IP: (?<host>[\d.]+)/,
      examples: [
        'ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.\nMemory on the node (IP: 10.0.62.231, ID: e5d9) was 27.71GB / 28.80GB',
      ],
    },
    {
      // The causes that Ray lists after this are fixed guesses.
      role: 'root',
      cause: 'unknown',
      pattern: /A worker died or was killed while executing a task.{0,600}Worker IP address: (?<host>[\d.]+)/,
      examples: [
        'A worker died or was killed while executing a task by an unexpected system error. Worker IP address: 10.82.29.84 Worker exit type: SYSTEM_ERROR',
      ],
    },
    {
      role: 'root',
      cause: 'unknown',
      pattern: /The actor died unexpectedly before finishing this task|A worker health check failed/,
      continues: /(?:^\s*ip: |node_ip=')(?<host>[\d.]+)/,
      examples: ['ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.\n\tip: 10.82.29.84'],
    },
    {
      role: 'root',
      cause: 'evicted',
      pattern: /address: (?<host>[\d.]+) and node name: \S{1,253} has been marked dead/,
      examples: ['The node with node id: 3a4b and address: 10.82.29.84 and node name: 10.82.29.84 has been marked dead because'],
    },
    {
      role: 'root',
      cause: 'evicted',
      pattern: /The actor is dead because its node has died/,
      examples: ['The actor is dead because its node has died. Node Id: 677df2a9020c5db4'],
    },
    {
      role: 'placement',
      pattern: /ip=(?<host>[\d.]+), pid=\d+\) world_rank=(?<rank>\d+)/,
      examples: ['- (ip=10.82.29.84, pid=372) world_rank=1, local_rank=0, node_rank=1'],
    },
    {
      role: 'quote',
      pattern: /^\[Rank (?<rank>\d+)(?: Error Snippet)?\]:?$|ray::[\w.]{1,200}\(\) \(pid=\d+, ip=(?<host>[\d.]+)/,
      examples: [
        '[Rank 1 Error Snippet]:',
        'ray.exceptions.RayTaskError(ValueError): ray::_RayTrainWorker__execute.get_next() (pid=372, ip=10.82.29.84, actor_id=35d4)',
      ],
    },
    {
      role: 'lost-peer',
      pattern: /Worker (?<peerRank>\d+) has failed\./,
      examples: ['Worker 2 has failed.'],
    },
    {
      role: 'wrapper',
      pattern: /Training failed due to worker errors|TrainingFailedError|RayTaskError|ray\.tune\.error\.TuneError/,
      examples: ['ray.train.WorkerGroupError: Training failed due to worker errors:'],
    },
    {
      role: 'exit',
      pattern: /Job entrypoint command failed with exit code (?<code>-?\d+)/,
      examples: [
        'Status message: Job entrypoint command failed with exit code -11, last available logs (truncated to 20,000 chars):',
      ],
    },
  ],
  advice: [
    {
      pattern: /A worker died or was killed|The actor died unexpectedly|A worker health check failed/,
      causes: ['unknown'],
      nextStep:
        "Read that worker's files under /tmp/ray/session_latest/logs in its pod, and compare its memory use with the limit.",
      examples: ['A worker died or was killed while executing a task by an unexpected system error.'],
    },
    {
      // What Ray calls a node is a pod.
      pattern: /has been marked dead|its node has died/,
      causes: ['evicted'],
      nextStep:
        "Read that pod's Events and its raylet's log. A lost node, too little memory or a busy CPU can each stop the heartbeats.",
      examples: ['The actor is dead because its node has died.'],
    },
  ],
  noise: [
    '(1) The process is killed by SIGKILL by OOM killer due to high memory usage. (3) The worker is crashed due to SIGSEGV',
  ],
};
