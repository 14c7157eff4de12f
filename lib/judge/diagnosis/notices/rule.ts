// What the findings from logs and GPU samples share. Each needs a fresh sample to begin: a read that failed or was not made is no pause.
import type { FindingCode } from '@/lib/api/findings';
import { kubectl } from '@/lib/util/words';
import type { Candidate, DatedFinding } from '../../findings/candidate';
import type { SampledReading } from '../../reading';
import { currentLogs, runsOf } from '../live-logs';
import { reportedProgress } from '../reported-progress';
import type { PodLog } from '../samples';

export type Shown = DatedFinding & Required<Pick<Candidate, 'sample'>>;

export interface SampledRule {
  code: FindingCode;
  find(reading: SampledReading): Omit<Candidate, 'code'> | undefined;
  /** Whether something shows the end of what it found before. */
  hasEnded(reading: SampledReading, shown: Shown): boolean;
}

export const shownBy = ({ pod, container, readAt }: PodLog): Pick<Candidate, 'sample' | 'command'> => ({
  sample: { at: readAt, runs: runsOf([pod], container) },
  command: kubectl(pod.namespace, 'logs', pod.name, '-c', container, '--tail=50'),
});

/** Fresh or not. */
export function logsReadSince({ context }: SampledReading, { sample }: Shown): PodLog[] {
  const logs = context.signals?.logs?.value;
  return logs ? currentLogs(logs).filter(({ readAt }) => readAt > sample.at) : [];
}

export function hasAdvanced({ context, subject }: SampledReading, { since, sample }: Shown): boolean {
  const { followed = [], tails = [] } = context.signals?.logs?.value ?? {};
  const reportedAt = Date.parse(reportedProgress(subject.job)?.at ?? '');
  return reportedAt > sample.at || [...followed, ...tails].some(({ track }) => (track.all.at ?? 0) > since);
}

/** `step 250 of 400 in epoch 3` */
export function stepInWords({ step, total, epoch }: { step: number; total?: number; epoch?: number }): string {
  return `step ${step}${total === undefined ? '' : ` of ${total}`}${epoch === undefined ? '' : ` in epoch ${epoch}`}`;
}
