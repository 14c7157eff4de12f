import type { Time } from '@/lib/api/jobs';
import type { Ms } from './objects/types';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The time to judge by. It remembers the first moment at which a question put to it gets another answer. */
export class Clock {
  nextChange: Ms = Infinity;

  constructor(readonly now: Ms) {}

  hasPassed(moment: Ms): boolean {
    if (moment <= this.now) return true;
    this.nextChange = Math.min(this.nextChange, moment);
    return false;
  }
}

export function iso(moment: Ms): Time;
export function iso(moment: Ms | undefined): Time | undefined;
export function iso(moment: Ms | undefined): Time | undefined {
  return moment === undefined ? undefined : `${new Date(moment).toISOString().slice(0, -'.000Z'.length)}Z`;
}

export function latest(moments: readonly (Ms | undefined)[]): Ms | undefined {
  return moments.reduce(
    (best, moment) => (moment !== undefined && (best === undefined || moment > best) ? moment : best),
    undefined,
  );
}

export function earliest(moments: readonly (Ms | undefined)[]): Ms | undefined {
  return moments.reduce(
    (best, moment) => (moment !== undefined && (best === undefined || moment < best) ? moment : best),
    undefined,
  );
}

export function after(moment: Ms | undefined, seconds: number | undefined): Ms | undefined {
  return moment === undefined || seconds === undefined ? undefined : moment + seconds * SECOND;
}

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: 60 * MINUTE };

/** Reads a Go duration, such as `10m0s`. */
export function parseDuration(duration: string): number | undefined {
  const parts = [...duration.matchAll(/(?<!\d)(\d+(?:\.\d+)?)(ns|us|µs|ms|s|m|h)/g)];
  if (duration === '0') return 0;
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== duration) return undefined;
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
}
