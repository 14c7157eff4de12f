import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { ClusterConfig } from '@/lib/sources/cluster/kubeconfig';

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

/** Undefined is `--history off`. */
export function folderFor(chosen: string | undefined, cluster: ClusterConfig): string | undefined {
  return chosen === OFF ? undefined : (chosen ?? ownFolderOf(cluster));
}
