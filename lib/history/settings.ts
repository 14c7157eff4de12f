import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { ClusterConfig } from '@/lib/sources/cluster/kubeconfig';
import { folderWithin, shareFolder } from './shared-folder';

export interface HistorySettings {
  /** `off`, or an absolute path. Without it, the cluster's own folder is used. */
  folder?: string;
  days: number;
  maxBytes: number;
}

export const OFF = 'off';

/** Names of contexts are not unique, and tunnels to two clusters can have one address. So its authority counts too. */
function ownFolderOf({ server, authority }: ClusterConfig): string {
  const { XDG_STATE_HOME: given = '' } = process.env;
  const identity = createHash('sha256').update(`${server.href}\n${authority()}`).digest('hex').slice(0, 12);
  const name = `${server.hostname.replace(/[^\w.-]/g, '').slice(0, 100)}-${identity}`;
  return join(isAbsolute(given) ? given : join(homedir(), '.local', 'state'), 'trainwatch', name);
}

/** For a command on one cluster. Undefined is `--history off`. */
export function folderFor(chosen: string | undefined, config: ClusterConfig, name = config.name): string | undefined {
  return chosen === OFF ? undefined : chosen === undefined ? ownFolderOf(config) : folderWithin(chosen, name);
}

/** For a server. In the order of `clusters`, and empty for `--history off`. */
export async function foldersFor(
  chosen: string | undefined,
  clusters: readonly { config: ClusterConfig; name: string }[],
): Promise<string[]> {
  if (chosen === undefined) return clusters.map(({ config }) => ownFolderOf(config));
  return chosen === OFF
    ? []
    : shareFolder(
        chosen,
        clusters.map(({ name, config }) => ({ name, usualName: config.name })),
      );
}
