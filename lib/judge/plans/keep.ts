import { ANNOTATIONS } from '@/lib/api/annotations';
import type { KubeObject } from '@/lib/model/objects/types';
import { offer, refuse, type Decider } from './decision';
import { targetOf, type PatchStep } from '@/lib/model/steps';

/** Any value but `false` keeps the job: whoever sets the annotation wants that. */
export const isKept = ({ labels }: KubeObject): boolean => (labels[ANNOTATIONS.keep] ?? 'false').toLowerCase() !== 'false';

export const keep: Decider = (reading) => {
  const { job } = reading.subject;
  if (!job) return refuse('The job is gone, and automatic clean-up never removes orphans.');
  if (isKept(job)) return refuse(`It already has the annotation ${ANNOTATIONS.keep}.`);
  const step: PatchStep = {
    op: 'patch',
    target: targetOf(job),
    patch: { metadata: { resourceVersion: job.resourceVersion, annotations: { [ANNOTATIONS.keep]: 'true' } } },
    description: `Set the annotation ${ANNOTATIONS.keep} to "true" on ${job.kind} ${job.name}`,
  };
  const warnings = ['Its own operator and its TTL still act on it. To undo this, remove the annotation.'];
  return offer(reading, { steps: [step], warnings }, 'Automatic clean-up then leaves this job alone.');
};
