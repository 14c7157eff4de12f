import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

// Each line on its input names the process groups that are alive. The input ends when we do, however we die.
const CLEANER = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$1"
if [ -n "$groups" ]; then sleep 1; rm -rf -- "$1"; fi`;

// The program starts only once the cleaner knows of it, so there is no moment at which it could be left behind.
const GATE = 'read -r go && exec "$@"';

const OUTPUT_KEPT = 4000;

export interface Program {
  readonly pid: number;
  /** Its exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  isAlive(): boolean;
  /** The end of what it has printed. */
  lastOutput(): string;
  signal(name: NodeJS.Signals): void;
  kill(): Promise<void>;
}

const exitOf = (child: ChildProcess): Promise<number | null> =>
  new Promise((resolve) => child.on('exit', resolve).on('error', () => resolve(null)));

/** A private folder and programs that all go when this process does, even by SIGKILL. */
export class Workspace {
  readonly folder: string;
  private readonly shell: ChildProcess;
  private readonly shellExited: Promise<unknown>;
  private readonly programs = new Set<Program>();

  constructor(parent: string, prefix: string) {
    this.folder = join(parent, prefix + randomBytes(6).toString('hex'));
    // Detached, so that a signal to our process group leaves the cleaner to do its work.
    this.shell = spawn('/bin/sh', ['-c', CLEANER, 'trainwatch-cleaner', this.folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: { ...process.env, PATH: `${process.env.PATH}:/usr/bin:/bin` },
    });
    this.shell.stdin?.on('error', () => {});
    this.shellExited = exitOf(this.shell);
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      this.shell.stdin?.end();
      throw error;
    }
  }

  run(
    path: string,
    args: string[],
    { env, onOutput }: { env?: Record<string, string>; onOutput?: (text: string) => void } = {},
  ): Program {
    if (this.shell.stdin?.writableEnded) throw new Error('The sandbox has been stopped.');
    const child = spawn('/bin/sh', ['-c', GATE, 'sh', path, ...args], {
      detached: true,
      cwd: this.folder,
      env: { ...process.env, ...env },
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output = (output + text).slice(-OUTPUT_KEPT);
        onOutput?.(text);
      });
    }
    const program: Program = {
      pid: child.pid ?? 0,
      exited: exitOf(child).finally(() => {
        this.programs.delete(program);
        this.tellCleaner();
      }),
      isAlive: () => this.programs.has(program),
      lastOutput: () => output.trim(),
      signal: (name) => void child.kill(name),
      kill: async () => {
        child.kill('SIGKILL');
        await program.exited;
      },
    };
    this.programs.add(program);
    child.stdin.on('error', () => {});
    this.tellCleaner(() => child.stdin.end('\n'));
    return program;
  }

  async close(): Promise<void> {
    await Promise.all([...this.programs].map((program) => program.kill()));
    this.shell.stdin?.end();
    await this.shellExited;
  }

  private tellCleaner(then?: () => void): void {
    const groups = [...this.programs].map(({ pid }) => pid).filter((pid) => pid > 0);
    this.shell.stdin?.write(`${groups.join(' ')}\n`, then);
  }
}
