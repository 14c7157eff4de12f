// A job's pods as its own view shows them.
import type { PodView } from '@/lib/api/jobs';
import type { Ms, Pod } from '@/lib/model/objects/types';
import {
  endOf,
  exitInWords,
  hasEnded,
  kubectlStatus,
  lastRestartAt,
  podCondition,
  restartsOf,
  trainingContainer,
} from '@/lib/model/pods';
import { earliest, iso } from '@/lib/model/time';
import { joinLists } from '@/lib/util/collections';
import { gpuUseByPod, meanOf } from '../diagnosis/gpu-use';
import type { Verdict } from '../judge';
import { replicasOf } from './summary';

/** All that a pod's view takes from outside the pod. */
interface Setting {
  type: string;
  containerName: string | undefined;
  index: number | undefined;
  endedAt: Ms | undefined;
  gpuUse: number | undefined;
  superseded: true | undefined;
}

function podView(pod: Pod, { type, containerName, index, endedAt, gpuUse, superseded }: Setting): PodView {
  const trainer = trainingContainer(pod, containerName);
  const exit = trainer?.exit ?? trainer?.previousExit;
  const unstarted = pod.containerNames.filter((name) => !pod.containers.some((container) => container.name === name));
  return {
    name: pod.name,
    type,
    index,
    phase: pod.phase,
    reason: kubectlStatus(pod),
    message: pod.message ?? pod.containers.find(({ message }) => message)?.message ?? podCondition(pod, 'PodScheduled')?.message,
    exitCode: exit?.code,
    exitMeaning: exit && exitInWords(exit),
    restarts: restartsOf([pod]),
    node: pod.node,
    gpus: pod.gpus,
    createdAt: iso(earliest([pod.createdAt, pod.startedAt])),
    startedAt: iso(trainer?.restarts ? (pod.startedAt ?? pod.createdAt) : trainer?.startedAt),
    endedAt: iso(hasEnded(pod) ? endedAt : trainer?.exit?.code === 0 ? trainer.exit.at : undefined),
    lastRestartAt: iso(lastRestartAt([pod])),
    deletionAt: iso(pod.deletionAt),
    trainingContainer: trainer?.name ?? pod.containerNames[0],
    containers: [
      ...pod.containers.map(({ name, init, state, reason, exit: end, restarts }) => ({
        name,
        init,
        state,
        reason: reason ?? end?.reason,
        exitCode: end?.code,
        restarts,
      })),
      ...unstarted.map((name) => ({ name, init: false, state: 'waiting' as const, restarts: 0 })),
    ],
    gpuUse,
    superseded,
  };
}

const known = new WeakMap<Pod, { setting: Setting; view: PodView }>();

const isSame = (a: Setting, b: Setting): boolean =>
  a.type === b.type &&
  a.containerName === b.containerName &&
  a.index === b.index &&
  a.endedAt === b.endedAt &&
  a.gpuUse === b.gpuUse &&
  a.superseded === b.superseded;

/** A pod that has not changed gives the same object as before. */
export function podViewsOf(verdict: Verdict): PodView[] {
  const { reading, subject } = verdict;
  const uses = reading && gpuUseByPod(reading);
  const viewOf = (pod: Pod, type: string, containerName?: string, superseded?: true): PodView => {
    const use = uses?.get(pod);
    const endedAt = hasEnded(pod) ? endOf(pod, subject.events) : undefined;
    const setting = {
      type,
      containerName,
      index: reading?.model.indexOf(pod),
      endedAt,
      gpuUse: use && meanOf(use.now),
      superseded,
    };
    const before = known.get(pod);
    if (before && isSame(before.setting, setting)) return before.view;
    const view = podView(pod, setting);
    known.set(pod, { setting, view });
    return view;
  };
  return joinLists([
    ...replicasOf(verdict).map(({ type, pods, container }) =>
      pods.map((pod) => viewOf(pod, type, container)).sort((a, b) => (a.index ?? 0) - (b.index ?? 0)),
    ),
    (reading?.model.superseded ?? []).map((pod) => viewOf(pod, subject.kind.replicaTypeOf(pod), undefined, true)),
  ]);
}
