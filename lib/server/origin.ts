// Opens the fleet that the settings name. Large modules are loaded only when they are needed.
import type { StoredLogs } from '@/lib/sources/dumps/logs';
import { DumpFleet, openDumpFiles } from '@/lib/fleet/dump-fleet';
import { WatchedFleet } from '@/lib/fleet/watched-fleet';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import type { ConfigChoice } from '@/lib/sources/cluster/kubeconfig';
import type { Log } from '@/lib/util/log';
import type { ServerSettings } from './settings';

export async function openCluster(choice: ConfigChoice): Promise<ClusterConnection> {
  return (await import('@/lib/sources/cluster/connection')).connect(choice);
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

export async function openFleet(settings: ServerSettings, log: Log): Promise<WatchedFleet | DumpFleet> {
  const { origin } = settings;
  if (origin.source !== 'file' && origin.source !== 'recorded')
    return new WatchedFleet(await openCluster(origin.clusters[0] ?? {}), { ...settings, startsOld: origin.source === 'sandbox' }, log);
  const fleet = await (origin.source === 'file' ? openDumpFiles(origin, settings) : openRecording(settings));
  if (settings.logRequestsPerSecond) await fleet.readLogs();
  fleet.update();
  return fleet;
}
