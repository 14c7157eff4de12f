import { resolve } from 'node:path';
import { Viewer } from '@/lib/access/viewer';
import { GROUPINGS, USUAL_PERIOD } from '@/lib/api/report';
import { reportQuery } from '@/lib/history/report/query';
import { reportOf } from '@/lib/history/report/report';
import { folderFor, OFF } from '@/lib/history/settings';
import { clustersSharing, folderWithin } from '@/lib/history/shared-folder';
import { reportToCsv } from '@/lib/judge/triage/report-csv';
import { openCluster } from '@/lib/server/origin';
import { asJson, print } from '@/lib/util/terminal';
import { joined } from '@/lib/util/words';
import { chosenBy, clustersOf } from './clusters';
import { COMMON_FLAGS, CLUSTER_FLAGS, nowOf, scopeOf, SEVERAL_CLUSTERS_FLAGS } from './common';
import { usageError, type Flags, type FlagTable } from './flags';
import type { Command } from './program';
import { readRecords } from './records';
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
  ...SEVERAL_CLUSTERS_FLAGS,
  now: { ...COMMON_FLAGS.now, help: "The period's end, as in 2026-01-31T09:00:00Z. Default: now." },
  grace: hidden(COMMON_FLAGS.grace),
  'tracking-label': hidden(COMMON_FLAGS['tracking-label']),
} satisfies FlagTable;

type ReportFlags = Flags<keyof typeof FLAGS>;

/** A folder that is given needs no kubeconfig. Unless clusters are named, it stands for all that share it. */
async function foldersOf(flags: ReportFlags): Promise<{ name: string; path: string }[]> {
  const given = flags.text('history');
  if (given === OFF || flags.list('file').length > 0)
    throw usageError("A report is made from a server's records: give --history DIR.");
  if (given !== undefined) {
    const named = chosenBy(flags).flatMap(({ name, context }) => name ?? context ?? []);
    const sharing = clustersSharing(given);
    if (named.length > 1 && sharing.length === 0) throw usageError(`${given} has the records of one cluster only.`);
    const unknown = named.find((name) => sharing.length > 0 && !sharing.includes(name));
    if (unknown) throw usageError(`${given} has no records of ${unknown}. It has those of ${joined(sharing)}.`);
    const names = named.length > 0 ? named : sharing.length > 0 ? sharing : [''];
    return names.map((name) => ({ name, path: resolve(folderWithin(given, name)) }));
  }
  return Promise.all(
    clustersOf(flags).map(async (choice) => {
      const { config } = await openCluster(choice);
      return { name: choice.name ?? config.name, path: folderFor(undefined, config) ?? '' };
    }),
  );
}

async function run(flags: ReportFlags): Promise<number> {
  if (flags.positionals.length > 0) throw usageError(`report takes no word such as "${flags.positionals[0]}". See --help.`);
  const output = flags.choice('output', ['text', 'json', 'csv']);
  const scope = scopeOf(flags);
  const now = nowOf(flags) ?? Date.now();
  const query = reportQuery({ since: flags.text('since'), by: flags.text('by') }, scope.namespaces, now, '--');
  const folders = await foldersOf(flags);
  const isOneOfSeveral = folders.length > 1;
  // Whoever can read the files may see all that is in them.
  const viewer = new Viewer({ isInstalled: () => true });
  const parts = folders.map(async ({ name, path }) =>
    (await readRecords(path, scope)).report({ cluster: name, isOneOfSeveral }, viewer, query),
  );
  const report = await reportOf(await Promise.all(parts));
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
