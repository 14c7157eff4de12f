// A stalled watch makes a healthy job look wrong. So nothing new is shown until each watch has moved past the time it became due.
import type { FindingCode } from '@/lib/api/findings';
import type { Ms } from '@/lib/model/objects/types';

/** Two watches can deliver the halves of one change this far apart. */
const SKEW_MS = 300;
/** How often a finding is put off because its job changed while it was being confirmed. A busy job's must still show. */
const MAX_DELAYS = 2;

/** What must be confirmed before it is shown. */
export type Alarm = FindingCode | 'orphans-row';

interface Pending {
  dueAt: Ms;
  delays: number;
}

export interface Progress {
  now: Ms;
  /** When the job's objects last changed. */
  changedAt: Ms;
  /** Whether all watches behind the job have moved past a time. */
  haveWatchesPassed(time: Ms): boolean;
}

/** The alarms of one row in one judgement. An alarm that the next judgement does not raise is forgotten. */
export class Confirmation {
  private readonly alarms = new Map<Alarm, Pending | 'confirmed'>();

  get isEmpty(): boolean {
    return this.alarms.size === 0;
  }

  /** The times that the watches must still move past. */
  get dueTimes(): Ms[] {
    return [...this.alarms.values()].flatMap((state) => (state === 'confirmed' ? [] : state.dueAt));
  }

  isConfirmed(alarm: Alarm): boolean {
    return this.alarms.get(alarm) === 'confirmed';
  }

  /** For an alarm that needs no proof. */
  accept(alarm: Alarm): void {
    this.alarms.set(alarm, 'confirmed');
  }

  /** Starts an alarm's wait, or continues it from the judgement before. */
  raise(alarm: Alarm, previous: Confirmation | undefined, { now, changedAt, haveWatchesPassed }: Progress): void {
    let state = previous?.alarms.get(alarm) ?? { dueAt: now + SKEW_MS, delays: 0 };
    if (state !== 'confirmed' && state.dueAt <= now && haveWatchesPassed(state.dueAt)) {
      // The watch that caught up last may have brought half of a later change, whose other half is behind another stall.
      const hasChangedSince = changedAt > state.dueAt && state.delays < MAX_DELAYS;
      state = hasChangedSince ? { dueAt: changedAt + SKEW_MS, delays: state.delays + 1 } : 'confirmed';
    }
    this.alarms.set(alarm, state);
  }
}
