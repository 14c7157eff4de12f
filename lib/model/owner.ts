// A job with a row of its own that another controller owns, such as a workflow or a CronJob.
import { deployerOf } from './objects/deployers';
import type { KubeObject } from './objects/types';
import type { Subject } from './subject';

export function ownerNote({ job }: Subject): string | undefined {
  return job?.owner && `Owned by ${job.owner.kind} ${job.owner.name}.`;
}

export function ownerWarnings({ job }: Subject): string[] {
  if (!job?.owner) return [];
  return [
    `${job.owner.kind} ${job.owner.name} owns this job. It may undo this change, or react to it, for example by creating the job again.`,
  ];
}

/** A wrapped job is seen alone where its wrapper is hidden, or when a command names it. */
export function wrapperRefusal({ job, ownerKind }: Subject): string | undefined {
  if (!job?.owner || !ownerKind?.wrapperLabel) return undefined;
  return `${ownerKind.label} ${job.owner.name} owns this job, and would run it again or fail if it were changed. Act on the ${ownerKind.label} instead.`;
}

/** A Katib Trial does so until it has a result. A Volcano JobFlow always does. */
function createsAgain({ owner }: KubeObject, hasFinished: boolean): boolean {
  const type = `${owner?.apiVersion.split('/')[0]} ${owner?.kind}`;
  return type === 'flow.volcano.sh JobFlow' || (type === 'kubeflow.org Trial' && !hasFinished);
}

/** Warns of whatever would bring a deleted job back. */
export function afterDeletion(job: KubeObject, hasFinished: boolean): string[] {
  const { owner } = job;
  if (owner)
    return createsAgain(job, hasFinished)
      ? [`The ${owner.kind} will create the job again. To stop it permanently, delete ${owner.kind} ${owner.name} instead.`]
      : [];
  const { tool, when } = deployerOf(job) ?? {};
  return tool
    ? [`${tool} manages this job, and may create it again at its next ${when}. The training would then start again.`]
    : [];
}

export function whyNoCopy({ job, kind, ownerKind }: Subject, hasFinished: boolean): string | undefined {
  if (!job?.owner) return undefined;
  const owner = `${job.owner.kind} ${job.owner.name}`;
  if (ownerKind?.childTypes.some(({ resource }) => resource === kind.resource))
    return `This is a part of ${owner}, and a copy would connect to that job's pods. Run the ${job.owner.kind} again instead.`;
  return !hasFinished && createsAgain(job, hasFinished)
    ? `${owner} would create the deleted job again, and it would run beside the copy. To restart it, use Delete.`
    : undefined;
}
