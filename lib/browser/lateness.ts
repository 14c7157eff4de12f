// Events can wait in the server's compression, in a proxy or on a slow link. Only their receiver can tell for how long.
import { HEARTBEAT_MS } from '@/lib/api/stream';

const LATE_MS = 5000;
/** It is lower, so that a stream at the limit does not change its state with each heartbeat. */
const ON_TIME_MS = 2000;
/** For each heartbeat: two machines' timers drift apart by seconds in a day. */
const DRIFT_MS = 5;

/** Of one stream, from its first event. It uses no clock, as those jump. */
export class Lateness {
  /** On our own timer: when the server opened the stream, and when it sent the newest heartbeat. */
  private openedAt = performance.now();
  private sentAt = this.openedAt;
  private wasLate = false;

  noteHeartbeat(openMs: number): void {
    const now = performance.now();
    this.openedAt = Math.min(this.openedAt + DRIFT_MS, now - openMs);
    this.sentAt = this.openedAt + openMs;
    this.wasLate = now - this.sentAt > (this.wasLate ? ON_TIME_MS : LATE_MS);
  }

  /** Call it when an event has come. While the stream is late, it gives how old the data may be. */
  ageMs(): number | undefined {
    const ageMs = performance.now() - this.sentAt;
    this.wasLate ||= ageMs > HEARTBEAT_MS + LATE_MS;
    return this.wasLate ? ageMs : undefined;
  }
}
