// Lists that were refused are tried again in turns, so that their number does not set the load on the API server.
import type { Collection } from './paths';

export const TURN_MS = 4000;
const MIN_WAIT_MS = 10_000;
/** A right that was lost this recently is the likeliest to come back, and goes first. */
const RECENT_MS = 5 * 60_000;

interface Refused {
  collection: Collection;
  since: number;
  lostAt: number;
  retry(): void;
}

export class RefusedLists {
  /** Longest waiting first. */
  private readonly waiting = new Set<Refused>();
  private readonly triedAt = new Map<string, number>();

  constructor(private readonly now: () => number) {}

  /** Resolves when it is this list's turn, or on abort. `lostAt` is when it was first refused after it had been allowed. */
  waitForTurn(collection: Collection, lostAt: number | undefined, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const retry = (): void => {
        this.waiting.delete(refused);
        signal.removeEventListener('abort', retry);
        resolve();
      };
      const refused = { collection, since: this.now(), lostAt: lostAt ?? -Infinity, retry };
      this.waiting.add(refused);
      signal.addEventListener('abort', retry);
      if (signal.aborted) retry();
    });
  }

  /** Call it every `TURN_MS`. Each resource gets a turn before any gets a second. */
  giveTurn(): void {
    const now = this.now();
    const rankOf = ({ collection, lostAt }: Refused): number =>
      now - lostAt < RECENT_MS ? -Infinity : (this.triedAt.get(collection.resource) ?? -1);
    let next: Refused | undefined;
    for (const refused of this.waiting)
      if (now - refused.since >= MIN_WAIT_MS && (!next || rankOf(refused) < rankOf(next))) next = refused;
    if (next) this.triedAt.set(next.collection.resource, now);
    next?.retry();
  }

  /** A refused list has been allowed. The same role may allow the others of its resource or its namespace. */
  noteAllowed({ resource, namespace }: Collection): void {
    for (const { collection, retry } of this.waiting)
      if (collection.resource === resource || collection.namespace === namespace) retry();
  }
}
