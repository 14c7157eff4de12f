import type { ServerSettings } from '@/lib/server/settings';
import { AUTH_FLAGS, authSettingsOf } from './auth-flags';
import { COMMON_FLAGS, graceOf, refuseArguments, scopeOf, SEVERAL_CLUSTERS_FLAGS } from './common';
import { strict, usageError, type Flags } from './flags';
import { HISTORY_FLAGS, historySettingsOf } from './history-flags';
import { LINK_FLAGS, linksOf } from './link-flags';
import { NOTIFY_FLAGS, notifySettingsOf } from './notify-flags';
import { RECLAIM_FLAGS, reclaimSettingsOf } from './reclaim-flags';
import { logRateOf, SIGNAL_FLAGS } from './signal-flags';

const MAX_PORT = 65535;

export const SERVE_FLAGS = {
  host: { value: 'ADDRESS', help: 'The address to listen on. Default: 127.0.0.1.' },
  port: { value: 'PORT', help: 'Default: 3000. 0 picks a free port.' },
  'read-only': { help: 'Show plans, but do not run them.', isStrict: true },
  ...COMMON_FLAGS,
  ...strict(SEVERAL_CLUSTERS_FLAGS),
  ...SIGNAL_FLAGS,
  ...RECLAIM_FLAGS,
  ...HISTORY_FLAGS,
  ...NOTIFY_FLAGS,
  ...LINK_FLAGS,
  ...AUTH_FLAGS,
  'metrics-port': { value: 'PORT', help: 'A port that serves only /metrics. Default: 9090 with --auth header, else none.' },
  'metrics-host': { value: 'ADDRESS', help: 'Its address. Default: the same as --host.' },
  'allowed-host': { value: 'NAME', repeats: true, help: 'A host name by which browsers reach this server.' },
  'run-again-as-server': { help: "With --auth header: let Run Again create jobs under Trainwatch's own account." },
  'frame-ancestors': { value: 'SOURCES', help: "Who may frame the page. Default: 'self'." },
  'max-streams': { value: 'NUMBER', help: 'The maximum number of live viewers. Default: 500.' },
};

export type ServeFlags = Flags<keyof typeof SERVE_FLAGS>;

function frameAncestorsOf(flags: ServeFlags): string {
  const value = flags.text('frame-ancestors') ?? 'self';
  if (!/^[\w\-.:/*'[\], ]+$/.test(value))
    throw usageError(`--frame-ancestors must be a list of origins, self or none, not "${value}".`);
  // The policy needs quotes around self and none, and a shell removes them.
  return value
    .trim()
    .split(/[ ,]+/)
    .map((source) => source.replace(/^(self|none)$/, "'$1'"))
    .join(' ');
}

export function serveSettingsOf(flags: ServeFlags, isDemo: boolean): Omit<ServerSettings, 'origin'> {
  refuseArguments(flags);
  const host = flags.text('host') ?? '127.0.0.1';
  const { identity, token } = authSettingsOf(flags, host, isDemo);
  if (flags.text('now') !== undefined && flags.list('file').length === 0)
    throw usageError('A live server uses the current time: --now needs --file.');
  const port = flags.whole('port', 3000, MAX_PORT);
  const metrics = {
    host: flags.text('metrics-host') ?? host,
    port: flags.whole('metrics-port', port === 0 ? 0 : 9090, MAX_PORT),
  };
  return {
    ...scopeOf(flags),
    logRequestsPerSecond: logRateOf(flags),
    host,
    port,
    identity,
    token,
    metrics: identity || flags.text('metrics-port') ? metrics : undefined,
    graceMs: graceOf(flags),
    history: historySettingsOf(flags),
    reclaim: reclaimSettingsOf(flags),
    notify: notifySettingsOf(flags, isDemo),
    readOnly: flags.isOn('read-only'),
    runsAgainAsServer: flags.isOn('run-again-as-server'),
    links: linksOf(flags, 'link'),
    clusters: linksOf(flags, 'cluster-link'),
    clusterName: flags.text('cluster-name'),
    allowedHosts: flags.list('allowed-host').map((name) => name.toLowerCase().replace(/:\d+$/, '')),
    frameAncestors: frameAncestorsOf(flags),
    maxStreams: flags.whole('max-streams', 500, 1_000_000),
  };
}
