// The commands that serve the dashboard. They choose the port and where the jobs come from, and then start Next.
import { createServer } from 'node:net';
import { delimiter, dirname, join, resolve } from 'node:path';
import { TrainwatchError } from '@/lib/util/errors';
import { listen } from '@/lib/server/listen';
import type { OriginChoice, ServerSettings } from '@/lib/server/settings';
import { isClusterConfigured } from '@/lib/sources/cluster/config/files';
import { tell } from '@/lib/util/terminal';
import { clustersOf } from './clusters';
import { nowOf } from './common';
import { usageError } from './flags';
import { requireNotifiedClusters } from './notify-flags';
import type { Command } from './program';
import { withPrometheus } from './prometheus-flags';
import { SERVE_FLAGS, serveSettingsOf, type ServeFlags } from './serve-settings';

/** Starts Next: the built server, or `next dev`. Returns an exit code, or undefined while the server runs in this process. */
export type Launch = (settings: ServerSettings, stopSandbox: () => Promise<void>) => Promise<number | undefined>;

const SANDBOX_FLAGS = {
  clusters: { value: 'NUMBER', help: 'How many clusters to start, from 1 to 3. Default: 1.', noVariable: true },
  ...SERVE_FLAGS,
};

interface Chosen {
  origin: OriginChoice;
  stopSandbox?: () => Promise<void>;
}

type Choose = (flags: ServeFlags) => Promise<Chosen>;

async function configured(flags: ServeFlags): Promise<Chosen> {
  const files = flags.list('file').map((file) => (file === '-' ? file : resolve(file)));
  const clusters = withPrometheus(flags, files.length > 0 ? [{}] : clustersOf(flags));
  if (files.length > 0) return { origin: { source: 'file', files, now: nowOf(flags) } };
  requireNotifiedClusters(flags, clusters);
  const absolute = clusters.map(({ kubeconfig, ...rest }) => ({ ...rest, kubeconfig: kubeconfig && resolve(kubeconfig) }));
  return { origin: { source: 'cluster', clusters: absolute } };
}

async function sandbox(flags: ServeFlags, count = '1'): Promise<Chosen> {
  if (flags.list('file').length > 0)
    throw usageError('The sandbox has jobs of its own. To show a dump, use "trainwatch serve --file".');
  const { CLUSTER_NAMES, startSandbox } = await import('@/lib/sandbox');
  if (!/^[1-9]$/.test(count) || Number(count) > CLUSTER_NAMES.length)
    throw usageError(`--clusters must be a whole number from 1 to ${CLUSTER_NAMES.length}, not "${count}".`);
  const named = CLUSTER_NAMES.slice(0, Number(count)).map((context, index) => ({
    context,
    name: (index === 0 && flags.text('cluster-name')) || context,
  }));
  const choices = withPrometheus(flags, named);
  requireNotifiedClusters(flags, choices);
  const { kubeconfig, stop } = await startSandbox({ clusters: choices.length, progress: tell });
  const clusters = choices.map((choice) => ({ ...choice, kubeconfig: resolve(kubeconfig) }));
  return { origin: { source: 'sandbox', clusters }, stopSandbox: stop };
}

async function sandboxOrRecording(flags: ServeFlags): Promise<Chosen> {
  tell('No cluster is configured, so the sandbox is started.');
  try {
    return await sandbox(flags);
  } catch (error) {
    if (!(error instanceof TrainwatchError) || error.code !== 'no-binaries') throw error;
    tell(error.message);
    return { origin: { source: 'recorded' } };
  }
}

function firstAvailable(flags: ServeFlags): Choose {
  const isConfigured = flags.list('file').length > 0 || clustersOf(flags).some(isClusterConfigured);
  return isConfigured ? configured : sandboxOrRecording;
}

/** Next changes the working directory. */
function makePathVariablesAbsolute(): void {
  const { KUBECONFIG, KUBERC } = process.env;
  const paths = KUBECONFIG?.split(delimiter).filter(Boolean);
  if (paths) process.env.KUBECONFIG = paths.map((path) => resolve(path)).join(delimiter);
  if (KUBERC && KUBERC !== 'off') process.env.KUBERC = resolve(KUBERC);
}

async function serve(flags: ServeFlags, choose: Choose, launch: Launch): Promise<number | undefined> {
  const settings = serveSettingsOf(flags, choose !== configured);
  // Next cannot take port 0, and a port in use should be reported before a sandbox starts. So hold the port until Next starts.
  const placeholder = createServer((socket) => socket.destroy());
  const address = await listen(placeholder, settings, '--port');
  const { origin, stopSandbox = async () => {} } = await choose(flags);
  makePathVariablesAbsolute();
  await new Promise((resolve) => placeholder.close(resolve));
  // The sandbox is temporary, and so are its records.
  const sandboxFolder = origin.source === 'sandbox' ? join(dirname(origin.clusters[0]?.kubeconfig ?? ''), 'history') : undefined;
  const history = { ...settings.history, folder: settings.history.folder ?? sandboxFolder };
  if (sandboxFolder && history.folder === sandboxFolder)
    await (await import('@/lib/server/sandbox-week')).writeSandboxWeek(sandboxFolder, settings);
  return launch({ ...settings, ...address, origin, history }, stopSandbox);
}

export function servingCommands(launch: Launch): [name: string, command: Command][] {
  const command = (summary: string, choose?: Choose): Command<keyof typeof SERVE_FLAGS> => ({
    summary,
    usage: '[flags]',
    flags: SERVE_FLAGS,
    run: async (flags) => serve(flags, choose ?? firstAvailable(flags), launch),
  });
  const sandboxCommand: Command<keyof typeof SANDBOX_FLAGS> = {
    summary: 'Serve it on a temporary local cluster with example incidents.',
    usage: '[flags]',
    flags: SANDBOX_FLAGS,
    run: (flags) => serve(flags, () => sandbox(flags, flags.text('clusters')), launch),
  };
  return [
    ['serve', command('Serve the dashboard, for a cluster or a dump.', configured)],
    ['sandbox', sandboxCommand],
    ['start', command('Serve the cluster if one is configured, else the sandbox, else a recording.')],
  ];
}
