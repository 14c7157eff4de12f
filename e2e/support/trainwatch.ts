import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { waitFor } from '../../lib/sandbox/waiting';

type Env = Record<string, string | undefined>;

export interface Trainwatch {
  /** Ends with a slash. */
  url: string;
  /** From the address that it printed. */
  token?: string;
  /** With the token, if it has one. */
  headers: Record<string, string>;
  pid: number;
  /** Its JSON log lines so far. */
  logs: Record<string, unknown>[];
  stdout(): string;
  stderr(): string;
  /** Its exit code, or null after a signal. */
  exited: Promise<number | null>;
  /** SIGTERM. */
  stop(): Promise<number | null>;
  /** SIGKILL. */
  kill(): Promise<void>;
}

export const BIN = fileURLToPath(new URL('../../bin/trainwatch.js', import.meta.url));
const STOP_MS = 20_000;

const running = new Set<ChildProcessWithoutNullStreams>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Nothing under test may find the user's own cluster or records. `state` is a folder for its own. */
export function isolatedEnv(state: string, env: Env = {}): Env {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TRAINWATCH_|USERID_|NODE_ENV$|FORCE_COLOR$)/.test(name));
  return {
    ...Object.fromEntries(inherited),
    KUBECONFIG: '/nonexistent/kubeconfig',
    KUBERNETES_SERVICE_HOST: '',
    KUBERC: 'off',
    XDG_STATE_HOME: state,
    // A test of the default sets this to undefined.
    TRAINWATCH_AUTH: 'none',
    ...env,
  };
}

function launch(args: string[], env: Env = {}, bin = BIN, node = process.execPath) {
  const state = mkdtempSync(join(tmpdir(), 'trainwatch-state-'));
  const child = spawn(node, [bin, ...args], { env: isolatedEnv(state, env) as NodeJS.ProcessEnv });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {});
  running.add(child);
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve)).finally(() => {
    running.delete(child);
    rmSync(state, { recursive: true, force: true });
  });
  return { child, output, exited };
}

/** Runs a command of the built command line to its end. */
export async function runTrainwatch(args: string[], { input = '', env }: { input?: string | Buffer; env?: Env } = {}) {
  const { child, output, exited } = launch(args, env);
  child.stdin.end(input);
  return { code: await exited, ...output };
}

/** Starts `serve …` or `sandbox …`, on a free port unless `args` name one, and waits until it listens. It may still be syncing. */
export async function startTrainwatch(args: string[], env?: Env, bin?: string, node?: string): Promise<Trainwatch> {
  const hasPort = args.some((arg) => /^--port(=|$)/.test(arg)) || env?.TRAINWATCH_PORT;
  const { child, output, exited } = launch(hasPort ? args : [...args, '--port', '0'], env, bin, node);
  const logs: Trainwatch['logs'] = [];
  let unfinished = '';
  child.stdout.on('data', (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('{')) logs.push(JSON.parse(line));
  });
  const kill = async (): Promise<void> => {
    child.kill('SIGKILL');
    await exited;
  };
  const stop = (): Promise<number | null> => {
    child.kill('SIGTERM');
    const timer = setTimeout(kill, STOP_MS);
    return exited.finally(() => clearTimeout(timer));
  };
  const address = (): string | undefined => {
    if (!running.has(child)) throw new Error(`trainwatch ${args.join(' ')} exited with ${child.exitCode}:\n${output.stderr}`);
    return /http:\/\/127\.0\.0\.1:\d+\/(?!metrics)/.exec(output.stderr)?.[0];
  };
  try {
    const url = await waitFor('Trainwatch to listen', address, 200_000);
    const token = new URL(/Trainwatch is at (\S+)/.exec(output.stderr)?.[1] ?? url).searchParams.get('token') ?? undefined;
    return {
      url,
      token,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      pid: child.pid ?? 0,
      logs,
      stdout: () => output.stdout,
      stderr: () => output.stderr,
      exited,
      stop,
      kill,
    };
  } catch (error) {
    await kill();
    throw error;
  }
}
