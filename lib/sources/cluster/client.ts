import type { IncomingMessage } from 'node:http';
import type { ClusterClock } from './clock';

/** One of the library's types as it is sent: its times are text. */
export type AsJson<T> = { [Key in keyof T]: NonNullable<T[Key]> extends Date ? string : T[Key] };

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
  /** How long the connection may be silent. 0 means no limit. */
  idleMs?: number;
}

export interface KubeClient {
  readonly clock: ClusterClock;
  /** Sends a request and gives the body of a 2xx reply as it arrives. Any other reply throws a TrainwatchError. */
  stream(request: ApiRequest): Promise<IncomingMessage>;
  json(request: ApiRequest): Promise<unknown>;
}
