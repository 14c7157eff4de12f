import type { ClusterClock } from '@/lib/sources/cluster/clock';
import { span } from '@/lib/util/words';

const TEN_SECONDS_MS = 10_000;

/** Says that the local clock is off, if it is. */
export function clockNote({ localErrorMs }: ClusterClock): string | undefined {
  if (localErrorMs === 0) return undefined;
  // Rounded, so that the note does not change with each reply.
  const amount = span(Math.round(Math.abs(localErrorMs) / TEN_SECONDS_MS) * 10);
  const direction = localErrorMs > 0 ? 'ahead of' : 'behind';
  return `The clock of the computer that runs Trainwatch is about ${amount} ${direction} the API server's. Trainwatch uses the API server's time.`;
}
