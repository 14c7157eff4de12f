// A log never justifies a write, but it can hold one back.
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { isActive, trainingContainer } from '@/lib/model/pods';

export type LogState = 'quiet' | 'advancing' | 'empty' | 'unknown';

/** Whether these pods' training containers have written to their logs lately. It stops at the first that has. */
export async function logStatesOf(
  fleet: WatchedFleet,
  { reading }: Verdict,
  pods: readonly Pod[],
  quietMs: number,
): Promise<Set<LogState>> {
  const containerOf = new Map(
    reading?.model.replicas.flatMap(({ pods: own, container }) => own.map(({ uid }) => [uid, container])),
  );
  const stateAt = (at: Ms | undefined): LogState =>
    at === undefined ? 'empty' : at >= fleet.now() - quietMs ? 'advancing' : 'quiet';
  const states = new Set<LogState>();
  for (const pod of pods.filter(isActive)) {
    const container = trainingContainer(pod, containerOf.get(pod.uid));
    if (container?.state !== 'running') continue;
    const target = { pod, container: container.name, previous: false };
    states.add(await fleet.logs.lastWrittenAt(target).then(stateAt, () => 'unknown'));
    if (states.has('advancing')) break;
  }
  return states;
}
