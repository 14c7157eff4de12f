// The demo's jobs whose trouble shows only in their logs.
import { failedJob, type JobOutline, runningJob } from '../kubeflow-jobs';
import { MINUTE } from '../objects';
import { endedStatus } from '../pod-status';
import { type Story, traceback } from '../stand-ins/training-log';
import { joinScenes, type Scene } from './scene';

const FLAKY_NODE = 'gpu-57';

const HOUR = 60 * MINUTE;

const outlineOf = (namespace: string, name: string, workers: number, gpus: number): JobOutline => ({
  kind: 'PyTorchJob',
  namespace,
  name,
  replicas: { Master: 1, Worker: workers },
  gpus,
  restartPolicy: 'Never',
});

const ofRank = (rank: number, lines: string[]): string[] => lines.map((line) => `[rank${rank}]: ${line}`);

const PEER_CLOSED =
  'torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error (ncclRemoteError)';

const timedOut = (rank: number): string =>
  `[rank${rank}]:[E ProcessGroupNCCL.cpp:632] [Rank ${rank}] Watchdog caught collective operation timeout: ` +
  'WorkNCCL(SeqNum=88412, OpType=ALLREDUCE, NumelIn=131072000, NumelOut=131072000, Timeout(ms)=600000) ran for 600042 milliseconds before timing out.';

function running(outline: JobOutline, startedAt: number, nodes: string[], storyOf: (rank: number) => Story): Scene {
  const { job, pods } = runningJob(outline, startedAt, (rank) => nodes[rank % nodes.length] ?? '');
  return { objects: [job, ...pods], stories: new Map(pods.map((pod, rank) => [pod, storyOf(rank)])) };
}

/** One rank waits for a file, its peers time out, and every pod stays Running. */
function hung(now: number): Scene {
  const stopsAt = now - 47 * MINUTE;
  const waiting = { at: stopsAt + 1000, lines: ['Opening shard /data/sft/shard-00912.jsonl'] };
  return running(
    outlineOf('llm', 'sft-70b', 3, 8),
    stopsAt - 94.75 * MINUTE,
    ['gpu-50', 'gpu-51', 'gpu-52', 'gpu-53'],
    (rank) => ({
      total: 60_000,
      stopsAt,
      says: [rank === 3 ? waiting : { at: stopsAt + 10 * MINUTE, lines: [timedOut(rank)] }],
    }),
  );
}

function diverged(now: number): Scene {
  const story = { total: 900_000, divergesAt: now - 26 * MINUTE };
  return running(outlineOf('llm', 'dpo-7b', 1, 8), now - 2 * HOUR, ['gpu-54', 'gpu-55'], () => story);
}

interface Failure {
  outline: JobOutline;
  agoMs: number;
  /** The rank that fails, its node, and its last line. */
  rank: number;
  node: string;
  /** Where the other ranks run. */
  othersNode?: string;
  error: string;
}

const ECC = 'RuntimeError: CUDA error: uncorrectable ECC error encountered';

const NO_SPACE = "OSError: [Errno 28] No space left on device: '/checkpoints/step-6000.pt'";

const FAILURES: Failure[] = [
  {
    outline: outlineOf('vision', 'segment-xl', 3, 1),
    agoMs: 14 * MINUTE,
    rank: 2,
    node: 'gpu-61',
    error:
      'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.50 GiB. GPU 0 has a total capacity of 79.15 GiB of which 3.12 GiB is free.',
  },
  {
    outline: outlineOf('speech', 'whisper-tune', 2, 1),
    agoMs: 38 * MINUTE,
    rank: 1,
    node: 'gpu-62',
    error:
      "RuntimeError: DataLoader worker (pid 212) is killed by signal: Bus error. It is possible that dataloader's workers are out of shared memory. Please try to raise your shared memory limit.",
  },
  {
    outline: outlineOf('recsys', 'session-model', 1, 1),
    agoMs: 3 * HOUR,
    rank: 0,
    node: 'gpu-63',
    error: NO_SPACE,
  },
  { outline: outlineOf('nlp-batch', 'ner-tagger', 2, 1), agoMs: HOUR, rank: 2, node: 'gpu-64', error: "KeyError: 'labels'" },
  { outline: outlineOf('video-gen', 'frame-interp', 3, 1), agoMs: 5 * HOUR, rank: 3, node: FLAKY_NODE, error: ECC },
  { outline: outlineOf('imaging-hpc', 'retina-seg', 1, 1), agoMs: 52 * MINUTE, rank: 1, node: FLAKY_NODE, error: ECC },
];

/** The rank at fault is slow to shut down, so its pod ends last. */
function failed(now: number, { outline, agoMs, rank: atFault, node, othersNode = 'gpu-60', error }: Failure): Scene {
  const at = now - agoMs;
  const { job, pods } = runningJob(outline, at - 30 * MINUTE, (rank) => (rank === atFault ? node : othersNode));
  const stories = new Map(
    pods.map((pod, rank) => {
      const isAtFault = rank === atFault;
      pod.status = endedStatus(pod, { exitCode: 1, at: at + (isAtFault ? 20_000 : 5000) });
      const says = [{ at: isAtFault ? at : at + 2000, lines: ofRank(rank, traceback(isAtFault ? error : PEER_CLOSED)) }];
      return [pod, { total: 20_000, stopsAt: at - 1000, says }];
    }),
  );
  return { objects: [failedJob(job, pods, at + 6000), ...pods], stories };
}

export function diskFull(now: number, namespace: string, name: string, node: string): Scene {
  return failed(now, {
    outline: outlineOf(namespace, name, 1, 4),
    agoMs: 27 * MINUTE,
    rank: 0,
    node,
    othersNode: node,
    error: NO_SPACE,
  });
}

export function trainingRuns(now: number): Scene {
  return joinScenes([
    hung(now),
    diverged(now),
    ...FAILURES.map((failure) => failed(now, failure)),
    running(outlineOf('robotics', 'world-model', 1, 4), now - 35 * MINUTE, ['gpu-56', FLAKY_NODE], () => ({ total: 600_000 })),
  ]);
}
