import type { JobSummary } from '@/lib/api/jobs';
import { isHungOrDiverged } from './progress';

export interface TroubleLine {
  source: 'error' | 'finding' | 'diagnosis';
  text: string;
  /** It explains, and asks for no attention. */
  quiet?: boolean;
}

/** What a row has to say of a job's trouble, the most pressing first. */
export function troubleLines(job: JobSummary): TroubleLine[] {
  const { error, diagnosis } = job;
  const findings = job.findings.map(({ message, severity, unconfirmed }): TroubleLine => {
    return { source: 'finding', text: unconfirmed ? `Unconfirmed: ${message}` : message, quiet: severity === 'info' };
  });
  const lines = [...findings];
  const isUnknown = diagnosis?.cause === 'unknown';
  // "The cause is not known" is worth a line only where the row would otherwise be empty.
  if (diagnosis && !(isUnknown && findings.length > 0)) {
    // A wrong status or a hang comes first, and its cause second. For a failure, the cause comes first.
    const place = job.disagrees || isHungOrDiverged(job) ? 1 : 0;
    lines.splice(place, 0, { source: 'diagnosis', text: diagnosis.message, quiet: isUnknown });
  }
  return error ? [{ source: 'error', text: `Not judged: ${error}` }, ...lines] : lines;
}
