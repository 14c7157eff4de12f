// The job that a command names. As with kubectl, a custom resource's kind needs no group.
import type { JobRef } from '@/lib/api/jobs';
import type { Fleet } from '@/lib/fleet/fleet';
import { listCluster } from '@/lib/fleet/listed-fleet';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { notFound, TrainwatchError } from '@/lib/util/errors';
import { joined } from '@/lib/util/words';
import { jobRefIn, scopeForOneJob, type CommonFlags } from './common';
import { usageError } from './flags';

type Named = Pick<JobRef, 'resource' | 'name'> & { namespace?: string };

/** Its `resource` is then only the word that was typed. */
export const lacksGroup = ({ resource }: Named): boolean => !CATALOG.kindOfRow(resource);

export const noSuchKind = ({ resource, name }: Named): string =>
  `"${resource}" is not a kind of training job, and no pod with an accelerator is shown under a ${resource} called ${name}. The kinds are ${joined(CATALOG.kinds.map((kind) => kind.resource))}.`;

/** With the resource of the row that it means. Undefined if there is none. */
export function withGroup<Ref extends Named>(ref: Ref, fleet: Fleet): Ref | undefined {
  if (!lacksGroup(ref)) return ref;
  const found = fleet.subjects().flatMap(({ kind, name, namespace }) => {
    const isOfKind = kind.kind.toLowerCase() === ref.resource || kind.resource.startsWith(`${ref.resource}.`);
    return isOfKind && name === ref.name && namespace === (ref.namespace ?? namespace) ? kind.resource : [];
  });
  const [resource, ...others] = [...new Set(found)].sort();
  if (resource && others.length > 0)
    throw usageError(`${joined([resource, ...others])} each have one called ${ref.name}. Name the one that you mean.`);
  return resource === undefined ? undefined : { ...ref, resource };
}

export function jobRefAmong(fleet: Fleet, ref: JobRef): JobRef {
  const found = withGroup(ref, fleet);
  if (found) return found;
  const { problem } = fleet.sync();
  throw problem ? new TrainwatchError('no-answer', problem) : notFound(noSuchKind(ref));
}

export async function jobRefOn(connection: ClusterConnection, flags: CommonFlags): Promise<JobRef> {
  const ref = jobRefIn(flags, connection.config.namespace);
  if (!lacksGroup(ref)) return ref;
  return jobRefAmong(await listCluster(connection, { ...scopeForOneJob(flags), namespaces: [ref.namespace], graceMs: 0 }), ref);
}
