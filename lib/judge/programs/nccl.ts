import type { Program } from './program';

export const nccl: Program = {
  name: 'NCCL',
  prefixes: [
    {
      pattern: /^(?:\[[\d :.-]{19,26}\] )?(?<host>[\w.-]{1,253}):\d+:\d+ \[\d+\] /,
      examples: [['[2026-03-01 11:34:21] asr-worker-2:80:211 [0] NCCL INFO Connected all rings', { host: 'asr-worker-2' }]],
    },
  ],
  signatures: [
    { role: 'harmless', pattern: /NCCL INFO /, examples: ['NCCL INFO Call to connect returned Connection refused, retrying'] },
    {
      role: 'root',
      cause: 'shared-memory',
      pattern: /failed to extend \/dev\/shm\/nccl-|Error while (?:creating|attaching to) shared memory segment/,
      examples: [
        'NCCL WARN Error: failed to extend /dev/shm/nccl-AbC123 to 9637892 bytes, error: No space left on device (28)',
        'Error while creating shared memory segment /dev/shm/nccl-AbC123 (size 9637888)',
      ],
    },
    {
      role: 'root',
      cause: 'network',
      pattern: /async event ?: (?:port error|local catastrophic error|device fatal)|async fatal event/,
      examples: [
        'NCCL WARN NET/IB : mlx5_0:1 Got non-fatal async event: port error(10)',
        'NCCL WARN NET/IB : Got async event : port error',
        'NCCL WARN NET/IB : mlx5_2:1 async fatal event on QP (0x7f5c): local access violation work queue error',
      ],
    },
    {
      role: 'lost-peer',
      pattern: /Got completion from peer .{1,300} with (?:status=(?:IBV_WC_WR_FLUSH_ERR|5\b)|error 5\b)/,
      examples: ['NET/IB: Got completion from peer 10.0.3.7<36956> with status=5 opcode=0 len=0 vendor err 249'],
    },
    {
      role: 'link',
      pattern: /Got completion (?:from peer (?<peer>[\w.:-]{1,253})<\d+> )?with (?:status=|error )/,
      examples: [
        'NET/IB: Got completion from peer 10.0.3.7<36956> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_RDMA_WRITE(1)',
        'NET/IB : Got completion from peer 10.0.3.7<36956> with error 12, opcode 0, len 0, vendor err 129',
      ],
    },
    {
      role: 'lost-peer',
      pattern: /(?:Connection closed by remote peer|[Cc]onnect to(?=.{1,300}Connection refused)) (?<peer>[\w.:-]{1,253})<\d+>/,
      examples: [
        'NCCL WARN socketProgress: Connection closed by remote peer train-worker-1.ml.svc.cluster.local<51301>',
        'socketPollConnect: connect to 10.0.3.7<40123> returned Connection refused, exceeded error retry count after 35 attempts',
      ],
    },
    {
      role: 'link',
      pattern: /socket(?:Poll|Start)Connect: [Cc]onnect to (?<peer>[\w.:-]{1,253})<\d+> (?:returned|failed)/,
      examples: [
        'socketPollConnect: connect to 10.0.3.7<40123> returned No route to host, exceeded error retry count after 35 attempts',
        'socketStartConnect: Connect to 10.0.3.7<40123> failed : Software caused connection abort',
      ],
    },
    {
      role: 'root',
      cause: 'network',
      pattern:
        /Call to ibv_\w{1,30} failed|no socket interface found|NET\/OFI .{0,100}(?:Unable to (?:register memory|insert remote address)|Couldn't open (?:AV|CQ)|completed with error)/,
      examples: [
        'Call to ibv_reg_mr failed with error Cannot allocate memory',
        'NCCL WARN NET/OFI Unable to insert remote address into address vector for device 1. RC: -22',
        'NCCL WARN Bootstrap : no socket interface found',
      ],
    },
    {
      role: 'root',
      cause: 'gpu-fault',
      pattern: /Failed to bind NVLink SHARP/,
      examples: ["Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 1 'invalid argument'."],
    },
    {
      role: 'root',
      cause: 'program-error',
      pattern: /Duplicate GPU detected/,
      examples: ['Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 60'],
    },
    {
      role: 'reason',
      pattern: /NCCL WARN (?!NET\/IB : .{0,60}async event|Cuda failure (?:2 )?'out of memory')/,
      explains: /NCCL [Ee]rror|nccl\w{1,30} failed|NCCL (?:operation|failure)/,
      examples: ["NCCL WARN Cuda failure 'peer access is not supported between these two devices'"],
    },
  ],
  advice: [
    {
      pattern: /Duplicate GPU detected/,
      nextStep:
        'Two ranks use one GPU. Start as many processes in each pod as it has GPUs, and give each the GPU of its LOCAL_RANK.',
      examples: ['Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 60'],
    },
    {
      pattern: /max locked memory|RLIMIT_MEMLOCK|ibv_(?:reg_mr|create_[cq][qp]).{0,60}Cannot allocate memory/,
      causes: ['network', 'program-error'],
      nextStep:
        'Raise the limit on locked memory (`ulimit -l`), or give the container the capability IPC_LOCK. A higher memory limit does not help.',
      examples: ['Call to ibv_reg_mr failed with error Cannot allocate memory'],
    },
    {
      pattern: /no socket interface found/,
      causes: ['network', 'program-error'],
      nextStep: 'Set NCCL_SOCKET_IFNAME to an interface that the pod has, usually eth0.',
      examples: ['Bootstrap : no socket interface found'],
    },
    {
      pattern: /socket(?:Poll|Start)Connect: /,
      causes: ['network'],
      nextStep:
        "If that address is no replica's, set NCCL_SOCKET_IFNAME to the pods' interface, usually eth0. Otherwise check network policies and the nodes' links.",
      examples: ['socketStartConnect: Connect to 172.17.0.1<45763> failed : Software caused connection abort'],
    },
    {
      pattern: /Failed to bind NVLink SHARP/,
      causes: ['gpu-fault'],
      nextStep: "Check NVIDIA's fabric manager and the NVSwitches. NCCL_NVLS_ENABLE=0 avoids the error, at some cost in speed.",
      examples: ['Failed to bind NVLink SHARP (NVLS) Multicast memory'],
    },
    {
      pattern: /unhandled (?:system|cuda) error|ncclInternalError/,
      causes: ['program-error', 'unknown'],
      nextStep: 'Run it again with NCCL_DEBUG=INFO, which logs the call that fails.',
      examples: ['NCCL error in: NCCLUtils.cpp:77, unhandled cuda error'],
    },
  ],
  noise: [
    'NCCL INFO NET/Plugin: Could not find: libnccl-net.so. Using internal network plugin.',
    'NCCL WARN NET/IB : mlx5_0:1 Got non-fatal async event: client reregistration(17)',
    'NCCL WARN NET/IB : Got async event : port active',
  ],
};
