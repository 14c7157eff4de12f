// The error for a named job that has no row.
import { noSuchJob } from '@/lib/server/seen/projection';
import type { JobRef } from '@/lib/api/jobs';
import { TrainwatchError } from '@/lib/util/errors';
import type { KubeObject } from '@/lib/model/objects/types';
import type { Graph } from '@/lib/fleet/store/graph';

export function partNamed(graph: Graph, { resource, name }: Pick<JobRef, 'resource' | 'name'>): KubeObject | undefined {
  const parts = graph.keys().flatMap((key) => graph.subjectsAt(key).flatMap(({ children }) => children));
  return parts.find((part) => part.resource === resource && part.name === name);
}

/** `object` is what has that name, if anything does. */
export function missingJob(ref: JobRef, object: KubeObject | undefined): TrainwatchError {
  if (!object?.owner || ref.orphans) return noSuchJob(ref);
  const { kind, name } = object.owner;
  return new TrainwatchError(
    'not-found',
    `${object.kind} ${object.name} is a part of ${kind} ${name}. Name that job instead.`,
    404,
  );
}
