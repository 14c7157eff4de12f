import queuedCase from '@/lib/judge/cases/job-kueue-waiting-for-quota/case.json' with { type: 'json' };
import queued from '@/lib/judge/cases/job-kueue-waiting-for-quota/objects.json' with { type: 'json' };
import gangCase from '@/lib/judge/cases/pytorchjob-half-scheduled-gang-r2796/case.json' with { type: 'json' };
import gang from '@/lib/judge/cases/pytorchjob-half-scheduled-gang-r2796/objects.json' with { type: 'json' };
import crashingCase from '@/lib/judge/cases/tfjob-worker-crash-looping/case.json' with { type: 'json' };
import crashing from '@/lib/judge/cases/tfjob-worker-crash-looping/objects.json' with { type: 'json' };
import initializingCase from '@/lib/judge/cases/trainjob-nodes-wait-for-initializer/case.json' with { type: 'json' };
import initializing from '@/lib/judge/cases/trainjob-nodes-wait-for-initializer/objects.json' with { type: 'json' };
import { failedJob, jobCondition, type JobOutline, runningJob } from '../kubeflow-jobs';
import { annotate, eventOn, type KubeObject, MARKS, MINUTE, type Pod, timestamp } from '../objects';
import { endedStatus, type Exit } from '../pod-status';
import { keepAsRecorded, type Recording, replay } from '../recording';
import { gpuNode, movedTo } from './nodes';
import { joinScenes, type Scene, training, withIdlePods } from './scene';

export const LOST_NODE = 'gpu-41';
/** All its ranks of `pretrain-13b` have ended, and someone has cordoned it. */
export const EMPTIED_NODE = 'gpu-18';
export const LOST_FOR = 48 * MINUTE;

const FIRST_TO_FAIL = 137;
const FOLLOWERS = [136, 138, 139, 140, 141, 142, 143, 128, 144, 9, 73, 201];

/** One rank of 256 runs out of memory, its neighbours lose their connection to it, and the rest wait for ever. */
export function outOfMemory(now: number): Scene {
  const failedAt = now - 22 * MINUTE;
  const outline: JobOutline = {
    kind: 'PyTorchJob',
    namespace: 'llm',
    name: 'pretrain-13b',
    replicas: { Worker: 256 },
    restartPolicy: 'Never',
  };
  const { job, pods } = runningJob(outline, failedAt - 71 * MINUTE, (rank) => gpuNode(1 + Math.floor(rank / 8)));
  const source = 'pytorchjob-controller';
  const message = 'Host memory limit (64Gi) reached while prefetching /data/train/shard-04117.tar';
  const nccl =
    'torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error (ncclRemoteError)';
  const exits = new Map<number, Exit>(
    FOLLOWERS.map((rank, order) => [rank, { exitCode: 1, message: nccl, at: failedAt + 4000 + order * 3000 }]),
  );
  exits.set(FIRST_TO_FAIL, { exitCode: 137, reason: 'OOMKilled', message, at: failedAt });
  for (const [rank, pod] of pods.entries()) {
    const exit = exits.get(rank);
    if (exit) pod.status = endedStatus(pod, exit);
  }

  const at = failedAt + 1000;
  const failed = failedJob(job, pods, at);
  const objects = [
    failed,
    ...pods,
    eventOn(job, {
      reason: 'ExitedWithCode',
      message: `Pod: llm.pretrain-13b-worker-${FIRST_TO_FAIL} exited with code 137`,
      source,
      at,
    }),
    eventOn(job, { reason: 'PyTorchJobFailed', message: failed.status?.conditions?.at(-1)?.message ?? '', source, at }),
  ];
  return withIdlePods(objects, failedAt);
}

/** What the node controller does to a pod whose node has stopped reporting: unready at once, deleted five minutes later. */
function strand(pod: Pod, lostAt: number, evictedAt: number): KubeObject[] {
  pod.spec.nodeName = LOST_NODE;
  Object.assign(pod.metadata, { deletionTimestamp: timestamp(evictedAt + 30_000), deletionGracePeriodSeconds: 30 });
  const conditions = (pod.status?.conditions ?? []).map((condition) =>
    condition.type === 'Ready' ? { ...condition, status: 'False', lastTransitionTime: timestamp(lostAt) } : condition,
  );
  conditions.push({
    type: 'DisruptionTarget',
    status: 'True',
    reason: 'DeletionByTaintManager',
    message: 'Taint manager: deleting due to NoExecute taint',
    lastTransitionTime: timestamp(evictedAt),
  });
  pod.status = { ...pod.status, conditions };
  const marking = `Marking for deletion Pod ${pod.metadata.namespace}/${pod.metadata.name}`;
  return [
    eventOn(pod, {
      type: 'Warning',
      reason: 'NodeNotReady',
      message: 'Node is not ready',
      source: 'node-controller',
      at: lostAt,
    }),
    eventOn(pod, { reason: 'TaintManagerEviction', message: marking, source: 'taint-eviction-controller', at: evictedAt }),
  ];
}

/** Three jobs each wait for a worker that cannot finish terminating. The operator replaces it once it is removed by force. */
function lostNode(now: number): KubeObject[] {
  const lostAt = now - LOST_FOR;
  const evictedAt = lostAt + 5 * MINUTE;
  const victims = [
    { namespace: 'robotics', name: 'grasp-policy', replicas: { Master: 1, Worker: 3 }, gpus: 2 },
    { namespace: 'speech', name: 'tts-vocoder', replicas: { Master: 1, Worker: 2 }, gpus: 2 },
    { namespace: 'vision', name: 'detr-finetune', replicas: { Master: 1, Worker: 5 }, gpus: 1 },
  ];
  return victims.flatMap((victim, order) => {
    const outline: JobOutline = { ...victim, kind: 'PyTorchJob', annotations: { [MARKS.driven]: 'true' } };
    const { job, pods } = runningJob(outline, lostAt - (40 + order * 55) * MINUTE, () => gpuNode(42 + order));
    const created = job.status?.conditions?.slice(0, 1) ?? [];
    const restarting = jobCondition(job, 'Restarting', evictedAt, 'is restarting because 1 Worker replica(s) failed');
    job.status = { ...job.status, conditions: [...created, restarting] };
    return [job, ...pods, ...pods.slice(-1).flatMap((pod) => strand(pod, lostAt, evictedAt))];
  });
}

/** So that the job's pods go when it is suspended. */
function driven(objects: KubeObject[]): KubeObject[] {
  for (const job of objects.filter(({ kind }) => kind === 'PyTorchJob')) annotate(job, MARKS.driven, 'true');
  return objects;
}

/** What the demo holds beside the recorded incidents and the jobs that come and go. */
export function showcase(now: number): Scene {
  const recorded = (recording: Recording): KubeObject[] => keepAsRecorded(replay(recording, now));
  return joinScenes([
    outOfMemory(now),
    withIdlePods([
      ...lostNode(now),
      ...driven(movedTo({ 'motion-dit': ['gpu-45'] }, recorded({ now: gangCase.now, items: gang.items }))),
      // Its Workload is made anew, with the demo's queues.
      ...recorded({ now: queuedCase.now, items: queued.items }).filter(({ kind }) => kind === 'Job'),
      ...movedTo({ 'bid-shading': ['gpu-70'] }, recorded({ now: crashingCase.now, items: crashing.items })),
      ...recorded({ now: initializingCase.now, items: initializing.items }),
    ]),
    training('speech/asr-conformer', { Master: 1, Worker: 15 }, 1, now - 200 * MINUTE, ['gpu-33', 'gpu-34']),
  ]);
}
