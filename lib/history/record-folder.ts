// The records in a folder: their index, their limits, and what has gone wrong with them.
import pLimit from 'p-limit';
import { DAY } from '@/lib/model/time';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { plural } from '@/lib/util/format';
import {
  headInFirstLine,
  parseRecord,
  recordFileName,
  recordInPieces,
  type JobRecord,
  type RecordHead,
} from '@/lib/sources/dumps/record';
import { inSlice } from '@/lib/util/slices';
import { AtomicFiles, type Version } from './atomic-files';
import type { HistorySettings } from './settings';

export interface Entry {
  head: RecordHead;
  fileName: string;
  bytes: number;
  /** Of the file, when `currentEntry` last looked. */
  version?: Version;
}

const READS_AT_ONCE = 8;
/** Beyond this many, unreadable records are only counted. */
const MOST_NAMED = 10;

const WRITE_CAUSES: Partial<Record<string, string>> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the folder is read-only',
  ENOENT: 'the folder cannot be created',
  EACCES: 'permission to write to the folder was denied',
};

const causeOf = (error: unknown): string => {
  const { code } = error as NodeJS.ErrnoException;
  return WRITE_CAUSES[code ?? ''] ?? `the folder cannot be used (${code ?? messageOf(error)})`;
};

const lastEventOf = ({ head }: Entry): number => Date.parse(head.goneAt ?? head.savedAt);

export class RecordFolder {
  readonly files: AtomicFiles;
  /** By uid. It is whole once `load` has finished. */
  readonly entries = new Map<string, Entry>();

  /** The time of the newest record that was removed to make room. */
  prunedUntil = 0;

  private bytes = 0;
  private loading?: Promise<void>;
  private readonly fileNames = new Set<string>();
  private isLoaded = false;
  private readonly unreadable = new Set<string>();
  private writeProblem?: string;

  constructor(
    path: string,
    private readonly limits: Omit<HistorySettings, 'folder'>,
    private readonly now: () => number,
    /** Called once for each problem. */
    private readonly tell: (problem: string) => void,
    /** Only the files whose names start so are indexed. */
    private readonly prefix = '',
  ) {
    this.files = new AtomicFiles(path);
  }

  /** They name no job and no path, so anyone may read them. */
  get notes(): string[] {
    const { size } = this.unreadable;
    return [
      ...(this.writeProblem ? [this.writeProblem] : []),
      ...(size > 0 ? [`Left out: ${plural(size, 'record')}, damaged or from a newer Trainwatch. See the server's log.`] : []),
    ];
  }

  /** Reports at once a folder that cannot be written to. Never rejects. */
  async prepare(): Promise<boolean> {
    return this.files.prepare().then(
      () => true,
      (error: unknown) => {
        this.noteOnce(`No record can be kept, because ${causeOf(error)}. Give Trainwatch a folder with --history DIR.`);
        return false;
      },
    );
  }

  /** Reads the first line of each record that is new to it, such as a command's. No write waits for it. Never rejects. */
  load(): Promise<void> {
    return (this.loading ??= this.readHeads().finally(() => (this.loading = undefined)));
  }

  /** Another process may have written the file since it was indexed. */
  async currentEntry(uid: string): Promise<Entry | undefined> {
    const known = this.entries.get(uid);
    const version = known && (await this.files.versionOf(known.fileName).catch(() => undefined));
    if (!known || !version || version === known.version) return known;
    const entry = await this.entryIn(known.fileName);
    if (entry?.head.uid === uid && this.entries.get(uid) === known) this.put({ ...entry, version });
    return this.entries.get(uid);
  }

  fileNameOf(named: Parameters<typeof recordFileName>[0]): string {
    return this.entries.get(named.uid)?.fileName ?? recordFileName(named);
  }

  /** Throws for a record that is damaged or newer. */
  async read(fileName: string): Promise<JobRecord | undefined> {
    try {
      const json = await this.files.read(fileName);
      return json === undefined ? undefined : await inSlice(() => parseRecord(json, fileName));
    } catch (error) {
      if (error instanceof TrainwatchError) this.noteUnreadable(fileName, error);
      throw error;
    }
  }

  /** Writes what `change` makes of the record, and starts again if another process wrote it meanwhile. */
  async update<Result extends JobRecord | undefined>(
    fileName: string,
    change: (earlier: JobRecord | undefined) => Result | Promise<Result>,
  ): Promise<Result> {
    for (;;) {
      const replaces = await this.files
        .versionOf(fileName)
        .catch((error: unknown) => Promise.reject(this.notSaved(causeOf(error))));
      const record = await change(await this.readToReplace(fileName));
      if (!record || (await this.write(record, { replaces }, fileName))) return record;
    }
  }

  /** As `AtomicFiles.write`. It throws `not-saved` if the folder fails, and `too-large` if only this record does. */
  async write(
    record: JobRecord,
    options?: { replaces?: Version; flush?: boolean },
    fileName = this.fileNameOf(record.trainwatch),
  ): Promise<boolean> {
    const pieces = await recordInPieces(record);
    const bytes = pieces.reduce((sum, { length }) => sum + length, 0);
    if (bytes > this.limits.maxBytes) throw this.notSaved("it is larger than the history's size limit", 'too-large');
    const isWritten = await this.files
      .write(fileName, pieces, options)
      .catch((error: unknown) => Promise.reject(this.notSaved(causeOf(error))));
    if (!isWritten) return false;
    this.writeProblem = undefined;
    this.unreadable.delete(fileName);
    this.put({ head: record.trainwatch, fileName, bytes });
    if (this.bytes > this.limits.maxBytes) await this.prune();
    return true;
  }

  /** Removes the oldest records until the limits hold. A file that is not a readable record is never removed. */
  async prune(): Promise<void> {
    if (!this.isLoaded) return;
    const { days, maxBytes } = this.limits;
    const oldest = this.now() - days * DAY;
    const byAge = Array.from(this.entries.values(), (entry) => ({ entry, at: lastEventOf(entry) })).sort((a, b) => a.at - b.at);
    for (const { entry, at } of byAge) {
      if (at >= oldest && this.bytes <= maxBytes) return;
      if (this.entries.get(entry.head.uid) !== entry) continue;
      if (at >= oldest) this.prunedUntil = Math.max(this.prunedUntil, at);
      this.forget(entry.head.uid);
      await this.files
        .remove(entry.fileName)
        .catch((error: unknown) => this.noteOnce(`Old records are not deleted, because ${causeOf(error)}.`));
    }
  }

  /** A damaged record may be replaced. A newer one may not, nor one that cannot be read at the moment. */
  private async readToReplace(fileName: string): Promise<JobRecord | undefined> {
    return this.read(fileName).catch((error: unknown) => {
      if (!(error instanceof TrainwatchError)) throw this.notSaved(causeOf(error));
      if (error.code !== 'damaged-record') throw error;
      return undefined;
    });
  }

  private async readHeads(): Promise<void> {
    // A command sets no limit, and removes nothing.
    const names = await this.files.names(this.limits.days < Infinity).catch((error: unknown) => {
      if (!this.writeProblem) this.noteOnce(`The history could not be read, because ${causeOf(error)}.`);
      return [];
    });
    const fresh = names.filter((name) => name.startsWith(this.prefix) && !this.fileNames.has(name));
    await pLimit(READS_AT_ONCE).map(fresh, async (fileName) => {
      this.fileNames.add(fileName);
      const entry = await this.entryIn(fileName);
      if (entry && !this.entries.has(entry.head.uid)) this.put(entry);
    });
    this.isLoaded = true;
    if (fresh.length > 0) await this.prune();
  }

  private async entryIn(fileName: string): Promise<Entry | undefined> {
    try {
      const { firstLine, bytes } = await this.files.peek(fileName);
      const head = headInFirstLine(firstLine, fileName) ?? (await this.read(fileName))?.trainwatch;
      return head && { head, fileName, bytes };
    } catch (error) {
      // It may have been pruned since the folder was listed.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') this.noteUnreadable(fileName, error);
      return undefined;
    }
  }

  private put(entry: Entry): void {
    this.forget(entry.head.uid);
    this.entries.set(entry.head.uid, entry);
    this.fileNames.add(entry.fileName);
    this.bytes += entry.bytes;
  }

  private forget(uid: string): void {
    const { bytes = 0, fileName = '' } = this.entries.get(uid) ?? {};
    this.bytes -= bytes;
    this.fileNames.delete(fileName);
    this.entries.delete(uid);
  }

  private noteUnreadable(fileName: string, error: unknown): void {
    if (this.unreadable.has(fileName)) return;
    this.unreadable.add(fileName);
    if (this.unreadable.size <= MOST_NAMED) this.tell(`${messageOf(error)} It is left out of the history.`);
    if (this.unreadable.size === MOST_NAMED + 1) this.tell('More records cannot be read. The page says how many.');
  }

  private notSaved(cause: string, code = 'not-saved'): TrainwatchError {
    const message = `A record could not be written, because ${cause}.`;
    this.noteOnce(message);
    return new TrainwatchError(code, message, 507);
  }

  private noteOnce(problem: string): void {
    if (problem !== this.writeProblem) this.tell(problem);
    this.writeProblem = problem;
  }
}
