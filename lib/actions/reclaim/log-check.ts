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
    await fleet.samplers.logTurn();
    // The kubelet applies sinceTime to each piece of a line, so this also finds a progress bar whose own timestamp is old.
    const range = { lines: 1, bytes: 1024, since: iso(fleet.now() - quietMs) };
    const log = await fleet.logs.read({ pod, container: container.name, previous: false }, range).catch(() => undefined);
    if (log?.text.trim()) return 'advancing';
    if (!log) state = 'unknown';
  }
  return state;
}
