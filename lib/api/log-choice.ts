import type { ContainerView, PodView } from './jobs';

export function byIndex(a: PodView, b: PodView): number {
  return (a.index ?? Infinity) - (b.index ?? Infinity) || a.name.localeCompare(b.name, 'en');
}

export function likenessOf(pod: PodView): string {
  return [pod.phase, pod.reason, pod.exitCode, pod.restarts > 0, !!pod.deletionAt, !!pod.superseded].join('|');
}

/** Pods that a person would describe in the same words, the rarest first. */
export function groupAlike(pods: readonly PodView[]): PodView[][] {
  const groups = new Map<string, PodView[]>();
  for (const pod of pods.toSorted(byIndex)) {
    const likeness = likenessOf(pod);
    const group = groups.get(likeness);
    if (group) group.push(pod);
    else groups.set(likeness, [pod]);
  }
  const inTrouble = ([pod]: PodView[]) => Number(pod?.phase === 'Failed' || !!pod?.exitCode);
  return [...groups.values()].sort((a, b) => a.length - b.length || inTrouble(b) - inTrouble(a));
}

/**
 * The pods by relevance: one of each sort, the rarest first, then the others. Within a sort, the first to
 * end leads, as it is the likely cause; among pods that run, rank 0 does, as it usually logs the progress.
 */
export function oddOnesFirst(pods: readonly PodView[]): PodView[] {
  const endOf = (pod: PodView) => (pod.endedAt ? Date.parse(pod.endedAt) : Infinity);
  const groups = groupAlike(pods).map((group) => group.sort((a, b) => endOf(a) - endOf(b) || 0));
  return [...groups.flatMap((group) => group.slice(0, 1)), ...groups.flatMap((group) => group.slice(1))];
}

export function hasLog(container: ContainerView, previous: boolean): boolean {
  return container.restarts > 0 || (!previous && (container.state !== 'waiting' || container.exitCode !== undefined));
}

/** How many restarts came before the run whose log the kubelet gives. While a container waits, its last run is also its previous. */
export function runNumber({ restarts, state }: ContainerView, previous: boolean): number {
  return previous && state !== 'waiting' ? restarts - 1 : restarts;
}

/** The training container, unless the pod has not got past an init container: then that one says why. */
export function defaultContainer(pod: PodView): ContainerView | undefined {
  const training = pod.containers.find(({ name }) => name === pod.trainingContainer) ?? pod.containers.find(({ init }) => !init);
  if (training && hasLog(training, false)) return training;
  return pod.containers.findLast((one) => one.init && hasLog(one, false) && one.exitCode !== 0) ?? training;
}
