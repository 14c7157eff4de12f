// Runs a kubeconfig's exec plugin, which may ask a person to log in. The library's runner hides the prompt, never gives up,
// passes no KUBERNETES_EXEC_INFO, and knows neither a relative command nor the kuberc.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { basename, dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import pLimit from 'p-limit';
import * as z from 'zod';
import { jsonIn } from '@/lib/util/input';
import { JoinedWork } from '@/lib/util/joined-work';
import { canAskAtTerminal, plain } from '@/lib/util/terminal';
import type { ExecFields } from './load';
import { findCommand, requireAllowed } from './plugin-policy';

export interface PluginCredentials {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt?: number;
}

export interface PluginLimits {
  silentMs: number;
  /** For a plugin that has printed a prompt or has the terminal. A device code is usually valid for 15 minutes. */
  promptingMs: number;
}

const LIMITS: PluginLimits = { silentMs: 60_000, promptingMs: 15 * 60_000 };
const ERROR_TEXT_KEPT = 2000;
const LAST_OUTPUT_MS = 500;
/** A plugin that needs the terminal prints its prompt before it fails. If that were shown, its password would go to another plugin. */
const TRIAL_QUIET_MS = 2000;

const execCredential = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

/** The output is never quoted, as it may hold a token. */
function credentialsIn(output: string, command: string): PluginCredentials {
  const status = execCredential.safeParse(jsonIn(output)).data?.status;
  if (!status) throw new Error(`the plugin ${command} did not print an ExecCredential`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
  if (!token && !(cert && key)) throw new Error(`the plugin ${command} gave neither a token nor a certificate with its key`);
  const expiresAt = Date.parse(expirationTimestamp ?? '') || undefined;
  return { token: token || undefined, cert: cert || undefined, key: key || undefined, expiresAt };
}

function kill(child: ChildProcess, hasOwnGroup: boolean): void {
  try {
    if (hasOwnGroup && child.pid) process.kill(-child.pid, 'SIGKILL');
    else child.kill('SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

interface Call {
  exec: ExecFields;
  path: string;
  /** What `provideClusterInfo` hands to the plugin. */
  cluster?: object;
  limits: PluginLimits;
  user?: string;
}

/** Clusters with the same user need one login, and a person should be asked once. */
const logins = new JoinedWork<PluginCredentials>();
/** Of two plugins that read the terminal at once, either could get the other's password. */
const terminal = pLimit(1);
const users = new Set<string | undefined>();
const endings = new Set<() => void>();
process.on('exit', () => endings.forEach((end) => end()));

/** One that can do without the terminal does not wait for it. */
async function runInTurn(call: Call): Promise<PluginCredentials> {
  const { command, interactiveMode } = call.exec;
  if (interactiveMode === 'Always' && !canAskAtTerminal())
    throw new Error(`the plugin ${command} has interactiveMode: Always, and standard input is not a terminal`);
  if (interactiveMode === 'Never' || !canAskAtTerminal()) return runOnce(call, false);
  const withTerminal = (): Promise<PluginCredentials> => terminal(() => runOnce(call, true));
  const isTaken = terminal.activeCount + terminal.pendingCount > 0;
  return isTaken && interactiveMode !== 'Always' ? runOnce(call, false, TRIAL_QUIET_MS).catch(withTerminal) : withTerminal();
}

/** `file` is the kubeconfig, and `user` the entry in it. */
export async function runPlugin(
  exec: ExecFields,
  { file, user }: { file: string; user?: string },
  cluster: object,
  limits = LIMITS,
): Promise<PluginCredentials> {
  const { command } = exec;
  const path = findCommand(basename(command) === command ? command : resolve(dirname(file), command));
  if (!path) throw new Error(`the plugin ${command} is not installed${exec.installHint ? `. ${exec.installHint.trim()}` : ''}`);
  requireAllowed(path);
  users.add(user);
  const call = { exec, path, cluster: exec.provideClusterInfo ? cluster : undefined };
  return logins.run(JSON.stringify(call), () => runInTurn({ ...call, limits, user }));
}

async function runOnce(
  { exec, path, cluster, limits, user }: Call,
  interactive: boolean,
  quietMs = 0,
): Promise<PluginCredentials> {
  const { apiVersion, command } = exec;
  const info = { apiVersion, kind: 'ExecCredential', spec: { interactive, cluster } };
  const variables = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? '']));
  // A group can be ended whole, but it would lose the terminal, where a plugin may ask for a password.
  const detached = process.platform !== 'win32' && !process.stdin.isTTY && !process.stderr.isTTY;
  const child = spawn(path, exec.args ?? [], {
    env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'pipe'],
    detached,
  });

  const finished = new AbortController();
  const quiet = quietMs > 0 ? sleep(quietMs, true, finished).catch(() => false) : Promise.resolve(true);
  let errorText = '';
  const errorTextEnd = new Promise((done) => child.stderr.on('close', done));
  child.stderr.setEncoding('utf8').on('data', (piece: string) => {
    const heading = !errorText && users.size > 1 ? `${plain(`The login of ${user} says:`)}\n` : '';
    void quiet.then((isShown) => isShown && process.stderr.write(heading + piece));
    errorText = (errorText + piece).slice(-ERROR_TEXT_KEPT);
  });
  const end = (): void => kill(child, detached);
  const timeOut = async (): Promise<never> => {
    await sleep(limits.silentMs, undefined, finished);
    if (interactive || errorText) await sleep(limits.promptingMs - limits.silentMs, undefined, finished);
    end();
    throw new Error(`the plugin ${command} did not finish in time, and was ended`);
  };

  endings.add(end);
  try {
    // Not 'close': a browser that the plugin has opened may keep its standard error open.
    const [output] = await Promise.race([Promise.all([text(child.stdout), once(child, 'exit')]), timeOut()]);
    if (child.exitCode === 0) return credentialsIn(output, command);
    await Promise.race([errorTextEnd, sleep(LAST_OUTPUT_MS)]);
    const said = stripVTControlCharacters(errorText).replace(/\s+/g, ' ').trim();
    throw new Error(`the plugin ${command} failed (${child.signalCode ?? `exit code ${child.exitCode}`})${said && `: ${said}`}`);
  } finally {
    finished.abort();
    endings.delete(end);
  }
}
