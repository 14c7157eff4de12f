import type { Diagnosis } from '@/lib/api/diagnosis';
import { iso } from '@/lib/model/time';
import type { SampledReading } from '../reading';

/** One made at another time may rest on more logs and pods, or fewer. Of equals, the first wins. */
export function bestDiagnosis(...candidates: (Diagnosis | undefined)[]): Diagnosis | undefined {
  const worthOf = ({ cause, evidence, pod, logsPending }: Diagnosis): number =>
    8 * Number(cause !== 'unknown') + 4 * Number(evidence.length > 0) + 2 * Number(pod !== undefined) + Number(!logsPending);
  const all = candidates.filter((one) => one !== undefined);
  // The first log may have blamed a pod that the rest have cleared.
  const areLogsRead = all.some(({ fromLogs, logsPending }) => fromLogs && !logsPending);
  return all.filter(({ logsPending }) => !(areLogsRead && logsPending)).sort((a, b) => worthOf(b) - worthOf(a))[0];
}

/** The logs that are still to come may clear the pod and the node that the first ones blame. */
export function asPending(diagnosis: Diagnosis): Diagnosis {
  const isTentative = diagnosis.fromLogs && diagnosis.certainty !== 'certain';
  return { ...diagnosis, logsPending: true, ...(isTentative && { certainty: 'possible', blamesNode: undefined }) };
}

/** What the job's record says of the same ending was concluded while more of its pods were there. */
export function withRecorded(diagnosis: Diagnosis | undefined, { context, model, live }: SampledReading): Diagnosis | undefined {
  const recorded = context.signals?.recorded?.value;
  if (!recorded || live || recorded.stateSince !== iso(model.stateSince)) return diagnosis;
  // A record is written from the logs that there are, so it settles nothing while more are on their way.
  const own = diagnosis?.logsPending ? asPending(recorded.diagnosis) : recorded.diagnosis;
  return bestDiagnosis(own, diagnosis);
}

/** A controller may delete the pod in the very step in which it fails the job, as that of a Job does at the backoffLimit. */
export function withEarlier(diagnosis: Diagnosis | undefined, { context, live }: SampledReading): Diagnosis | undefined {
  return diagnosis && !live ? bestDiagnosis(context.signals?.earlier?.value, diagnosis) : diagnosis;
}
