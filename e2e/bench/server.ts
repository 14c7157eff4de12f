import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobSummary } from '../../lib/api/jobs';
import type { Sync } from '../../lib/api/stream';
import { freePort } from '../../lib/sandbox/control-plane';
import { type BenchCluster, isStuck } from './cluster';

const POLL_MS = 25;
const GIVE_UP_MS = 300_000;

/** Loaded into the server, to answer for its CPU time and for what it holds after a full collection. */
const PROBE = `process.on('message', (collect) => {
  const { user, system } = process.cpuUsage();
  if (collect) { gc(); gc(); }
  const { heapUsed, external } = process.memoryUsage();
  process.send({ cpuMs: (user + system) / 1000, heldMb: (heapUsed + external) / 2 ** 20 });
}).on('disconnect', () => process.exit());`;

/** The most memory that a running process has had. 0 once it is gone. */
export function peakMbOf(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

export function deploymentLimitMb(): number {
  const [, amount, unit] = /limits:\s+memory: (\d+)([MG])i/.exec(readFileSync('deploy/base/deployment.yaml', 'utf8')) ?? [];
  return Number(amount) * (unit === 'G' ? 1024 : 1);
}

/** One cluster, or several. */
export type Served = Pick<BenchCluster, 'kubeconfig' | 'jobs' | 'plane'>;

export interface ServerOptions {
  /** Jobs beside the fleet's. */
  extraJobs?: number;
  kubeconfig?: string;
  args?: string[];
  /** Runs it with `--auth header`. This person must be allowed to see every job. */
  admin?: string;
  /** How often to ask whether it is ready. Each answer takes some of its CPU. */
  pollMs?: number;
  /** Called when it first answers, which is before it has read the cluster. */
  onFirstAnswer?(url: string): void;
}

export const headersOf = (person: string | undefined): Record<string, string> => (person ? { 'kubeflow-userid': person } : {});

/** The built `trainwatch serve`, as a person starts it. */
export class Server {
  private constructor(
    private readonly child: ChildProcess,
    readonly url: string,
    /** From the start of the process to having every job's verdict. */
    readonly secondsToJudged: number,
  ) {}

  static async start(fleet: Served, options: ServerOptions = {}): Promise<Server> {
    const { extraJobs = 0, kubeconfig = fleet.kubeconfig, args = [], admin, pollMs = POLL_MS } = options;
    const auth = admin ? ['--auth', 'header', '--metrics-port', String(await freePort())] : ['--auth', 'none'];
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/`;
    const profiles = process.env.TRAINWATCH_BENCH_PROFILES;
    const profiler = profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : [];
    const node = [...profiler, '--expose-gc', `--import=data:text/javascript,${encodeURIComponent(PROBE)}`];
    const started = performance.now();
    const child = spawn(
      process.execPath,
      [...node, 'bin/trainwatch.js', 'serve', '--kubeconfig', kubeconfig, '--port', String(port), ...auth, ...args],
      {
        stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
        env: { ...process.env, XDG_STATE_HOME: mkdtempSync(join(fleet.plane.folder, 'state-')) },
      },
    );
    let stderr = '';
    child.stderr?.on('data', (text: Buffer) => (stderr += text.toString()));

    for (let hasAnswered = false; ;) {
      if (child.exitCode !== null || performance.now() - started > GIVE_UP_MS) {
        child.kill();
        throw new Error(`Trainwatch did not get ready:\n${stderr}`);
      }
      const ready = await fetch(`${url}readyz`).catch(() => undefined);
      await ready?.arrayBuffer();
      if (ready && !hasAnswered) options.onFirstAnswer?.(url);
      hasAnswered ||= ready !== undefined;
      const jobs = ready?.ok ? await liveJobs(url, admin) : undefined;
      if (jobs) {
        const seconds = (performance.now() - started) / 1000;
        const fault = faultIn(jobs, fleet.jobs, extraJobs);
        if (!fault) return new Server(child, url, seconds);
        child.kill();
        throw new Error(fault);
      }
      await sleep(pollMs);
    }
  }

  peakMb(): number {
    return peakMbOf(this.child.pid);
  }

  async cpuMs(): Promise<number> {
    return (await this.ask(false)).cpuMs;
  }

  async heldMb(): Promise<number> {
    return (await this.ask(true)).heldMb;
  }

  async stop(): Promise<void> {
    if (this.child.kill('SIGTERM')) await once(this.child, 'exit');
  }

  private async ask(collect: boolean): Promise<{ cpuMs: number; heldMb: number }> {
    this.child.send(collect);
    return (await once(this.child, 'message'))[0];
  }
}

export async function withServer<T>(fleet: Served, work: (server: Server) => Promise<T>, options?: ServerOptions): Promise<T> {
  const server = await Server.start(fleet, options);
  return work(server).finally(() => server.stop());
}

async function liveJobs(url: string, person?: string): Promise<JobSummary[] | undefined> {
  const list = async (query: string) =>
    (await (await fetch(`${url}api/jobs${query}`, { headers: headersOf(person) })).json()) as { jobs: JobSummary[]; sync: Sync };
  // A server of several clusters is ready before all are live, and whole lists meanwhile would count as its start.
  if ((await list('?namespace=default')).sync.state !== 'live') return undefined;
  const { jobs, sync } = await list('');
  return sync.state === 'live' ? jobs : undefined;
}

/** A fast wrong answer is no result. */
function faultIn(jobs: JobSummary[], fleetJobs: number, extraJobs: number): string | undefined {
  const stuck = Array.from({ length: fleetJobs }, (_, index) => index).filter(isStuck).length;
  const marked = jobs.filter(({ disagrees, name }) => disagrees && name !== 'giant');
  const isRight =
    marked.length === stuck && marked.every(({ name }) => name.startsWith('stuck-')) && !jobs.some(({ error }) => error);
  if (jobs.length === fleetJobs + extraJobs && isRight) return undefined;
  return `Trainwatch shows ${jobs.length} jobs and marks ${marked.length}; there are ${fleetJobs + extraJobs}, and ${stuck} are stuck.`;
}
