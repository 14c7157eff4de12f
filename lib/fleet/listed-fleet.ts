// A cluster that is read once, for a command.
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { Ms } from '@/lib/model/objects/types';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { TrainwatchError } from '@/lib/util/errors';
import { ClusterFleet } from './cluster-fleet';
import type { SignalSettings } from './samples/settings';
import { ClusterSource, type ClusterScope } from './store/cluster-source';

/** The objects are judged at the time of their listing, however long their logs take to read. */
export async function listCluster(
  connection: ClusterConnection,
  { graceMs, now, ...scope }: ClusterScope & { graceMs: number; now?: Ms },
  signals: SignalSettings = {},
): Promise<ClusterFleet> {
  const source = new ClusterSource(connection, { ...scope, listsOnce: true }, CATALOG);
  await source.firstAnswer();
  source.stop();
  const problem = source.isSettled ? undefined : source.discoveryProblem;
  if (problem) throw new TrainwatchError('no-answer', problem);
  return new ClusterFleet(connection, source, { graceMs, judgedAt: now ?? source.now() }, signals);
}
