import { LOG_LIMITS } from '@/lib/api/logs';
import { TrainwatchError } from '@/lib/util/errors';

export interface LogLease {
  streams: number;
  /** Safe to call twice. */
  release(): void;
}

/** Bounds the log streams that one server holds open to the cluster. */
export interface LogBudget {
  /** Grants at least one stream and at most `wanted`, or throws. */
  take(wanted: number): LogLease;
  inUse(): number;
}

export function createLogBudget(limit: number = LOG_LIMITS.streamsPerServer): LogBudget {
  let used = 0;
  return {
    inUse: () => used,
    take(wanted) {
      if (used >= limit) {
        const message = `Trainwatch is already reading ${limit} logs, which is its limit. Close a log view, or try again shortly.`;
        throw new TrainwatchError('too-many-logs', message, 503);
      }
      // Half of what is free at most, so that a few merged views cannot shut out the person who wants one pod.
      const streams = Math.max(1, Math.min(wanted, Math.floor((limit - used) / 2)));
      let held = streams;
      used += streams;
      return {
        streams,
        release() {
          used -= held;
          held = 0;
        },
      };
    },
  };
}
