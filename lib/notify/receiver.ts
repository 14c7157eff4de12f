import type { Ms } from '@/lib/model/objects/types';
import { HOUR, MINUTE } from '@/lib/model/time';
import type { Endpoint } from './endpoint';
import type { News } from './incident';

/** An hour of outage, and the longest wait for the try that follows it. */
export const RETRIED_FOR_MS = HOUR + 15 * MINUTE;
/** Beginnings and ends, for each receiver. Beyond this many, the oldest are dropped. */
export const MAX_WAITING = 5000;

/** `unconfirmed`: the server died while it sent them, so they may have arrived. */
export const RESULTS = ['delivered', 'refused', 'expired', 'overflow', 'unconfirmed'] as const;
export type Result = (typeof RESULTS)[number];

export interface Surroundings {
  endpoint: Endpoint;
  now(): Ms;
  count(result: Result, amount: number): void;
  /** Writes every receiver's state. Never rejects. */
  save(): Promise<void>;
}

export interface Receiver {
  /** What it has not yet taken. */
  readonly waiting: number;
  add(news: readonly News[]): void;
  /** Sends what is due. It is called again only once it has ended. */
  work(): Promise<void>;
}
