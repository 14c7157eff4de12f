// How many GPUs a job held, over time. A change is dated by the pod's own timestamps, so it can lie in the past.
import type { Ms, Pod } from '@/lib/model/objects/types';
import { endOf, gpusHeldBy, hasEnded, occupiesNode, podCondition } from '@/lib/model/pods';
import { earliest, latest } from '@/lib/model/time';
import type { Level } from '@/lib/sources/dumps/recorded-run';
import type { Change } from '../changes';

const MAX_LEVELS = 200;

/** For a pod that has a node. */
export function placedAt(pod: Pod): Ms | undefined {
  const scheduled = podCondition(pod, 'PodScheduled');
  return earliest([scheduled?.holds ? scheduled.since : undefined, pod.startedAt]) ?? pod.createdAt;
}

export const leftAt = (pod: Pod): Ms | undefined => (hasEnded(pod) ? endOf(pod, []) : undefined);

export const heldNow = (levels: readonly Level[]): number => levels.at(-1)?.[1] ?? 0;

export function addHeld(levels: Level[], at: Ms, gpus: number): void {
  if (gpus === 0) return;
  let place = levels.findLastIndex(([since]) => since <= at);
  if (levels[place]?.[0] !== at) levels.splice(++place, 0, [at, levels[place - 1]?.[1] ?? 0]);
  for (const level of levels.slice(place)) level[1] += gpus;
}

/** Two levels become one at their mean, so the GPU-seconds stay the same. Those where that moves the least time go first. */
function coarsen(levels: Level[]): void {
  while (levels.length > MAX_LEVELS) {
    let best = { place: 0, moved: Infinity, gpus: 0 };
    for (let place = 0; place < levels.length - 2; place++) {
      const [[from, first], [middle, second], [to]] = levels.slice(place, place + 3) as [Level, Level, Level];
      const moved = Math.abs(first - second) * Math.min(middle - from, to - middle);
      if (moved < best.moved) best = { place, moved, gpus: (first * (middle - from) + second * (to - middle)) / (to - from) };
    }
    levels.splice(best.place, 2, [levels[best.place]?.[0] ?? 0, best.gpus]);
  }
}

const gpusOf = (pod: Pod | undefined): number => (pod && occupiesNode(pod) ? pod.gpus : 0);

/** `pods` are all that the job has now. `goneAt` dates those that no longer exist. */
export function noteHeld(levels: Level[], changes: readonly Change<Pod>[], pods: readonly Pod[], now: Ms, goneAt = now): void {
  let changedAt: Ms | undefined;
  const add = (at: Ms | undefined, gpus: number): void => {
    if (gpus === 0) return;
    changedAt = latest([changedAt, Math.min(at ?? now, now)]);
    addHeld(levels, Math.min(at ?? now, now), gpus);
  };
  for (const { old, fresh } of changes) {
    const isPlaced = fresh?.node !== undefined && old?.node === undefined;
    if (isPlaced) add(placedAt(fresh), fresh.gpus);
    const left = fresh && leftAt(fresh);
    const lastSeen = old && latest([goneAt, old.deletionAskedAt, placedAt(old)]);
    add(fresh ? left && latest([left, placedAt(fresh)]) : lastSeen, gpusOf(fresh) - (isPlaced ? fresh.gpus : gpusOf(old)));
  }
  if (changedAt === undefined) return;
  // Pods can share a ResourceClaim.
  addHeld(levels, changedAt, gpusHeldBy(pods) - heldNow(levels));
  coarsen(levels);
}
