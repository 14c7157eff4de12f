// A watch that is read too slowly still ends on time, and the next goes on from an ever older version. Only versions show that.

/** A watch with fewer events had time to spare. */
const BUSY_EVENTS_PER_SECOND = 50;
const MOST_LAG_MS = 5000;

export class Backlog {
  /** The server's version at a time. It is kept until an event has reached it. */
  private mark?: { at: number; version?: number };
  private markedAt = -Infinity;
  /** How long it took to reach the last mark. */
  private lagMs = 0;

  constructor(
    private readonly now: () => number,
    private readonly presentVersion: () => Promise<string | undefined>,
  ) {}

  noteVersion(version: string | undefined): void {
    if (!this.mark || !(Number(version) >= (this.mark.version ?? Infinity))) return;
    this.lagMs = this.now() - this.mark.at;
    this.mark = undefined;
  }

  forget(): void {
    this.mark = undefined;
    this.lagMs = 0;
  }

  /** Call it when a watch has ended on time. */
  isLongAfter(events: number, seconds: number): boolean {
    if (events < BUSY_EVENTS_PER_SECOND * seconds) {
      this.forget();
      return false;
    }
    const waitedMs = this.mark?.version === undefined ? 0 : this.now() - this.mark.at;
    const isLong = Math.max(this.lagMs, waitedMs) > MOST_LAG_MS;
    // A mark is also reached late if nothing happened after it, so a long lag is measured again at once.
    if (!this.mark && (isLong || this.now() - this.markedAt >= MOST_LAG_MS)) this.setMark();
    return isLong;
  }

  /** The next watch does not wait for the answer. It reports a broken link itself. */
  private setMark(): void {
    const mark: Backlog['mark'] = (this.mark = { at: (this.markedAt = this.now()) });
    void this.presentVersion()
      .catch(() => undefined)
      .then((version) => {
        if (Number(version) > 0) mark.version = Number(version);
        else if (this.mark === mark) this.mark = undefined;
      });
  }
}
