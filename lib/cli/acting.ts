// What the commands that write have in common.
import { createInterface } from 'node:readline';
import { startReviewer } from '@/lib/access/reviewer';
import { Viewer } from '@/lib/access/viewer';
import { Actions } from '@/lib/actions/actions';
import type { ClusterConnection } from '@/lib/cluster/connection';
import { Archive } from '@/lib/history/archive';
import { Keeper } from '@/lib/history/keeper';
import { CATALOG } from '@/lib/jobs/kinds/catalog';
import { jsonLog } from '@/lib/log';
import { plain, tell } from '@/lib/terminal';
import { scopeOf, type COMMON_FLAGS, type CommonFlags } from './common';
import type { Flags } from './flags';
import { writableFolder } from './history-flags';

/** A command adds to a folder, and leaves the pruning to the server. Its problems come as errors, so the archive reports none. */
export function keeperIn(folder: string, { config, client }: ClusterConnection, flags: CommonFlags): Keeper {
  const now = (): number => client.clock.now();
  const archive = Archive.open({ folder, days: Infinity, maxBytes: Infinity }, now, () => {});
  const cluster = flags.text('cluster-name') ?? config.name;
  return new Keeper(archive, client, { catalog: CATALOG, accelerators: scopeOf(flags).accelerators, cluster, now });
}

export function actionsOn(
  connection: ClusterConnection,
  flags: Flags<keyof typeof COMMON_FLAGS | 'history'>,
  scope = scopeOf(flags),
): { actions: Actions; viewer: Viewer } {
  const { config, client } = connection;
  const place = { cluster: flags.text('cluster-name') ?? config.name, kubeContext: config.context };
  const folder = flags.text('history');
  const keeper = folder ? keeperIn(writableFolder('history', folder), connection, flags) : undefined;
  return {
    actions: new Actions(connection, scope, CATALOG, place, jsonLog(process.stderr), keeper),
    viewer: new Viewer({ reviewer: startReviewer(client), isInstalled: () => true }),
  };
}

/** With `typed`, the person must type that text. Otherwise a yes is enough. */
export async function isConfirmed(typed?: { what: string; text: string }): Promise<boolean> {
  process.stderr.write(typed ? `Type ${typed.what}, ${plain(typed.text)}, to continue: ` : 'Continue? [y/N] ');
  for await (const line of createInterface({ input: process.stdin }))
    return typed ? line.trim() === typed.text : /^y(es)?$/i.test(line.trim());
  tell('');
  tell('There was no answer. In a script, pass --yes.');
  return false;
}
