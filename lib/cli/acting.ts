// What the commands that write have in common.
import { createInterface } from 'node:readline';
import { startReviewer } from '@/lib/access/reviewer';
import { Viewer } from '@/lib/access/viewer';
import { Actions } from '@/lib/actions/actions';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { namespaceUids } from '@/lib/history/namespace-uids';
import { RecordFolder } from '@/lib/history/record-folder';
import { RecordWriter } from '@/lib/history/record-writer';
import { folderFor, OFF } from '@/lib/history/settings';
import { LogReader } from '@/lib/sources/logs/log-reader';
import { jsonLog } from '@/lib/util/log';
import { plain, tell } from '@/lib/util/terminal';
import { nameOf, scopeOf, type COMMON_FLAGS, type CommonFlags } from './common';
import { usageError, type Flags } from './flags';
import { writableFolder } from './history-flags';

/** A command adds to a folder, and leaves the pruning to the server. Its problems come as errors, so the folder reports none. */
export function writerIn(path: string, connection: ClusterConnection, flags: CommonFlags): RecordWriter {
  const { client } = connection;
  const now = (): number => client.clock.now();
  const folder = new RecordFolder(path, { days: Infinity, maxBytes: Infinity }, now, () => {});
  const settings = { ...scopeOf(flags), cluster: nameOf(flags, connection), now };
  return new RecordWriter(folder, { settings, logs: new LogReader(client), namespaceUids: namespaceUids(client) });
}

export function actionsOn(
  connection: ClusterConnection,
  flags: Flags<keyof typeof COMMON_FLAGS | 'history'>,
  scope = scopeOf(flags),
): { actions: Actions; viewer: Viewer } {
  const { config, client } = connection;
  const place = { cluster: nameOf(flags, connection), kubeContext: config.context };
  const chosen = flags.text('history');
  const folder = folderFor(
    chosen === undefined || chosen === OFF ? chosen : writableFolder('history', chosen),
    config,
    place.cluster,
  );
  const writer = folder === undefined ? undefined : writerIn(folder, connection, flags);
  return {
    actions: new Actions(connection, scope, place, jsonLog(process.stderr), writer),
    viewer: new Viewer({ reviewer: startReviewer(client), isInstalled: () => true }),
  };
}

export function modeOf(flags: Flags<keyof typeof COMMON_FLAGS | 'output' | 'dry-run' | 'yes'>): {
  asText: boolean;
  isDryRun: boolean;
} {
  const asText = flags.choice('output', ['text', 'json']) === 'text';
  const isDryRun = flags.isOn('dry-run');
  if (flags.text('now') !== undefined && flags.list('file').length === 0)
    throw usageError('An action on a cluster uses the current time: --now needs --file.');
  if (!asText && !isDryRun && !flags.isOn('yes'))
    throw usageError('--output json shows no plan to confirm: add --dry-run or --yes.');
  return { asText, isDryRun };
}

/** With `typed`, the person must type that text. Otherwise a yes is enough. */
export async function isConfirmed(cluster: string, typed?: { what: string; text: string }): Promise<boolean> {
  const question = typed ? `Type ${typed.what}, ${plain(typed.text)}, to continue: ` : 'Continue? [y/N] ';
  process.stderr.write(`This writes to the cluster ${plain(cluster)}. ${question}`);
  for await (const line of createInterface({ input: process.stdin }))
    return typed ? line.trim() === typed.text : /^y(es)?$/i.test(line.trim());
  tell('');
  tell('There was no answer. In a script, pass --yes.');
  return false;
}
