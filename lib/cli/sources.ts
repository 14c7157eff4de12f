// The clusters or the dump that a command's flags name, and one look at all of them.
import { placed, type NamedCluster } from '@/lib/api/clusters';
import { withoutManagers } from '@/lib/api/multikueue';
import { listCluster } from '@/lib/fleet/listed-fleet';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { rankJobs } from '@/lib/judge/triage/rank';
import type { JobReport } from '@/lib/judge/views/detail';
import { areOfOneKubeconfig, openCluster } from '@/lib/server/origin';
import type { ClusterChoice } from '@/lib/server/settings';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { TrainwatchError } from '@/lib/util/errors';
import { clustersOf, flagsLeadingTo, oneClusterOf } from './clusters';
import { COMMON_FLAGS, namespacesOrOwn, openDump, SEVERAL_CLUSTERS_FLAGS } from './common';
import type { Flags } from './flags';
import { lookAt, timeSourceOf, type ListedFleet, type Look, type Question } from './look';
import { whileItAnswers } from './patience';
import { withPrometheus } from './prometheus-flags';
import { logRateOf, SIGNAL_FLAGS } from './signal-flags';
import type { TablePart } from './table';

export const SOURCE_FLAGS = { ...COMMON_FLAGS, ...SEVERAL_CLUSTERS_FLAGS, ...SIGNAL_FLAGS };

export type SourceFlags = Flags<keyof typeof SOURCE_FLAGS>;

export interface Source {
  place: NamedCluster;
  choice: ClusterChoice;
  /** They take a printed command there. */
  clusterFlags: string[];
  /** A dump has none. Whoever opened the source closes its client. */
  connection?: ClusterConnection;
  list(question: Question): Promise<ListedFleet>;
}

export type Part = Look & TablePart & Pick<Source, 'place'>;

/** It is not read, but printed commands go there. */
const clusterOfDump = (flags: SourceFlags): ClusterChoice =>
  flags.isGiven('context') || flags.isGiven('kubeconfig') ? oneClusterOf(flags) : { name: flags.text('cluster-name') };

export const choicesOf = (flags: SourceFlags): ClusterChoice[] =>
  withPrometheus(flags, flags.list('file').length > 0 ? [clusterOfDump(flags)] : clustersOf(flags));

/** It reads a dump, and asks no cluster yet. */
export async function openSources(
  flags: SourceFlags,
  choices: readonly ClusterChoice[],
  scope: ClusterScope,
  graceMs?: number,
): Promise<Source[]> {
  const logRequestsPerSecond = logRateOf(flags);
  const about = (choice: ClusterChoice, ownName: string): Omit<Source, 'list'> => ({
    choice,
    place: {
      cluster: choice.name ?? ownName,
      isOneOfSeveral: choices.length > 1,
      kubeContext: areOfOneKubeconfig(choices) ? choice.context : undefined,
    },
    clusterFlags: flagsLeadingTo(choice, flags),
  });
  const dump = await openDump(flags, scope, graceMs);
  if (dump && logRequestsPerSecond) await dump.readLogs();
  if (dump) return choices.map((choice) => ({ ...about(choice, dump.name), list: async () => dump }));
  return Promise.all(
    choices.map(async (choice) => {
      const connection = await openCluster(choice);
      const list: Source['list'] = ({ scope, wanted, graceMs, now }) => {
        const namespaces = wanted ? namespacesOrOwn(flags, connection) : scope.namespaces;
        const signals = { logRequestsPerSecond, prometheus: choice.prometheus };
        return listCluster(connection, { ...scope, namespaces, graceMs, now }, signals);
      };
      return { ...about(choice, connection.config.name), connection, list };
    }),
  );
}

/** A cluster that cannot be read gives the reason, so that it does not cost the others their answers. */
export async function attemptOn<T>({ connection }: Source, work: Promise<T>): Promise<T | TrainwatchError> {
  try {
    return await (connection ? whileItAnswers(connection, work) : work);
  } catch (error) {
    if (error instanceof TrainwatchError) return error;
    throw error;
  }
}

export const lookAtSource = async (source: Source, question: Question): Promise<Look> =>
  lookAt(await source.list(question), question);

/** One that could not be read is a part with a problem and no jobs. */
export function partOf({ place, clusterFlags, connection }: Source, question: Question, look: Look | TrainwatchError): Part {
  const about = { name: place.cluster, place, clusterFlags };
  if (!(look instanceof TrainwatchError)) return { ...about, ...look };
  const now = question.now ?? connection?.client.clock.now() ?? Date.now();
  return {
    ...about,
    sync: { state: 'stale', problem: look.message, notes: [] },
    jobs: [],
    now,
    timeSource: timeSourceOf(question),
  };
}

/** In the page's order. */
export function jobsIn(parts: readonly Part[]): JobReport[] {
  const jobs = parts.flatMap(({ place, jobs, sync }) =>
    jobs.map((job): JobReport => {
      const shown = placed(place, job);
      return place.isOneOfSeveral && sync.state !== 'live' ? { ...shown, stale: true } : shown;
    }),
  );
  return rankJobs(withoutManagers(jobs), (cluster) => (parts.find(({ name }) => name === cluster) ?? parts[0])?.now ?? 0);
}
