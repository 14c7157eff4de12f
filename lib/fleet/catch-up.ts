// After a gap in the watches, no one is told that the data is live again while the rows are still those from before.
import type { Sync } from '@/lib/api/stream';
import { STILL_JUDGING } from './fleet';

export class CatchUp {
  /** The watches have news, such as a new list, and not all of it is judged yet. */
  isUnderWay = false;
  /** Set while the watches were last seen behind. A judge that is only busy makes no gap. */
  private gap?: Pick<Sync, 'since'>;

  /** The rows may then be much older than their wait to be judged. */
  get isAfterGap(): boolean {
    return this.isUnderWay && this.gap !== undefined;
  }

  /** What to tell people in place of this sync, if anything. */
  review(sync: Sync): Sync | undefined {
    const areWatchesLive = sync.state === 'live' || sync.isBusy;
    if (areWatchesLive && this.isAfterGap) return { ...sync, ...this.gap, ...STILL_JUDGING };
    this.gap = sync.state === 'stale' && !areWatchesLive ? { since: sync.since } : undefined;
    return undefined;
  }
}
