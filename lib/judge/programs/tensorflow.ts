import type { Program } from './program';

export const tensorflow: Program = {
  name: 'TensorFlow',
  signatures: [
    {
      role: 'harmless',
      pattern:
        /Unable to register cu\w{1,10} factory|computation placer already registered|failed call to cuInit|OUT_OF_RANGE: End of sequence|check for SO_REUSEPORT|grpc epoll fd/,
      examples: ['Unable to register cuFFT factory', 'failed call to cuInit: CUDA_ERROR_NO_DEVICE'],
    },
    // Peers quote this error, so the task that it names counts, not the one that prints it.
    {
      role: 'root',
      cause: 'out-of-memory',
      pattern:
        /OOM when allocating tensor.{0,200} on \/job:(?!localhost)(?<task>\w+)\/replica:\d+\/task:(?<rank>\d+)\/device:CPU/,
      examples: [
        'OOM when allocating tensor with shape[8] and type float on /job:worker/replica:0/task:1/device:CPU:0 by allocator cpu',
      ],
    },
    {
      role: 'root',
      cause: 'gpu-out-of-memory',
      pattern: /OOM when allocating tensor.{0,200} on \/job:(?!localhost)(?<task>\w+)\/replica:\d+\/task:(?<rank>\d+)\//,
      examples: [
        'OOM when allocating tensor with shape[64,512,56,56] and type float on /job:worker/replica:0/task:1/device:GPU:0 by allocator GPU_0_bfc',
      ],
    },
    {
      role: 'lost-peer',
      pattern: /Error reported from \/job:(?<peerTask>\w+)\/(?:replica:\d+\/)?task:(?<peerRank>\d+)/,
      examples: ['Error reported from /job:worker/task:1: Graph execution error'],
    },
    {
      role: 'lost-peer',
      pattern:
        /Collective ops is aborted by|errors_impl\.(?:Unavailable|Aborted)Error|The error could be from a previous operation/,
      continues: /(?:from remote target|check alive failed,) \/job:(?<peerTask>\w+)\/replica:\d+\/task:(?<peerRank>\d+)/,
      examples: [
        'Collective ops is aborted by: cluster check alive failed, /job:worker/replica:0/task:1 is down',
        'tensorflow.python.framework.errors_impl.UnavailableError: failed to connect to all addresses',
        'errors_impl.UnavailableError: Socket closed\nAdditional GRPC error information from remote target /job:ps/replica:0/task:1:',
      ],
    },
    {
      role: 'bystander',
      pattern: /BaseCollectiveExecutor::StartAbort (?!OUT_OF_RANGE|Out of range)/,
      examples: ['BaseCollectiveExecutor::StartAbort UNAVAILABLE: Socket closed'],
    },
    {
      role: 'root',
      cause: 'gpu-out-of-memory',
      pattern:
        /ResourceExhaustedError.{0,200}(?:OOM when|failed to allocate memory)|^ *(?:OOM when allocating|failed to allocate memory$)/,
      examples: ['tensorflow.python.framework.errors_impl.ResourceExhaustedError: failed to allocate memory [Op:AddV2]'],
    },
  ],
  noise: [
    'E cuda_dnn.cc:8310] Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN',
    'BaseCollectiveExecutor::StartAbort OUT_OF_RANGE: End of sequence',
  ],
};
