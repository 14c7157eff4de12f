export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/**
 * How long to wait after `failures` earlier failures in a row. The wait doubles each time.
 * Half of it is random, so that clients that failed together do not all come back together.
 */
export function backoffMs(failures: number, { firstMs, maxMs }: Backoff, random = Math.random()): number {
  return Math.min(maxMs, firstMs * 2 ** failures) * (0.5 + random / 2);
}
