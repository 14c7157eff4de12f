// An Event can arrive before the object that it is about, above all while that object's watch is behind.
import type { ClusterEvent, Ms } from '@/lib/model/objects/types';
import { MINUTE } from '@/lib/model/time';

const MAX_HELD = 1000;
/** An Event has the time of the node that wrote it. */
const NODE_CLOCK_ERROR_MS = MINUTE;

export class EarlyEvents {
  readonly byUid = new Map<string, ClusterEvent>();
  /** Events about unknown objects may have been dropped up to this time. All later ones are still held. */
  droppedUntil: Ms = -Infinity;

  add(event: ClusterEvent): void {
    this.byUid.set(event.uid, event);
    const [oldest] = this.byUid.values();
    if (!oldest || this.byUid.size <= MAX_HELD) return;
    this.byUid.delete(oldest.uid);
    this.droppedUntil = Math.max(this.droppedUntil, (oldest.lastAt ?? Infinity) + NODE_CLOCK_ERROR_MS);
  }
}
