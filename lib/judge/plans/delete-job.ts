import { isFinished } from '@/lib/model/job';
import { afterDeletion } from '@/lib/model/owner';
import { hasNotEnded, isActive } from '@/lib/model/pods';
import { whyNotOnWorker } from '@/lib/model/queues/multikueue';
import type { Reading } from '@/lib/model/subject';
import { joined, podsThat } from '@/lib/util/words';
import { offer, refuse, type Decider } from './decision';
import { deleteEach, deleteObject } from '@/lib/model/steps';

function whatStops({ live, model, subject: { pods } }: Reading): string[] {
  // A job may train without a pod of its own here, as on a shared Ray cluster or under MultiKueue.
  if (live && (model.state === 'Running' || pods.some(hasNotEnded)))
    return ['This stops the training. Work since the last checkpoint is lost.'];
  const running = pods.filter(isActive);
  return running.length > 0 ? [`${podsThat(running, 'is', 'are')} still running, and will be stopped.`] : [];
}

export const deleteJob: Decider = (reading) => {
  const { job, kind, pods } = reading.subject;
  if (!job) return refuse('The job is already deleted. Clean Up deletes the pods that it left.');
  if (job.deletionAt !== undefined) return refuse('The job is already being deleted.');
  // The garbage collector deletes only pods that have an owner.
  const unowned = pods.filter(({ owner }) => !owner);
  const steps = [deleteObject(job, ' and all that it owns'), ...deleteEach(unowned)];
  const holders = job.finalizers.filter((name) => name !== kind.finalizer);
  const comesBack = isFinished(reading.model.state) ? undefined : whyNotOnWorker(reading.subject);
  const warnings = [
    ...(comesBack ? [comesBack] : []),
    ...whatStops(reading),
    ...afterDeletion(job, isFinished(reading.model.state)),
    ...(holders.length > 0 ? [`The job and its pods stay until a controller removes the finalizer ${joined(holders)}.`] : []),
    'All that the job owns is deleted with it, including volumes that its operator created. There is no undo.',
  ];
  return offer(reading, { steps, warnings }, 'This deletes the job and its pods.', {
    pods: pods.filter(({ deletionAt }) => deletionAt === undefined),
    isGrave: true,
  });
};
