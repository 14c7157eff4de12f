import type { Cause, DiagnosisSummary } from '@/lib/api/diagnosis';
import { describePendingLogs } from '@/lib/judge/triage/trouble';

const CAUSE_NAMES: Record<Cause, string> = {
  'program-error': 'The program ended with an error',
  'gpu-out-of-memory': 'Out of GPU memory',
  'out-of-memory': 'Out of memory',
  'shared-memory': 'Out of shared memory',
  'disk-full': 'A full disk',
  'gpu-fault': 'A GPU fault',
  network: 'A network fault',
  rendezvous: 'Not all ranks joined',
  'rank-stalled': 'A rank stopped responding',
  crashed: 'The process crashed',
  killed: 'The process was killed',
  evicted: 'The pod was evicted',
  unknown: 'Not known',
};

const GROUNDS: Record<DiagnosisSummary['certainty'], string> = {
  certain: 'Certain: Kubernetes reports it.',
  likely: 'Likely: a log line shows it.',
  possible: 'Possible: it is inferred, and nothing confirms it.',
};

/** The cause's name, and how far to trust it. */
export function describeCause(diagnosis: DiagnosisSummary): { name: string; grounds: string } {
  const { cause, certainty, fromLogs } = diagnosis;
  const searched = fromLogs ? 'Neither the logs nor the objects show it.' : 'The objects do not show it, and no log was used.';
  const grounds = cause === 'unknown' ? searched : GROUNDS[certainty];
  return { name: CAUSE_NAMES[cause], grounds: (certainty !== 'certain' && describePendingLogs(diagnosis)) || grounds };
}
