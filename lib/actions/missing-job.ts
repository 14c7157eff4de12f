// The error for a named job that has no row.
import type { Fleet } from '@/lib/fleet/fleet';
import type { JobRef } from '@/lib/api/jobs';
import { notFound, TrainwatchError } from '@/lib/util/errors';
import type { KubeObject } from '@/lib/model/objects/types';
import { CATALOG } from '@/lib/model/kinds/catalog';

export function noSuchJob({ resource, name }: JobRef): TrainwatchError {
  if (!CATALOG.kindOf(resource))
    return notFound(`This namespace has no pod with an accelerator that is shown under ${resource} ${name}.`);
  return notFound(`This namespace has no ${resource} called ${name}, and no pods that one left behind.`);
}

export function partNamed(fleet: Fleet, { resource, name }: Pick<JobRef, 'resource' | 'name'>): KubeObject | undefined {
  const parts = fleet.subjects().flatMap(({ children }) => children);
  return parts.find((part) => part.resource === resource && part.name === name);
}

/** `object` is what has that name, if anything does. */
export function missingJob(ref: JobRef, object: KubeObject | undefined): TrainwatchError {
  if (!object?.owner || ref.orphans) return noSuchJob(ref);
  const { kind, name } = object.owner;
  return notFound(`${object.kind} ${object.name} is a part of ${kind} ${name}. Name that job instead.`);
}
