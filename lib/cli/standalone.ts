// Runs Next's standalone server, dist/server.js, in this process.
import { subscribe } from 'node:diagnostics_channel';
import { existsSync } from 'node:fs';
import { Server, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { TrainwatchError } from '@/lib/util/errors';
import { runningRuntime } from '@/lib/server/running';
import { settingsAsVariable } from '@/lib/server/settings';
import type { Launch } from './serve';

/** The command line's bundle is in dist/cli. */
const SERVER = new URL('../server.js', import.meta.url);
/** Longer than a load balancer's usual 60 s, so that the load balancer is the one to close. */
const KEEP_ALIVE_MS = 75_000;
/** Heartbeats keep a stream busy, so this ends only the connection of a viewer that has stopped reading. */
const IDLE_MS = 120_000;
const CLOSE_TIMEOUT_MS = 3000;
const LAST_REPLIES_MS = 50;
const NEXT_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

/** Next answers some requests itself, before the guard and not in JSON. This turns each into one that reaches the guard. */
function normalize(request: IncomingMessage): void {
  // An unknown method, such as TRACE, becomes another that is refused.
  if (!NEXT_METHODS.includes(request.method ?? '')) request.method = 'PUT';
  // Next redirects an address with `//` or `\` to one that starts at the root, outside our prefix. Escaped, it is an unknown route.
  request.url = request.url
    ?.replace(/^https?:\/\/[^/]*(?=\/)/i, '')
    .replace(/^\/[^?]*/, (path) => path.replace(/(?<=\/)\/|\\/g, encodeURIComponent));
}

/** Three settings of Node's HTTP server, for which Next has no option. */
function configureWhenListening(port: number): void {
  subscribe('tracing:net.server.listen:asyncEnd', (message) => {
    const { server } = message as { server: unknown };
    if (!(server instanceof Server) || (server.address() as AddressInfo).port !== port) return;
    server.setTimeout(IDLE_MS);
    server.prependListener('request', normalize);
    // Next hangs up on a client that offers HTTP/2, as Java's does. With no listener, Node answers in HTTP/1.1.
    server.removeAllListeners('upgrade');
  });
}

function exitOnSignals(stopSandbox: () => Promise<void>): void {
  const close = async (): Promise<void> => {
    await Promise.race([runningRuntime()?.close(), sleep(CLOSE_TIMEOUT_MS)]);
    await Promise.all([stopSandbox(), sleep(LAST_REPLIES_MS)]);
    process.exit(0);
  };
  let closing: Promise<void> | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void (closing ??= close()));
}

export const launchStandalone: Launch = async (settings, stopSandbox) => {
  if (!existsSync(SERVER)) throw new TrainwatchError('not-built', 'The page has not been built. Run "npm run build".');
  Object.assign(process.env, settingsAsVariable(settings), {
    HOSTNAME: settings.host,
    PORT: String(settings.port),
    KEEP_ALIVE_TIMEOUT: String(KEEP_ALIVE_MS),
    NEXT_TELEMETRY_DISABLED: '1',
    // Next's own handler waits for every stream to end, and the stream of a viewer that has stopped reading never does.
    NEXT_MANUAL_SIG_HANDLE: 'true',
  });
  // Next prints its banner with console.log, and standard output is for JSON lines only.
  console.log = (): void => {};
  configureWhenListening(settings.port);
  exitOnSignals(stopSandbox);
  await import(SERVER.href);
  // Next has renamed the process.
  process.title = 'trainwatch';
  return undefined;
};
