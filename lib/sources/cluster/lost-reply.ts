import { TrainwatchError } from '@/lib/util/errors';
import { isStatus } from './errors';

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

/** Whether a write that ended in this error may still have been stored. */
export function mayHaveBeenApplied(error: unknown): boolean {
  if (!(error instanceof TrainwatchError)) return true;
  // An admission webhook is called before anything is stored.
  if (error.code === 'cluster-error') return !isStatus(error, 405, 413, 415, 429) && !/webhook/.test(error.message);
  const { cause } = error;
  const neverConnected = cause instanceof Error && 'code' in cause && NEVER_CONNECTED.includes(String(cause.code));
  return error.code === 'unreachable' && !neverConnected;
}
