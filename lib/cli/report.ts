import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Viewer } from '@/lib/access/viewer';
import { GROUPINGS, USUAL_PERIOD } from '@/lib/api/report';
import { History } from '@/lib/history/history';
import { Losses } from '@/lib/history/losses';
import { RecordFolder } from '@/lib/history/record-folder';
import { reportQuery } from '@/lib/history/report/query';
import { Reporter } from '@/lib/history/report/reporter';
import { WatchLog } from '@/lib/history/runs/watch-log';
import { folderFor, OFF } from '@/lib/history/settings';
import { reportToCsv } from '@/lib/judge/triage/report-csv';
import { TrainwatchError } from '@/lib/util/errors';
import { asJson, print, tell } from '@/lib/util/terminal';
import { COMMON_FLAGS, CLUSTER_FLAGS, connectTo, nowOf, scopeOf } from './common';
import { usageError, type Flags, type FlagTable } from './flags';
import type { Command } from './program';
import { reportText } from './report-text';

const hidden = <Flag extends object>(flag: Flag): Flag => ({ ...flag, isHidden: true });

const FLAGS = {
  since: {
    value: 'DURATION|TIME',
    help: `The period's start, such as 24h or 2026-01-31T09:00:00Z. Default: ${USUAL_PERIOD}.`,
    noVariable: true,
  },
  by: { value: GROUPINGS.join('|'), help: `What to group by. Default: ${GROUPINGS[0]}.`, noVariable: true },
  output: { value: 'text|json|csv', short: 'o', help: 'The form of the output. Default: text.', noVariable: true },
  history: { value: 'DIR', help: "The server's folder of records. Default: the cluster's folder in $XDG_STATE_HOME/trainwatch." },
  ...CLUSTER_FLAGS,
  now: { ...COMMON_FLAGS.now, help: "The period's end, as in 2026-01-31T09:00:00Z. Default: now." },
  grace: hidden(COMMON_FLAGS.grace),
  'tracking-label': hidden(COMMON_FLAGS['tracking-label']),
} satisfies FlagTable;

async function folderOf(flags: Flags<keyof typeof FLAGS>): Promise<string> {
  const chosen = flags.text('history');
  if (chosen === OFF || flags.list('file').length > 0)
    throw usageError("A report is made from a server's records: give --history DIR.");
  const path = resolve(chosen ?? folderFor(undefined, (await connectTo(flags)).config) ?? '');
  if ((await stat(path).catch(() => undefined))?.isDirectory()) return path;
  throw new TrainwatchError(
    'no-history',
    `There is no folder of records at ${path}. "trainwatch serve" keeps one while it runs. For a server elsewhere, use its /api/report.`,
  );
}

async function run(flags: Flags<keyof typeof FLAGS>): Promise<number> {
  if (flags.positionals.length > 0) throw usageError(`report takes no word such as "${flags.positionals[0]}". See --help.`);
  const output = flags.choice('output', ['text', 'json', 'csv']);
  const scope = scopeOf(flags);
  const now = nowOf(flags) ?? Date.now();
  const query = reportQuery({ since: flags.text('since'), by: flags.text('by') }, scope.namespaces, now, '--');
  // It leaves the pruning to the server.
  const folder = new RecordFolder(await folderOf(flags), { days: Infinity, maxBytes: Infinity }, () => now, tell);
  const watch = new WatchLog(folder.files);
  await watch.load();
  const history = new History({ folder, losses: new Losses(folder.files.path, Infinity) }, scope);
  // Whoever can read the files may see all that is in them.
  const report = await new Reporter({ history, watch, folder }, scope).report(new Viewer({ isInstalled: () => true }), query);
  await print(
    output === 'json' ? asJson(report) : output === 'csv' ? reportToCsv(report).replace(/\n$/, '') : reportText(report),
  );
  return 0;
}

export const report: Command<keyof typeof FLAGS> = {
  summary: 'Report what the GPUs did: the share that trained, the loss by cause, and the costliest incidents.',
  usage: '[--since 7d] [--by team] [flags]',
  details: `It reads the records that a server keeps, and not the cluster. A job that still runs counts up to the last write of its record.

Example:
  trainwatch report --since 30d --by owner -o csv > month.csv`,
  flags: FLAGS,
  run,
};
