// The notes on a row: useful facts that are not findings.
import { recentEviction } from '../findings/lost-pod';
import type { Verdict } from '../judge';
import { isFinished } from '@/lib/model/job';
import { RESOURCE_CLAIMS } from '@/lib/model/objects/resources';
import { ownerNote } from '@/lib/model/owner';
import { hasNotEnded } from '@/lib/model/pods';
import { restartMarkOf } from '@/lib/model/restart';
import type { Reading } from '@/lib/model/subject';

function uncountedClaims({ subject, context }: Reading): string | undefined {
  const usesClaims = subject.pods.some((pod) => pod.claimNames?.length && !pod.claimed && hasNotEnded(pod));
  return usesClaims && context.lacks(RESOURCE_CLAIMS.resource)
    ? 'Its ResourceClaims are hidden, so any GPUs that it gets through them are not counted.'
    : undefined;
}

export function noteOf({ reading, findings }: Verdict): string | undefined {
  if (!reading) return undefined;
  const { managedBy, state, note } = reading.model;
  const remarks = [
    note,
    findings.length === 0 &&
      !isFinished(state) &&
      restartMarkOf(reading) &&
      'A restart has suspended it, and resumes it once the old pods have gone.',
    managedBy && `Managed by ${managedBy}: its pods are not here.`,
    ownerNote(reading.subject),
    uncountedClaims(reading),
    findings.length === 0 && recentEviction(reading),
    // Last, as it ends with Kueue's own words and no full stop.
    !isFinished(state) && reading.workload?.note,
  ];
  return remarks.filter(Boolean).join(' ') || undefined;
}
