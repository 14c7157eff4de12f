import { ANNOTATIONS } from '@/lib/api/annotations';
import { time } from '@/lib/model/objects/loose';
import type { KubeObject, Ms } from '@/lib/model/objects/types';
import { offer, refuse, type Decider } from './decision';
import { targetOf, type PatchStep } from '@/lib/model/steps';
import { iso } from '@/lib/model/time';

/** Any value but `false` keeps the job: whoever sets the annotation wants that. */
export const isKept = ({ labels }: KubeObject): boolean => (labels[ANNOTATIONS.keep] ?? 'false').toLowerCase() !== 'false';

/** A job waits its whole time again after Stop Keeping, as its countdown has usually run out while it was kept. */
export const keepEndedAt = ({ labels }: KubeObject): Ms => time(labels[ANNOTATIONS.keepEndedAt]) ?? 0;

const annotate = (job: KubeObject, annotations: Record<string, string | null>, description: string): PatchStep => ({
  op: 'patch',
  target: targetOf(job),
  patch: { metadata: { resourceVersion: job.resourceVersion, annotations } },
  description,
});

const GONE = 'The job is gone, and automatic clean-up never removes orphans.';

export const keep: Decider = (reading) => {
  const { job } = reading.subject;
  if (!job) return refuse(GONE);
  if (isKept(job)) return refuse(`It already has the annotation ${ANNOTATIONS.keep}.`);
  const description = `Set the annotation ${ANNOTATIONS.keep} to "true" on ${job.kind} ${job.name}`;
  const steps = [annotate(job, { [ANNOTATIONS.keep]: 'true' }, description)];
  const warnings = ['Its own operator and its TTL still act on it.'];
  return offer(reading, { steps, warnings }, 'Automatic clean-up then leaves this job alone, until you use Stop Keeping.');
};

export const stopKeeping: Decider = (reading) => {
  const { job } = reading.subject;
  if (!job) return refuse(GONE);
  if (!isKept(job)) return refuse(`It is not kept by the annotation ${ANNOTATIONS.keep}.`);
  const annotations = { [ANNOTATIONS.keep]: null, [ANNOTATIONS.keepEndedAt]: iso(reading.context.clock.now) };
  const description = `Remove the annotation ${ANNOTATIONS.keep} from ${job.kind} ${job.name}, and set ${ANNOTATIONS.keepEndedAt} to now`;
  const warnings = [
    'Automatic clean-up may then delete its pods. Its countdown starts again from the beginning.',
    'A scheduled "clean-up --all" without --older-than does not wait for a countdown.',
  ];
  return offer(
    reading,
    { steps: [annotate(job, annotations, description)], warnings },
    'This undoes Keep. It deletes nothing itself.',
  );
};
