import type { DiagnosisSummary } from '@/lib/api/diagnosis';
import type { JobSummary } from '@/lib/api/jobs';
import { plural } from '@/lib/util/format';
import { isHungOrDiverged } from './progress';

interface TroubleLine {
  source: 'error' | 'finding' | 'diagnosis' | 'freeing';
  text: string;
  /** It explains, and asks for no attention. */
  quiet?: boolean;
}

export function describeFreeing({ beingFreed }: JobSummary): string | undefined {
  if (!beingFreed) return undefined;
  const held = beingFreed.gpus > 0 ? `, with ${plural(beingFreed.gpus, 'GPU')}` : '';
  return `Being freed: ${plural(beingFreed.pods, 'pod is', 'pods are')} still terminating${held}.`;
}

export function describePendingLogs({ logsPending, fromLogs }: DiagnosisSummary): string | undefined {
  return logsPending && `${fromLogs ? 'More of its' : 'Its'} logs are still to be read.`;
}

/** What a row has to say of a job's trouble, the most pressing first. */
export function troubleLines(job: JobSummary): TroubleLine[] {
  const { error, diagnosis } = job;
  const lines = job.findings.map(({ message, severity, unconfirmed }): TroubleLine => {
    return { source: 'finding', text: unconfirmed ? `Unconfirmed: ${message}` : message, quiet: severity === 'info' };
  });
  const isUnknown = diagnosis?.cause === 'unknown';
  // "The cause is not known" is worth a line only where the row would otherwise be empty.
  if (diagnosis && !(isUnknown && job.findings.length > 0)) {
    // A wrong status or a hang comes first, and its cause second. For a failure, the cause comes first.
    const place = job.disagrees || isHungOrDiverged(job) ? 1 : 0;
    lines.splice(place, 0, { source: 'diagnosis', text: diagnosis.message, quiet: isUnknown });
  }
  const freeing = describeFreeing(job);
  if (freeing) lines.splice(job.findings.length > 0 ? lines.length : 0, 0, { source: 'freeing', text: freeing });
  return error ? [{ source: 'error', text: `Not judged: ${error}` }, ...lines] : lines;
}
