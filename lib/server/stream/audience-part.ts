// What an audience sees of one cluster, and when that may be called live. It waits for no other cluster's reviews.
import { isDeepStrictEqual } from 'node:util';
import { UNUSED_MS } from '@/lib/access/review-memory';
import type { Viewer } from '@/lib/access/viewer';
import type { NamedCluster } from '@/lib/api/clusters';
import type { Sync } from '@/lib/api/stream';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import { whileReviewsAreLate, withCaveats } from '../seen/caveats';
import type { ListPart } from '../seen/combined-list';
import { SYNCING } from '../seen/jobs-reply';
import type { VisibleList } from '../seen/visible-list';
import type { Feed } from './feed';

/** Rows that wait for a review longer than this are no longer called live. */
const MAX_WAIT_MS = 3000;
const NOTES_MS = 10_000;
const ALL_ROWS_MS = UNUSED_MS - 60_000;

const NO_ROWS: ReadonlyMap<string, BoardRow> = new Map();

export class AudiencePart<Owner = unknown> implements ListPart {
  readonly place: NamedCluster;
  readonly list: VisibleList;
  /** The first reviews have been answered. Until then, no row is sent. */
  isComplete = false;
  /** Undefined until there is something to say. It is the same object for as long as nothing in it changes. */
  sync?: Sync;

  /** The source's sync as it was last looked at. Undefined makes the next check look again. */
  private sourceSync?: Sync;
  private waitingSince?: number;
  private readonly doneAt = { notes: performance.now(), allRows: performance.now() };

  constructor(
    readonly owner: Owner,
    readonly feed: Feed<AudiencePart<Owner>>,
    readonly viewer: Viewer,
    namespaces: readonly string[],
    onRights: () => void,
  ) {
    const { readers, cluster } = feed;
    this.place = cluster.fleet.place;
    this.list = cluster.projections.openList(viewer, namespaces, {
      onRights: (namespace) => {
        readers.include(this, namespace);
        onRights();
      },
      onClosed: (namespace, resource) => readers.exclude(this, namespace, resource),
    });
    readers.include(this);
  }

  get rows(): ReadonlyMap<string, BoardRow> {
    return this.isComplete ? this.list.rows : NO_ROWS;
  }

  get isSyncInDoubt(): boolean {
    return this.list.isWaiting || this.sourceSync !== this.feed.syncFor(this.viewer);
  }

  /** Outdates what is read again from time to time, and says whether that is the rows. */
  outdateWhatIsDue(): boolean {
    if (this.isDue('notes', NOTES_MS)) {
      this.list.outdateNotes();
      this.sourceSync = undefined;
    }
    if (!this.isDue('allRows', ALL_ROWS_MS)) return false;
    this.list.outdateAll();
    this.feed.readers.include(this);
    return true;
  }

  updateSync(): void {
    const sync = this.newSync();
    if (sync && !isDeepStrictEqual(sync, this.sync)) this.sync = sync;
  }

  close(): void {
    this.list.close();
    this.feed.readers.remove(this);
  }

  private newSync(): Sync | undefined {
    const { isWaiting, caveats } = this.list;
    this.waitingSince = isWaiting ? (this.waitingSince ?? performance.now()) : undefined;
    const isLate = performance.now() - (this.waitingSince ?? Infinity) > MAX_WAIT_MS;
    this.sourceSync = this.feed.syncFor(this.viewer);
    if (!this.isComplete && isWaiting) return !isLate ? undefined : this.sourceSync.state === 'stale' ? this.sourceSync : SYNCING;
    this.isComplete = true;
    const sync = withCaveats(this.sourceSync, caveats);
    // A stale state is sent at once. A live state waits for its rows.
    if (sync.state !== 'live' || !isWaiting) return sync;
    return isLate && this.sync?.state === 'live' ? whileReviewsAreLate(sync) : undefined;
  }

  private isDue(task: keyof AudiencePart['doneAt'], intervalMs: number): boolean {
    const now = performance.now();
    if (now - this.doneAt[task] < intervalMs) return false;
    this.doneAt[task] = now;
    return true;
  }
}
