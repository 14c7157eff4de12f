// Puts the history together for a server.
import { Archive } from '@/lib/history/archive';
import { Folder } from '@/lib/history/folder';
import { History } from '@/lib/history/history';
import { Keeper } from '@/lib/history/keeper';
import { logTransitions } from '@/lib/history/log-lines';
import { Losses } from '@/lib/history/losses';
import { RecordMaker } from '@/lib/history/record-maker';
import { Recorder } from '@/lib/history/recorder';
import { folderFor } from '@/lib/history/settings';
import type { Log } from '@/lib/util/log';
import { recordAsJson, recordFileName, type JobRecord } from '@/lib/sources/dumps/record';
import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { tell } from '@/lib/util/terminal';
import { rawJson, withHeaders } from './replies';
import type { ServerSettings } from './settings';

interface Surroundings {
  /** A snapshot's history is empty. */
  fleet: WatchedFleet | DumpFleet;
  cluster: string;
  log: Log;
}

export interface HistoryParts {
  history: History;
  maker?: RecordMaker;
  /** These are undefined with `--history off` too. */
  keeper?: Keeper;
  recorder?: Recorder;
  losses?: Losses;
  /** Says where records are kept, or why they are not, and what was lost. */
  announce?(): Promise<void>;
}

export function startHistory(
  { history: settings, accelerators, namespaces }: ServerSettings,
  { fleet, cluster, log }: Surroundings,
): HistoryParts {
  const rules = { catalog: fleet.store.catalog, accelerators, namespaces };
  if (!('connection' in fleet)) return { history: new History({}, rules) };
  const { client, config } = fleet.connection;
  const now = (): number => fleet.now();
  const report = (problem: string | undefined): void => {
    if (!problem) return;
    log('history-problem', { problem });
    tell(problem);
  };
  logTransitions(fleet, log, cluster);
  const path = folderFor(settings.folder, config);
  const archive = path === undefined ? undefined : new Archive(new Folder(path), settings, now, report);
  const maker = new RecordMaker(client, { ...rules, cluster, now }, archive, fleet.logs);
  const { namespaceUids } = maker;
  if (!archive) return { history: new History({ namespaceUids }, rules), maker };

  const keeper = new Keeper(archive, maker);
  const losses = new Losses(archive.folder.path, settings.days);
  const recorder = new Recorder(fleet, keeper, {
    cluster: settings.folder === undefined ? undefined : cluster,
    log,
    losses,
    onLoss: () => report(losses.note),
  });
  const announce = async (): Promise<void> => {
    if (await archive.prepare()) tell(`Records of finished and deleted jobs are kept in ${path}`);
    await losses.load();
    report(losses.note);
  };
  const history = new History({ archive, losses, namespaceUids, flush: () => recorder.flush() }, rules);
  return { history, maker, keeper, recorder, losses, announce };
}

export function recordFile(record: JobRecord): Response {
  const disposition = `attachment; filename="${recordFileName(record.trainwatch)}"`;
  return withHeaders(rawJson(recordAsJson(record)), { 'Content-Disposition': disposition });
}
