// A log never justifies a write, but it can hold one back.
import type { KubeClient } from '@/lib/sources/cluster/client';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { isActive, trainingContainer } from '@/lib/model/pods';
import { iso } from '@/lib/model/time';
import { logReader } from '@/lib/sources/logs/read-log';

export type LogState = 'quiet' | 'advancing' | 'unknown';

/** Whether any of these pods' training containers has written to its log lately. `turn` waits for the server's budget. */
export async function logStateOf(
  client: KubeClient,
  { reading }: Verdict,
  pods: readonly Pod[],
  quietMs: number,
  turn: () => Promise<void>,
): Promise<LogState> {
  const containerOf = new Map(
    reading?.model.replicas.flatMap(({ pods: own, container }) => own.map(({ uid }) => [uid, container])),
  );
  let state: LogState = 'quiet';
  for (const pod of pods.filter(isActive)) {
    const container = trainingContainer(pod, containerOf.get(pod.uid));
    if (container?.state !== 'running') continue;
    await turn();
    // The kubelet applies sinceTime to each piece of a line, so this also finds a progress bar whose own timestamp is old.
    const range = { lines: 1, bytes: 1024, since: iso(client.clock.now() - quietMs) };
    const log = await logReader(client)({ pod, container: container.name, previous: false }, range).catch(() => undefined);
    if (log?.text.trim()) return 'advancing';
    if (!log) state = 'unknown';
  }
  return state;
}
