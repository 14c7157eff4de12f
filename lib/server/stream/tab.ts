// One open list, and how far it has got.
import type { Connection } from './connection';

export interface StreamOptions {
  /** The id of the job whose changes the viewer wants as `job` events. */
  focus?: string;
  /** Whether it wants `touched` events. */
  touched?: boolean;
  /** Whether it takes a changed row as a delta. */
  deltas?: boolean;
}

export class Tab {
  /** It has had no rows yet. */
  needsEverything = true;
  /** Set while it is behind: the ids of the jobs in the events that it missed. */
  missed?: Set<string>;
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
    for (const id of ids) (this.missed ??= new Set()).add(id);
  }
}
