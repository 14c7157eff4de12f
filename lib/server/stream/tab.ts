// One open list, and how far it has got.
import type { Connection } from './connection';
import type { StreamOptions } from './frames';

/** A tab that is further behind than either gets the present rows, and not the events that it missed. */
const MAX_HELD_BYTES = 256 * 1024;
const MAX_HELD_MS = 1000;

interface Missed {
  /** Of the jobs that the events were about. */
  ids: Set<string>;
  since: number;
  bytes: number;
  /** The events themselves, while they are few. Other tabs share them, so they cost far less than making the rows again. */
  chunks?: Uint8Array[];
}

export class Tab {
  /** It has had no rows yet. */
  needsEverything = true;
  /** Set while it is behind. */
  missed?: Missed;
  /** The sync that it was last sent. */
  syncJson?: string;

  constructor(
    readonly connection: Connection,
    readonly options: StreamOptions,
  ) {}

  /** Sends an event about these jobs, or notes that it was missed. */
  sendIfKeepingUp(chunk: Uint8Array, ids: readonly string[]): void {
    if (this.needsEverything) return;
    if (!this.missed && this.connection.hasRoom) return this.connection.send(chunk);
    const missed = (this.missed ??= { ids: new Set(), since: performance.now(), bytes: 0, chunks: [] });
    for (const id of ids) missed.ids.add(id);
    missed.bytes += chunk.length;
    if (missed.bytes > MAX_HELD_BYTES) missed.chunks = undefined;
    missed.chunks?.push(chunk);
  }

  /** The events that it missed, as one write, if it is only just behind. */
  get replay(): Uint8Array | undefined {
    const { missed } = this;
    return missed?.chunks && performance.now() - missed.since < MAX_HELD_MS ? Buffer.concat(missed.chunks) : undefined;
  }
}
