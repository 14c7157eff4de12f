import { copyOf } from '@/lib/model/copy/manifest';
import { nameOfCopy } from '@/lib/model/copy/names';
import { isFinished } from '@/lib/model/job';
import { KUEUE_QUEUE_LABEL } from '@/lib/model/objects/resources';
import { whyNoCopy } from '@/lib/model/owner';
import { hasNotEnded, isActive } from '@/lib/model/pods';
import { whyNotOnWorker } from '@/lib/model/queues/multikueue';
import type { Reading } from '@/lib/model/subject';
import { joined, podsThat } from '@/lib/util/words';
import { offer, refuse, type Decider } from './decision';
import { deleteJob } from './delete-job';
import { targetOf, type CreateStep } from '@/lib/model/steps';
import { whyOverrideNeeded } from './useful-work';

function warningsForAnyCopy({ subject: { job }, context: { original } }: Reading): string[] {
  const lacksWorkload = original && !original.workload && job?.labels[KUEUE_QUEUE_LABEL] !== undefined;
  return [
    ...(original?.copies.length ? [`This job has been run again before, as ${joined(original.copies)}.`] : []),
    "The copy uses the same volumes and paths, so it may load or overwrite this run's checkpoints.",
    ...(job?.owner ? [`The copy has no owner. ${job.owner.kind} ${job.owner.name} will not follow it or use its result.`] : []),
    ...(lacksWorkload
      ? ['Its Workload cannot be read, so the copy keeps any node selector or toleration that Kueue added.']
      : []),
  ];
}

const KEEP_MANIFEST =
  "Save the copy's YAML first. If the old pods do not stop, or Trainwatch stops, you must create the copy yourself.";

export const runAgain: Decider = (reading) => {
  const { subject, context, model } = reading;
  const { job, kind, pods } = subject;
  const { original } = context;
  if (!job) return refuse('The job is deleted, so there is no manifest to copy.');
  if (job.deletionAt !== undefined) return refuse('The job is being deleted.');
  const refusal = whyNoCopy(subject, isFinished(model.state)) ?? (isFinished(model.state) ? undefined : whyNotOnWorker(subject));
  if (refusal) return refuse(refusal);

  const name = nameOfCopy(job, original?.takenNames ?? []);
  const copy = original && copyOf(original, kind, name);
  if (copy && 'refusal' in copy) return refuse(copy.refusal);
  const create: CreateStep = {
    op: 'create',
    target: { ...targetOf(job), name, uid: '' },
    body: copy?.manifest,
    // A CRD that lacks the field would drop the affinity in silence.
    isStrict: original?.avoidNode !== undefined,
    description: `Create ${job.kind} ${name}, a copy of ${job.name}${original?.avoidNode ? ` that stays off node ${original.avoidNode}` : ''}`,
  };
  const warnings = [...warningsForAnyCopy(reading), ...(copy?.warnings ?? [])];
  if (isFinished(model.state)) {
    const running = pods.filter(isActive);
    const doubt = running.length > 0 && whyOverrideNeeded(reading);
    if (doubt) return refuse(`${doubt} A copy would train beside them. Remove them first, with Clean Up and an override.`);
    if (running.length > 0) warnings.push(`${podsThat(running, 'is', 'are')} still running, and will run beside the copy.`);
    return offer(reading, { steps: [create], warnings }, `This creates a copy, ${name}. The old job stays as it is.`);
  }

  const deletion = deleteJob(reading, false);
  if (!deletion.offered) return deletion;
  // The job is deleted only once the API server has said that it would accept the copy.
  const check: CreateStep = { ...create, isDryRun: true, description: `Check that ${job.kind} ${name} can be created` };
  const onceGone = [job, ...pods.filter(hasNotEnded)].map((old) => `${old.resource}/${old.name}`);
  const recipe = {
    steps: [check, ...deletion.recipe.steps, { ...create, onceGone }],
    warnings: [...deletion.recipe.warnings, ...warnings, KEEP_MANIFEST],
    replacesPods: true,
  };
  const reason = `The job has not finished. This deletes it, waits until its pods have stopped, and creates a copy, ${name}.`;
  return offer(reading, recipe, reason, { pods: deletion.pods, isGrave: true });
};
