// The files of a history. A server and any number of commands may write to one folder at once.
import { randomBytes } from 'node:crypto';
import { close, closeSync, fstat, fstatSync, open, openSync, read, readSync, renameSync, statSync, type Stats } from 'node:fs';
import { access, constants, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Tells one content of a file from the next. */
export type Version = string;

export const ABSENT: Version = '';

const PEEK_BYTES = 8192;
const MAX_PEEK_BYTES = 512 * 1024;
const UNFINISHED = /^\.trainwatch-[0-9a-f]+\.tmp$/;
/** A younger one may belong to a command that is writing it now. */
const ABANDONED_AFTER_MS = 60_000;

const readAt = promisify(read);

/** A server must answer while a volume hangs. For a command, calls that block take a fraction of the time. */
const IN_BACKGROUND = {
  open: promisify(open),
  read: async (file: number, buffer: Buffer) => (await readAt(file, buffer, 0, buffer.length, 0)).bytesRead,
  stat: promisify(fstat),
  close: promisify(close),
};
const BLOCKING = {
  open: openSync,
  read: (file: number, buffer: Buffer) => readSync(file, buffer, 0, buffer.length, 0),
  stat: (file: number) => fstatSync(file),
  close: closeSync,
};

const firstLineOf = (bytes: Buffer): string => bytes.toString('utf8', 0, Math.max(0, bytes.indexOf('\n')));

const versionOf = (stats: Stats | undefined): Version => (stats ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : ABSENT);

function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  return undefined;
}

export class AtomicFiles {
  /** For a command that has nothing else to do meanwhile. */
  mayBlock = false;

  constructor(readonly path: string) {}

  /** Throws if it cannot be written to. */
  async prepare(): Promise<void> {
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    await access(this.path, constants.R_OK | constants.W_OK | constants.X_OK);
  }

  /** With `tidies`, it also removes what a killed process left unfinished. */
  async names(tidies = false): Promise<string[]> {
    const names = (await readdir(this.path).catch(unlessMissing)) ?? [];
    for (const name of names.filter((one) => tidies && UNFINISHED.test(one))) {
      const stats = await stat(this.pathOf(name)).catch(unlessMissing);
      if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await this.remove(name).catch(() => {});
    }
    return names.filter((name) => name.endsWith('.json') && !name.startsWith('.'));
  }

  /** The first line, if it is not very long, and the size of the whole. */
  async peek(name: string): Promise<{ firstLine: string; bytes: number }> {
    const calls = this.mayBlock ? BLOCKING : IN_BACKGROUND;
    const file = await calls.open(this.pathOf(name), 'r');
    try {
      for (let length = PEEK_BYTES; ; length *= 4) {
        const buffer = Buffer.allocUnsafe(length);
        const start = buffer.subarray(0, await calls.read(file, buffer));
        if (start.length < length) return { firstLine: firstLineOf(start), bytes: start.length };
        if (start.includes('\n') || length >= MAX_PEEK_BYTES)
          return { firstLine: firstLineOf(start), bytes: (await calls.stat(file)).size };
      }
    } finally {
      await calls.close(file);
    }
  }

  async versionOf(name: string): Promise<Version> {
    return versionOf(await stat(this.pathOf(name)).catch(unlessMissing));
  }

  read(name: string): Promise<string | undefined> {
    return readFile(this.pathOf(name), 'utf8').catch(unlessMissing);
  }

  /**
   * Whole or not at all. It returns false, and writes nothing, if the file is no longer the version that it `replaces`.
   * Without `flush`, the file outlasts the process, but perhaps not a loss of power.
   */
  async write(
    name: string,
    pieces: Buffer[],
    { replaces, flush = true }: { replaces?: Version; flush?: boolean } = {},
  ): Promise<boolean> {
    // The dump reader skips a name that starts with a dot.
    const unfinished = `.trainwatch-${randomBytes(8).toString('hex')}.tmp`;
    const writeDraft = (): Promise<void> => writeFile(this.pathOf(unfinished), pieces, { flag: 'wx', mode: 0o600, flush });
    let isWritten = false;
    try {
      await writeDraft().catch((error: unknown) => unlessMissing(error) ?? this.prepare().then(writeDraft));
      // In one go, so that another process has almost no time to come between the two.
      if (replaces !== undefined && versionOf(statSync(this.pathOf(name), { throwIfNoEntry: false })) !== replaces) return false;
      renameSync(this.pathOf(unfinished), this.pathOf(name));
      return (isWritten = true);
    } finally {
      if (!isWritten) await this.remove(unfinished).catch(() => {});
    }
  }

  remove(name: string): Promise<void> {
    return rm(this.pathOf(name), { force: true });
  }

  private pathOf(name: string): string {
    return join(this.path, name);
  }
}
