// Opens the fleets that the settings name. Large modules are loaded only when they are needed.
import type { StoredLogs } from '@/lib/sources/dumps/logs';
import { DumpFleet, openDumpFiles, type DumpChoice } from '@/lib/fleet/dump-fleet';
import { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { foldersFor } from '@/lib/history/settings';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import type { ConfigChoice } from '@/lib/sources/cluster/kubeconfig';
import type { Log } from '@/lib/util/log';
import { tell } from '@/lib/util/terminal';
import type { ServerSettings } from './settings';

export interface Opened {
  fleet: WatchedFleet | DumpFleet;
  /** Of its records. Undefined with `--history off`, and for a snapshot. */
  folder?: string;
  /** With several clusters, both name this one. */
  log: Log;
  tell(line: string): void;
}

export async function openCluster(choice: ConfigChoice): Promise<ClusterConnection> {
  return (await import('@/lib/sources/cluster/connection')).connect(choice);
}

/** Two kubeconfigs often have contexts of one name, so such a name says nothing by itself. */
export function areOfOneKubeconfig(clusters: readonly ConfigChoice[]): boolean {
  return new Set(clusters.map(({ kubeconfig }) => kubeconfig)).size === 1;
}

async function openRecording(settings: ServerSettings): Promise<DumpFleet> {
  const now = Date.now();
  const { objects, logOf } = (await import('@/lib/sandbox/recorded')).recordedDemo(now);
  const logs: StoredLogs = { isEmpty: false, read: async (namespace, pod, container) => logOf(namespace, pod, container) };
  return new DumpFleet(
    { name: 'recorded incidents', objects, logs, now, isWhole: true, timeSource: 'the current time' },
    settings,
  );
}

async function openSnapshot(choice: DumpChoice | undefined, settings: ServerSettings): Promise<DumpFleet> {
  const fleet = await (choice ? openDumpFiles(choice, settings) : openRecording(settings));
  if (settings.logRequestsPerSecond) await fleet.readLogs();
  fleet.update();
  return fleet;
}

/** It waits for no cluster. All are set up before any is watched, so that a wrong kubeconfig starts nothing. */
export async function openFleets(settings: ServerSettings, log: Log): Promise<Opened[]> {
  const { origin } = settings;
  if (origin.source === 'file' || origin.source === 'recorded')
    return [{ fleet: await openSnapshot(origin.source === 'file' ? origin : undefined, settings), log, tell }];
  const clusters = await Promise.all(
    origin.clusters.map(async (choice) => {
      const connection = await openCluster(choice);
      return {
        connection,
        config: connection.config,
        name: choice.name ?? connection.config.name,
        prometheus: choice.prometheus,
      };
    }),
  );
  const folders = await foldersFor(settings.history.folder, clusters);
  const isOneOfSeveral = clusters.length > 1;
  const startsOld = origin.source === 'sandbox';
  // The name of a context means nothing in another person's kubeconfig.
  const namesContexts = !settings.identity && areOfOneKubeconfig(origin.clusters);
  return clusters.map(({ connection, name: cluster, prometheus }, index) => {
    const place = { cluster, isOneOfSeveral, kubeContext: namesContexts ? connection.config.context : undefined };
    const voice: Pick<Opened, 'log' | 'tell'> = isOneOfSeveral
      ? { log: (event, fields) => log(event, { cluster, ...fields }), tell: (line) => tell(`${cluster}: ${line}`) }
      : { log, tell };
    const fleet = new WatchedFleet(connection, { ...settings, prometheus, startsOld, place }, voice.log);
    return { fleet, folder: folders[index], ...voice };
  });
}
