// The `jobs` event is megabytes in a large fleet. Viewers who see the same rows share one copy of them.
import type { BoardRow } from '@/lib/fleet/board/transitions';

export class JobsEvent {
  private rows: readonly BoardRow[] = [];
  /** It lives only while some viewer's queue holds it. */
  private start?: WeakRef<Uint8Array>;

  partsOf(rows: readonly BoardRow[], syncJson: string): Uint8Array[] {
    const isSame = rows.length === this.rows.length && rows.every((row, index) => row === this.rows[index]);
    const start =
      (isSame && this.start?.deref()) || Buffer.from(`event: jobs\ndata: {"jobs":[${rows.map(({ json }) => json).join(',')}],`);
    this.rows = rows;
    this.start = new WeakRef(start);
    return [start, Buffer.from(`"sync":${syncJson}}\n\n`)];
  }
}
