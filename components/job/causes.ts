import { CAUSE_NAMES, type DiagnosisSummary } from '@/lib/api/diagnosis';
import { describePendingLogs } from '@/lib/judge/triage/trouble';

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
