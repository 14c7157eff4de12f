// A folder of records, for a command that only reads it.
import { stat } from 'node:fs/promises';
import type { Viewer } from '@/lib/access/viewer';
import type { NamedCluster } from '@/lib/api/clusters';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { History } from '@/lib/history/history';
import { Losses } from '@/lib/history/losses';
import type { NamespaceUids } from '@/lib/history/namespace-uids';
import { RecordFolder } from '@/lib/history/record-folder';
import type { ReportQuery } from '@/lib/history/report/query';
import type { ReportPart } from '@/lib/history/report/report';
import { Reporter } from '@/lib/history/report/reporter';
import { WatchLog } from '@/lib/history/runs/watch-log';
import { recordFilePrefix, type JobName } from '@/lib/sources/dumps/record';
import { TrainwatchError } from '@/lib/util/errors';
import { tell } from '@/lib/util/terminal';

export interface Records {
  folder: RecordFolder;
  history: History;
  report(place: NamedCluster, viewer: Viewer, query: ReportQuery): Promise<ReportPart>;
}

/** With `only`, the records of other names are not opened. */
export async function readRecords(
  path: string,
  scope: ClusterScope,
  namespaceUids?: NamespaceUids,
  only?: JobName,
): Promise<Records> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory())
    throw new TrainwatchError(
      'no-history',
      `There is no folder of records at ${path}. "trainwatch serve" keeps one while it runs. For a server elsewhere, use its /api/report.`,
    );
  // It leaves the pruning to the server.
  const folder = new RecordFolder(path, { days: Infinity, maxBytes: Infinity }, Date.now, tell, only && recordFilePrefix(only));
  folder.files.mayBlock = true;
  const history = new History({ folder, losses: new Losses(folder.files.path, Infinity), namespaceUids }, scope);
  await history.ready();
  const report: Records['report'] = async (place, viewer, query) => {
    const watch = new WatchLog(folder.files);
    await watch.load();
    const [record] = folder.entries.values();
    const named = { ...place, cluster: place.cluster || (record?.head.cluster ?? '') };
    return new Reporter({ place: named, history, watch, folder }, scope).part(viewer, query);
  };
  return { folder, history, report };
}
