// Puts the history together for a server.
import { History, type HistorySources } from '@/lib/history/history';
import type { JobNotes } from '@/lib/history/job-notes';
import { logTransitions } from '@/lib/history/log-lines';
import { Losses } from '@/lib/history/losses';
import { namespaceUids } from '@/lib/history/namespace-uids';
import { RecordFolder } from '@/lib/history/record-folder';
import { recordNow, RecordWriter, type RecordSources } from '@/lib/history/record-writer';
import { Recorder } from '@/lib/history/recorder';
import { Reporter } from '@/lib/history/report/reporter';
import { liveViews, snapshotViews, type RunViews } from '@/lib/history/runs/live-views';
import { RunTracker } from '@/lib/history/runs/run-tracker';
import type { Verdict } from '@/lib/judge/judge';
import type { JobRecord } from '@/lib/sources/dumps/record';
import type { Opened } from './origin';
import type { ServerSettings } from './settings';

export interface HistoryParts {
  history: History;
  pastOf: RunViews;
  /** These are undefined for a snapshot. */
  runs?: RunTracker;
  reporter?: Reporter;
  recordNow?(verdict: Verdict, readsLogs: boolean): Promise<JobRecord>;
  /** These are undefined with `--history off` too. */
  writer?: RecordWriter;
  recorder?: Recorder;
  losses?: Losses;
  /** Says where records are kept, or why they are not, and what was lost. */
  announce?(): Promise<void>;
}

/** A snapshot's history is empty. */
export function startHistory(settings: ServerSettings, { fleet, folder: path, log, tell }: Opened): HistoryParts {
  if (!('connection' in fleet)) return { history: new History({}, settings), pastOf: snapshotViews(fleet) };
  const { client, config } = fleet.connection;
  const { place } = fleet;
  const { cluster } = place;
  const now = (): number => fleet.now();
  const report = (problem: string | undefined): void => {
    if (!problem) return;
    log('history-problem', { problem });
    tell(problem);
  };
  logTransitions(fleet, log, cluster);
  const folder = path === undefined ? undefined : new RecordFolder(path, settings.history, now, report);
  const notes = new Map<string, JobNotes>();
  const runs = new RunTracker(fleet, folder);
  const sources: RecordSources = {
    settings: { ...settings, cluster, now },
    logs: fleet.logs,
    namespaceUids: namespaceUids(client),
    notes,
    onRunChange: (id) => fleet.judgeAgain(id),
  };
  const makeRecord: HistoryParts['recordNow'] = async (verdict, readsLogs) =>
    (await recordNow(verdict, sources, { folder, readsLogs })).record;
  const partsWith = (kept: HistorySources): HistoryParts => {
    const history = new History({ ...kept, namespaceUids: sources.namespaceUids }, settings);
    const reporter = new Reporter(
      { place, history, folder, tracker: runs, watch: runs.watch, days: settings.history.days },
      settings,
    );
    void runs.loaded.then(() => reporter.prepare());
    return { history, pastOf: liveViews(runs), runs, reporter, recordNow: makeRecord };
  };
  if (!folder) return partsWith({});

  const writer = new RecordWriter(folder, sources);
  const losses = new Losses(folder.files.path, settings.history.days);
  const recorder = new Recorder(fleet, writer, notes, {
    // Among several, it may have been given a name that it did not have while it was alone.
    names: settings.history.folder === undefined ? undefined : [cluster, ...(place.isOneOfSeveral ? [config.name] : [])],
    log,
    losses,
    runs,
    onLoss: () => report(losses.note),
  });
  const announce = async (): Promise<void> => {
    if (await folder.prepare()) tell(`Records of jobs are kept in ${path}`);
    await losses.load();
    report(losses.note);
  };
  return { ...partsWith({ folder, losses, flush: () => recorder.flush() }), writer, recorder, losses, announce };
}
