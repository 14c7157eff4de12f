// Starts the watches and all else that the routes need, and tells the person at the terminal.
import { createServer } from 'node:http';
import { OFF } from '@/lib/history/settings';
import { KEEPER_FILE, keeperOf } from '@/lib/history/shared-folder';
import { jsonLog } from '@/lib/util/log';
import { exitWithError, tell, tellLast } from '@/lib/util/terminal';
import { joined } from '@/lib/util/words';
import { clustersIn } from './asked';
import type { ClusterRuntime } from './cluster-runtime';
import { listen, urlOf } from './listen';
import { openFleets } from './origin';
import { errorReply } from './replies';
import { runningRuntime, setRunningRuntime } from './running';
import { Runtime } from './runtime';
import { serverSettings, type Address, type ServerSettings } from './settings';
import { terminalLog } from './terminal-log';

const SYNC_REPORT_MS = 500;

function describe({ clusters, settings: { origin } }: Runtime): string {
  if (origin.source === 'sandbox') {
    const what =
      clusters.length > 1 ? `${clusters.length} temporary local clusters that are` : 'a temporary local cluster that is';
    return `the sandbox, ${what} deleted when you stop Trainwatch. For kubectl: export KUBECONFIG=${origin.clusters[0]?.kubeconfig}`;
  }
  if (origin.source === 'recorded') return 'the recorded incidents, read-only';
  return joined(
    clusters.map(({ fleet }) =>
      'connection' in fleet
        ? `the cluster ${fleet.place.cluster} (${fleet.connection.config.server.host})`
        : `the dump ${fleet.name}, read-only, as of ${fleet.sync().since} (${fleet.timeSource})`,
    ),
  );
}

function unshownRecords({ clusters, settings: { history } }: Runtime): string[] {
  const keeper = history.folder === undefined || history.folder === OFF ? undefined : keeperOf(history.folder);
  if (keeper === undefined || clusters.some(({ place }) => place.cluster === keeper)) return [];
  return [
    `The records in ${history.folder} itself are of ${keeper}, and are not shown. If that cluster has a new name, write it into the file ${KEEPER_FILE} there.`,
  ];
}

function limitsOfNotifications({ notify, history, origin }: ServerSettings): string[] {
  if (!notify || !('clusters' in origin)) return [];
  return [
    ...(notify.publicUrl ? [] : ['Notifications have no link to the job. Give the address of this page as --public-url.']),
    ...(history.folder === OFF
      ? ['With --history off, a restart forgets what was sent, and tells the findings that hold again.']
      : []),
  ];
}

/** Next serves one port, so the port for metrics has a server of its own. */
function serveMetrics(runtime: Runtime, address: Address): Promise<Address> {
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('Only /metrics is served here.\n');
    void (async () => runtime.metricsOf(clustersIn(new Request(`http://localhost${request.url}`), runtime.clusters)))()
      .catch(errorReply)
      .then(async (reply) => response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text()));
  });
  return listen(server, address, '--metrics-port');
}

/** Reports each problem once, and again when it is over. */
function reportSync({ fleet, log, tell }: ClusterRuntime): void {
  let told: string[] = [];
  let lastState = 'syncing';
  setInterval(() => {
    const { state, problem, notes } = fleet.sync();
    if (state !== lastState) log('sync', { state, problem });
    if (state === 'live' && lastState === 'stale') tell('Live again.');
    const lines = [...(problem && state !== lastState ? [problem] : []), ...notes];
    for (const line of lines) if (!told.includes(line)) tell(line);
    told = lines;
    lastState = state;
  }, SYNC_REPORT_MS).unref();
}

async function start(): Promise<void> {
  const settings = serverSettings();
  const log = process.stdout.isTTY ? terminalLog : jsonLog(process.stdout);
  const runtime = new Runtime(await openFleets(settings, log), settings, log);
  const metrics = settings.metrics && (await serveMetrics(runtime, settings.metrics));
  setRunningRuntime(runtime);

  tell(`Showing ${describe(runtime)}`);
  for (const line of [...limitsOfNotifications(settings), ...unshownRecords(runtime)]) tell(line);
  for (const { records } of runtime.clusters) await records.announce?.();
  if (metrics) tell(`Metrics are at ${urlOf(metrics)}metrics`);
  tellLast(`Trainwatch is at ${urlOf(settings)}${settings.token ? `?${new URLSearchParams({ token: settings.token })}` : ''}`);
  runtime.clusters.forEach(reportSync);
}

export async function startRuntime(): Promise<void> {
  if (!runningRuntime()) await start().catch(exitWithError);
}
