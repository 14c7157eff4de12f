// Waits until a deleted job and its pods have gone, so that its copy never trains beside them.
import { DEPARTURE_WAIT_MS } from '@/lib/api/actions';
import { hasNotEnded } from '@/lib/model/pods';
import { latest } from '@/lib/model/time';
import { joined, named } from '@/lib/util/words';
import type { Remains } from './fresh-read';
import { CONTROLLER_WAIT_MS, type Waiter } from './waiter';

function describe({ job, pods }: Remains): string | undefined {
  if (job?.finalizers.length) return `The finalizer ${joined(job.finalizers)} still holds the old job.`;
  if (job) return 'The old job is still there.';
  return pods.length > 0 ? `Pods of the old job have not stopped: ${named(pods)}.` : undefined;
}

/** Says what has stayed, if anything has. It waits while pods are going or are within their shutdown period, and no longer. */
export async function awaitDeparture(read: () => Promise<Remains>, waiter: Waiter): Promise<string | undefined> {
  let left: Remains = { pods: [] };
  const look = async (): Promise<string | undefined> => {
    const { job, pods } = await read();
    return describe((left = { job, pods: pods.filter(hasNotEnded) }));
  };
  const progress = (): string => left.pods.map(({ uid, deletionAt }) => `${uid} ${deletionAt}`).join();
  let problem = await look().catch(() => 'It could not be read back.');
  let stillMs = 0;
  let shutdownMs = 0;
  for (let waitedMs = 0; problem && waitedMs < DEPARTURE_WAIT_MS + shutdownMs; waitedMs += CONTROLLER_WAIT_MS) {
    const before = progress();
    problem = await waiter.until(CONTROLLER_WAIT_MS, look);
    stillMs = progress() === before ? stillMs + CONTROLLER_WAIT_MS : 0;
    shutdownMs = latest(left.pods.map(({ deletionAt = 0, deletionAskedAt = 0 }) => deletionAt - deletionAskedAt)) ?? 0;
    if (stillMs >= shutdownMs + CONTROLLER_WAIT_MS) break;
  }
  return problem;
}
