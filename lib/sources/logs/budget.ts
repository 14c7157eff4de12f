import { LOG_LIMITS } from '@/lib/api/logs';
import { TrainwatchError } from '@/lib/util/errors';

/** Bounds the log streams that one server holds open to the cluster. */
export class LogBudget {
  inUse = 0;

  constructor(private readonly limit: number = LOG_LIMITS.streamsPerServer) {}

  /** Grants at least one stream and at most `wanted` until the signal, or throws. */
  take(wanted: number, until: AbortSignal): number {
    until.throwIfAborted();
    if (this.inUse >= this.limit) {
      const message = `Trainwatch is already reading ${this.limit} logs, which is its limit. Close a log view, or try again shortly.`;
      throw new TrainwatchError('too-many-logs', message, 503);
    }
    // Half of what is free at most, so that a few merged views cannot shut out the person who wants one pod.
    const streams = Math.max(1, Math.min(wanted, Math.floor((this.limit - this.inUse) / 2)));
    this.inUse += streams;
    until.addEventListener('abort', () => (this.inUse -= streams));
    return streams;
  }
}
