// How long the next watch lasts. Only a watch that ends on time shows that it was alive, and each one is an audited request.

/** To confirm at once that nothing was missed. */
export const CATCH_UP_SECONDS = 1;
/** Sets how soon a freeze shows. */
export const SHORT_SECONDS = 15;
/** While nothing that a watch covers is changing. */
export const IDLE_SECONDS = 240;

/** Cutting a watch short costs a new connection, so each length is kept for a while after it was last asked for. */
const KEEP_CATCH_UP_MS = 3000;
const KEEP_SHORT_MS = 30_000;
/** A watch may also have been cut by a restart, so the full length is tried again after this time. */
const KEEP_LIMIT_MS = 30 * 60_000;

export class WatchLength {
  private catchUpUntil = 0;
  private shortUntil = 0;
  private limit = { seconds: Infinity, until: 0 };

  constructor(private readonly idleSeconds: number) {}

  wantCatchUp(now: number): void {
    this.catchUpUntil = now + KEEP_CATCH_UP_MS;
  }

  wantShort(now: number): void {
    this.shortUntil = now + KEEP_SHORT_MS;
  }

  /** Something on the way to the server, such as a load balancer, may not allow a watch this long. */
  noteCut(now: number, lastedMs: number): void {
    this.limit = { seconds: Math.max(SHORT_SECONDS, Math.floor((0.8 * lastedMs) / 1000)), until: now + KEEP_LIMIT_MS };
  }

  secondsAt(now: number): number {
    if (now < this.catchUpUntil) return CATCH_UP_SECONDS;
    if (now < this.shortUntil) return SHORT_SECONDS;
    return Math.min(this.idleSeconds, now < this.limit.until ? this.limit.seconds : Infinity);
  }
}
