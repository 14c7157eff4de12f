// A log never justifies a write, but it can hold one back.
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { isActive, trainingContainer } from '@/lib/model/pods';
import { iso } from '@/lib/model/time';

export type LogState = 'quiet' | 'advancing' | 'unknown';

/** Whether any of these pods' training containers has written to its log lately. */
export async function logStateOf(
  fleet: WatchedFleet,
  { reading }: Verdict,
  pods: readonly Pod[],
  quietMs: number,
): Promise<LogState> {
  const containerOf = new Map(
    reading?.model.replicas.flatMap(({ pods: own, container }) => own.map(({ uid }) => [uid, container])),
  );
  let state: LogState = 'quiet';
  for (const pod of pods.filter(isActive)) {
    const container = trainingContainer(pod, containerOf.get(pod.uid));
    if (container?.state !== 'running') continue;
    const target = { pod, container: container.name, previous: false };
    const hasWritten = await fleet.logs.hasWrittenSince(target, iso(fleet.now() - quietMs)).catch(() => undefined);
    if (hasWritten) return 'advancing';
    if (hasWritten === undefined) state = 'unknown';
  }
  return state;
}
