// Whether the pods of a job that has finished may still be doing useful work.
import type { Reading } from '@/lib/model/subject';

export function isSuccessPremature({ model }: Reading): boolean {
  return model.state === 'Succeeded' && !model.completedByHand && (model.unfinishedDeciders?.length ?? 0) > 0;
}

export function whyOverrideNeeded(reading: Reading): string | undefined {
  const { removal, retryDenied, state } = reading.model;
  if (isSuccessPremature(reading)) return 'The pods that decide its success have not succeeded, so some may still be training.';
  if (state === 'Failed' && retryDenied) return 'The job should have been retried, so its pods may still be doing useful work.';
  return removal.overrideBecause;
}
