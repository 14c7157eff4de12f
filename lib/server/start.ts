// Starts the watches and all else that the routes need, and tells the person at the terminal.
import { createServer } from 'node:http';
import { jsonLog } from '@/lib/util/log';
import { exitWithError, tell, tellLast } from '@/lib/util/terminal';
import { listen, urlOf } from './listen';
import { openFleet } from './origin';
import { runningRuntime, setRunningRuntime } from './running';
import { Runtime } from './runtime';
import { serverSettings, type Address } from './settings';
import { terminalLog } from './terminal-log';

const SYNC_REPORT_MS = 500;

function describe({ fleet, settings: { origin } }: Runtime): string {
  if (origin.source === 'sandbox')
    return `the sandbox, a temporary local cluster that is deleted when you stop Trainwatch. For kubectl: export KUBECONFIG=${origin.clusters[0]?.kubeconfig}`;
  if ('connection' in fleet) return `the cluster ${fleet.connection.config.name} (${fleet.connection.config.server.host})`;
  if (origin.source === 'recorded') return 'the recorded incidents, read-only';
  return `the dump ${fleet.name}, read-only, as of ${fleet.sync().since} (${fleet.timeSource})`;
}

/** Next serves one port, so the port for metrics has a server of its own. */
function serveMetrics({ metrics }: Runtime, address: Address): Promise<Address> {
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('Only /metrics is served here.\n');
    void metrics
      .response()
      .then(async (reply) => response.writeHead(200, Object.fromEntries(reply.headers)).end(await reply.text()));
  });
  return listen(server, address, '--metrics-port');
}

/** Reports each problem once, and again when it is over. */
function reportSync({ fleet, log }: Runtime): void {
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
  const runtime = new Runtime(await openFleet(settings, log), settings, log);
  const metrics = settings.metrics && (await serveMetrics(runtime, settings.metrics));
  setRunningRuntime(runtime);

  tell(`Showing ${describe(runtime)}`);
  await runtime.records.announce?.();
  if (metrics) tell(`Metrics are at ${urlOf(metrics)}metrics`);
  tellLast(`Trainwatch is at ${urlOf(settings)}${settings.token ? `?${new URLSearchParams({ token: settings.token })}` : ''}`);
  reportSync(runtime);
}

export async function startRuntime(): Promise<void> {
  if (!runningRuntime()) await start().catch(exitWithError);
}
