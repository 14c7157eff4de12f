import { lossIn, numberOf, secondsOf } from './numbers';
import type { Program } from './program';

const UNITS: Partial<Record<string, number>> = { s: 1, ms: 1e-3, us: 1e-6 };

export const tensorflow: Program = {
  name: 'TensorFlow and Keras',
  signatures: [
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
      examples: [
        'Collective ops is aborted by: cluster check alive failed, /job:worker/replica:0/task:1 is down',
        'tensorflow.python.framework.errors_impl.UnavailableError: failed to connect to all addresses',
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
  progress: [
    {
      pattern:
        /^ *(?<step>\d+)\/(?<total>\d+) (?:━+|\[[=>.]+\]|-) (?:- )?(?:ETA: )?(?:\d+s|[\d:]+)(?: (?<pace>\d+)(?<unit>s|ms|us)\/step)?/,
      read({ step, total, pace, unit = '' }, line) {
        const [done = 0, all = 0] = [numberOf(step), numberOf(total)];
        const loss = lossIn(line);
        // Keras prints no elapsed time, so it is worked out from the pace, or from the time left.
        const left = secondsOf(/ETA: ([\d:]+)/.exec(line)?.[1]) ?? 0;
        const secondsPerStep = pace ? Number(pace) * (UNITS[unit] ?? 0) : left / Math.max(1, all - done);
        return { of: loss === undefined ? 'other' : 'training', step: done, total: all, loss, elapsed: done * secondsPerStep };
      },
      examples: [
        ['45/90 ━━━━━━━━━━ 58s 1s/step - loss: 0.91', { of: 'training', step: 45, total: 90, loss: 0.91, elapsed: 45 }],
        ['400/400 - 96s - loss: 0.41 - val_loss: 0.5', { of: 'training', step: 400, total: 400, loss: 0.41, elapsed: 0 }],
        [' 10/70 [===>......] - ETA: 2:00 - loss: nan', { of: 'training', step: 10, total: 70, loss: NaN, elapsed: 20 }],
      ],
    },
    {
      pattern: /^Epoch (?<epoch>\d+)\/\d+$/,
      read: ({ epoch }) => ({ of: 'training', epoch: numberOf(epoch) }),
      examples: [['Epoch 3/60', { of: 'training', epoch: 3 }]],
    },
  ],
  noise: [
    'E cuda_dnn.cc:8310] Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN',
    'BaseCollectiveExecutor::StartAbort OUT_OF_RANGE: End of sequence',
  ],
};
