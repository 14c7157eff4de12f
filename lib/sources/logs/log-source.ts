// Where a fleet's logs come from: a cluster, a dump or a record.
import type { PodView } from '@/lib/api/jobs';
import type { LogBudget } from './budget';

/** One of a job's logs, as a person names it. */
export interface LogName {
  pod: string;
  container?: string;
  previous: boolean;
}

export interface LogOptions {
  follow?: boolean;
  tail?: number;
  bytes?: number;
  since?: string;
  timestamps: boolean;
}

export type OpenLog = (log: LogName, options: LogOptions) => Promise<AsyncIterable<Buffer>>;

export interface LogSource {
  /** It is known to have no log at all. */
  readonly isEmpty: boolean;
  /** A saved log does not grow, so it cannot be followed. */
  readonly isLive: boolean;
  readonly streams: LogBudget;
  /** Opens the logs of these pods for a person. The signal ends every log that it has opened. */
  opener(namespace: string, pods: readonly PodView[], signal: AbortSignal): OpenLog;
}
