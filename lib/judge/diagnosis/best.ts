import type { Diagnosis } from '@/lib/api/diagnosis';
import { iso } from '@/lib/model/time';
import type { SampledReading } from '../reading';

/** One made at another time may rest on more logs and pods, or fewer. Of equals, the first wins. */
export function bestDiagnosis(...candidates: (Diagnosis | undefined)[]): Diagnosis | undefined {
  const worthOf = ({ cause, evidence, pod }: Diagnosis): number =>
    4 * Number(cause !== 'unknown') + 2 * Number(evidence.length > 0) + Number(pod !== undefined);
  return candidates.filter((one) => one !== undefined).sort((a, b) => worthOf(b) - worthOf(a))[0];
}

/** What the job's record says of the same ending was concluded while more of its pods were there. */
export function withRecorded(diagnosis: Diagnosis | undefined, { context, model, live }: SampledReading): Diagnosis | undefined {
  const recorded = context.signals?.recorded?.value;
  return recorded && !live && recorded.stateSince === iso(model.stateSince)
    ? bestDiagnosis(recorded.diagnosis, diagnosis)
    : diagnosis;
}
