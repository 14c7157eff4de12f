// Where a fleet's logs come from: a cluster, a dump or a record.
import type { Readable } from 'node:stream';
import type { PodView } from '@/lib/api/jobs';
import type { LogBudget } from './budget';

/** One of a job's logs, as a person names it. */
export interface LogName {
  pod: string;
  container?: string;
  previous: boolean;
}

export type OpenLog = (
  log: LogName,
  options: { follow?: boolean; tail?: number; since?: string; timestamps: boolean },
) => Promise<Readable>;

export interface LogSource {
  /** It is known to have no log at all. */
  readonly isEmpty: boolean;
  /** A saved log does not grow, so it cannot be followed. */
  readonly isLive: boolean;
  readonly streams: LogBudget;
  /** Opens the logs of these pods for a person. The signal ends every log that it has opened. */
  opener(namespace: string, pods: readonly PodView[], signal: AbortSignal): OpenLog;
}
