import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import xterm from '@xterm/headless';
import { messageOf } from '../../lib/util/errors';
import { waitFor } from '../../lib/sandbox/waiting';
import type { BenchCluster } from './cluster';
import { peakMbOf } from './server';

export interface Run {
  seconds: number;
  peakMb: number;
}

const K9S_PATIENCE_MS = 90_000;

const secondsSince = (start: number): number => (performance.now() - start) / 1000;

/** Both lists at once, whole and uncompressed, and thrown away. */
export async function rawDownload(fleet: BenchCluster): Promise<{ seconds: number; megabytes: number }> {
  const started = performance.now();
  let bytes = 0;
  const download = async (path: string): Promise<void> => {
    for await (const chunk of await fleet.plane.admin.open('GET', path)) bytes += (chunk as Buffer).length;
  };
  await Promise.all(['/api/v1/pods', '/apis/kubeflow.org/v1/pytorchjobs'].map(download));
  return { seconds: secondsSince(started), megabytes: bytes / 1e6 };
}

/** `what` must give a line for each job or its node, and for each pod. */
export async function runKubectl(program: string, fleet: BenchCluster, what = ['pytorchjobs,pods']): Promise<Run> {
  const started = performance.now();
  const child = spawn(program, ['get', ...what, '-A'], {
    env: kubectlEnvironment(fleet),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let peakMb = 0;
  let lines = 0;
  const sample = (): void => void (peakMb = Math.max(peakMb, peakMbOf(child.pid)));
  const sampler = setInterval(sample, 20);
  child.stdout.on('data', (chunk: Buffer) => {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
  });
  await once(child, 'close').finally(() => clearInterval(sampler));
  if (lines < fleet.jobs + fleet.pods) throw new Error(`kubectl printed only ${lines} lines.`);
  return { seconds: secondsSince(started), peakMb };
}

/** Until the title of its pod view counts every pod. util-linux's `script` gives it a terminal. */
export async function runK9s(program: string, fleet: BenchCluster): Promise<Run> {
  const home = mkdtempSync(join(fleet.plane.folder, 'k9s-'));
  writeFileSync(join(home, 'config.yaml'), 'k9s:\n  skipLatestRevCheck: true\n');
  const command =
    'stty cols 200 rows 50; echo $$ > "$HOME/pid"; exec "$K9S" -A -c pods --splashless --readonly --logFile "$HOME/log"';
  const env = {
    ...kubectlEnvironment(fleet),
    HOME: home,
    K9S_CONFIG_DIR: home,
    K9S: program,
    SHELL: '/bin/sh',
    TERM: 'xterm-256color',
  };
  const title = new RegExp(`(?<![\\d,])${fleet.pods.toLocaleString('en-US').replaceAll(',', ',?')}\\]`);

  const started = performance.now();
  const terminal = spawn('script', ['-qfc', command, '/dev/null'], { env });
  const closed = once(terminal, 'close');
  const pid = (): number => Number(readFileSync(join(home, 'pid'), 'utf8'));
  // k9s sends only the cells that changed, so it takes a terminal to read its screen.
  const emulator = new xterm.Terminal({ cols: 200, rows: 50, allowProposedApi: true });
  const screen = (): string =>
    Array.from({ length: 50 }, (_, row) => emulator.buffer.active.getLine(row)?.translateToString(true)).join('\n');
  let run: Run | undefined;
  terminal.stdout.on('data', (bytes: Buffer) =>
    emulator.write(bytes, () => {
      if (!run && title.test(screen())) run = { seconds: secondsSince(started), peakMb: peakMbOf(pid()) };
    }),
  );
  try {
    return await waitFor(
      'k9s to show every pod',
      () => {
        if (terminal.exitCode !== null) throw new Error(`k9s ended early: ${screen().trim()}`);
        return run;
      },
      K9S_PATIENCE_MS,
    ).catch((error: unknown) => Promise.reject(new Error(`${messageOf(error)} Its screen:\n${screen()}`)));
  } finally {
    if (terminal.exitCode === null) process.kill(pid(), 'SIGKILL');
    await closed;
  }
}

/** From KUBEBUILDER_ASSETS or PATH, else installed once from conda-forge. */
export function findK9s(): string {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'trainwatch', 'k9s');
  const folders = [
    process.env.KUBEBUILDER_ASSETS ?? '',
    ...(process.env.PATH ?? '').split(delimiter),
    join(prefix, 'bin'),
  ].filter(Boolean);
  const find = (name: string): string | undefined => folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
  const installer = find('micromamba') ?? find('mamba') ?? find('conda');
  if (!find('k9s') && installer) {
    execFileSync(
      installer,
      ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', 'k9s=0.50'],
      { stdio: ['ignore', 2, 2] },
    );
  }
  const k9s = find('k9s');
  if (!k9s) throw new Error('The benchmark needs k9s on PATH, or micromamba, mamba or conda to install it with.');
  return k9s;
}

export function kubectlEnvironment(fleet: BenchCluster): NodeJS.ProcessEnv {
  return { ...process.env, KUBECONFIG: fleet.kubeconfig, KUBECACHEDIR: join(fleet.plane.folder, 'kubectl-cache') };
}
