// Runs Next's standalone server, dist/server.js, in this process.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { TrainwatchError } from '@/lib/util/errors';
import { runningRuntime } from '@/lib/server/running';
import { settingsAsVariable } from '@/lib/server/settings';
import type { Launch } from './serve';

/** The command line's bundle is in dist/cli. */
const SERVER = new URL('../server.js', import.meta.url);
/** Longer than a load balancer's usual 60 s, so that the load balancer is the one to close. */
const KEEP_ALIVE_MS = 75_000;
const CLOSE_TIMEOUT_MS = 3000;
const LAST_REPLIES_MS = 50;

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
  exitOnSignals(stopSandbox);
  await import(SERVER.href);
  // Next has renamed the process.
  process.title = 'trainwatch';
  return undefined;
};
