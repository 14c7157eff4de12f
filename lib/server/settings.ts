// The command line checks the flags, and passes the result to Next's process as JSON in one variable.
import type { DumpChoice } from '@/lib/fleet/dump-fleet';
import type { IdentityHeaders } from '@/lib/access/identity';
import type { ConfigChoice } from '@/lib/sources/cluster/kubeconfig';
import { TrainwatchError } from '@/lib/util/errors';
import type { HistorySettings } from '@/lib/history/settings';
import type { ReclaimSettings } from '@/lib/actions/reclaim/settings';
import type { NotifySettings } from '@/lib/notify/settings';
import type { SignalSettings } from '@/lib/fleet/samples/settings';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import type { Link } from '@/lib/api/links';

const VARIABLE = 'TRAINWATCH_SERVER_SETTINGS';

export interface Address {
  host: string;
  port: number;
}

export interface ClusterChoice extends ConfigChoice, Pick<SignalSettings, 'prometheus'> {
  /** As it is shown. With several clusters each has one, and no two the same. Default: the context's. */
  name?: string;
}

/** Where the jobs come from. */
export type OriginChoice =
  { source: 'cluster' | 'sandbox'; clusters: ClusterChoice[] } | ({ source: 'file' } & DumpChoice) | { source: 'recorded' };

/** Plain JSON only. Paths must be absolute, because Next changes the working directory. */
export interface ServerSettings extends ClusterScope, Address, Pick<SignalSettings, 'logRequestsPerSecond'> {
  origin: OriginChoice;
  graceMs: number;
  history: HistorySettings;
  readOnly: boolean;
  runsAgainAsServer?: boolean;
  /** For a dump or the recording. A cluster's name is in its choice. */
  clusterName?: string;
  links?: Link[];
  clusters?: Link[];
  /** For `--auth header`. */
  identity?: IdentityHeaders;
  /** For `--auth token`. With neither, it is `--auth none`. */
  token?: string;
  allowedHosts: readonly string[];
  frameAncestors: string;
  maxStreams: number;
  /** Undefined is `--reclaim off`. */
  reclaim?: ReclaimSettings;
  /** Undefined without a receiver. */
  notify?: NotifySettings;
  /** With `--auth header` or `--metrics-port`. */
  metrics?: Address;
}

export function settingsAsVariable(settings: ServerSettings): Record<string, string> {
  return { [VARIABLE]: JSON.stringify(settings) };
}

let parsed: ServerSettings | undefined;

export function serverSettings(): ServerSettings {
  const json = process.env[VARIABLE];
  if (!json) throw new TrainwatchError('not-started', 'Start the server with "trainwatch serve" or "npm run dev".', 503);
  return (parsed ??= JSON.parse(json) as ServerSettings);
}
