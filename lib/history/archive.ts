// The records on a shelf: their index, their limits, and what has gone wrong with them.
import pLimit from 'p-limit';
import { messageOf, TrainwatchError } from '@/lib/errors';
import { plural } from '@/lib/format';
import {
  headInFirstLine,
  parseRecord,
  recordAsJson,
  recordFileName,
  type JobRecord,
  type RecordHead,
} from '@/lib/snapshot/record';
import type { HistorySettings } from './settings';
import { FolderShelf, MemoryShelf, type Shelf } from './shelf';

export interface Limits {
  days: number;
  maxBytes: number;
  maxRecords: number;
}

export interface Entry {
  head: RecordHead;
  fileName: string;
  bytes: number;
}

const IN_MEMORY = { maxRecords: 500, maxBytes: 64 * 1024 * 1024 };
const DAY_MS = 86_400_000;
const READS_AT_ONCE = 8;
/** Beyond this many, unreadable records are only counted. */
const MOST_NAMED = 10;

const WRITE_CAUSES: Partial<Record<string, string>> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the folder is read-only',
  EACCES: 'permission to write to the folder was denied',
};

const causeOf = (error: unknown): string => {
  const { code } = error as NodeJS.ErrnoException;
  return WRITE_CAUSES[code ?? ''] ?? `the folder cannot be used (${code ?? messageOf(error)})`;
};

const lastEventOf = ({ head }: Entry): number => Date.parse(head.goneAt ?? head.savedAt);

export class Archive {
  /** By uid. It is whole once `load` has finished. */
  readonly entries = new Map<string, Entry>();

  private bytes = 0;
  private loading?: Promise<void>;
  private isLoaded = false;
  private readonly unreadable = new Set<string>();
  private writeProblem?: string;

  constructor(
    private readonly shelf: Shelf,
    private readonly limits: Limits,
    private readonly now: () => number,
    /** Called once for each problem. */
    private readonly tell: (problem: string) => void,
  ) {}

  static open({ folder, days, maxBytes }: HistorySettings, now: () => number, tell: (problem: string) => void): Archive {
    return folder
      ? new Archive(new FolderShelf(folder), { days, maxBytes, maxRecords: Infinity }, now, tell)
      : new Archive(new MemoryShelf(), { days, ...IN_MEMORY }, now, tell);
  }

  get isLasting(): boolean {
    return !(this.shelf instanceof MemoryShelf);
  }

  /** They name no job and no path, so anyone may read them. */
  get notes(): string[] {
    const { size } = this.unreadable;
    return [
      ...(this.writeProblem ? [this.writeProblem] : []),
      ...(size > 0 ? [`Left out: ${plural(size, 'record')}, damaged or from a newer Trainwatch. See the server's log.`] : []),
    ];
  }

  /** Reads the first line of each record, once. Neither the server's start nor a write waits for it. Never rejects. */
  load(): Promise<void> {
    return (this.loading ??= this.readHeads());
  }

  /** Throws for a record that is damaged or newer. */
  async read(fileName: string): Promise<JobRecord | undefined> {
    try {
      const json = await this.shelf.read(fileName);
      return json === undefined ? undefined : parseRecord(json, fileName);
    } catch (error) {
      if (error instanceof TrainwatchError) this.noteUnreadable(fileName, error);
      throw error;
    }
  }

  /** A damaged record may be replaced. A newer one may not, nor one that cannot be read at the moment. */
  async readToReplace(fileName: string): Promise<JobRecord | undefined> {
    return this.read(fileName).catch((error: unknown) => {
      if (!(error instanceof TrainwatchError)) throw this.notSaved(causeOf(error));
      if (error.code !== 'damaged-record') throw error;
      return undefined;
    });
  }

  async write(record: JobRecord): Promise<void> {
    const head = record.trainwatch;
    const fileName = this.entries.get(head.uid)?.fileName ?? recordFileName(head);
    const json = recordAsJson(record);
    const bytes = Buffer.byteLength(json);
    if (bytes > this.limits.maxBytes) throw this.notSaved("it is larger than the history's size limit");
    await this.shelf.write(fileName, json).catch((error: unknown) => Promise.reject(this.notSaved(causeOf(error))));
    this.writeProblem = undefined;
    this.unreadable.delete(fileName);
    this.put({ head, fileName, bytes });
    if (this.bytes > this.limits.maxBytes || this.entries.size > this.limits.maxRecords) await this.prune();
  }

  /** Removes the oldest records until the limits hold. A file that is not a readable record is never removed. */
  async prune(): Promise<void> {
    if (this.isLasting && !this.isLoaded) return;
    const { days, maxBytes, maxRecords } = this.limits;
    const oldest = this.now() - days * DAY_MS;
    const byAge = Array.from(this.entries.values(), (entry) => ({ entry, at: lastEventOf(entry) })).sort((a, b) => a.at - b.at);
    for (const { entry, at } of byAge) {
      if (at >= oldest && this.bytes <= maxBytes && this.entries.size <= maxRecords) return;
      if (this.entries.get(entry.head.uid) !== entry) continue;
      this.forget(entry.head.uid);
      await this.shelf
        .remove(entry.fileName)
        .catch((error: unknown) => this.noteOnce(`Old records are not deleted, because ${causeOf(error)}.`));
    }
  }

  private async readHeads(): Promise<void> {
    const names = await this.shelf.names().catch((error: unknown) => {
      this.noteOnce(`The history could not be read, because ${causeOf(error)}.`);
      return [];
    });
    await pLimit(READS_AT_ONCE).map(names, async (fileName) => {
      try {
        const { firstLine, bytes } = await this.shelf.peek(fileName);
        const head = headInFirstLine(firstLine, fileName) ?? (await this.read(fileName))?.trainwatch;
        if (head && !this.entries.has(head.uid)) this.put({ head, fileName, bytes });
      } catch (error) {
        this.noteUnreadable(fileName, error);
      }
    });
    this.isLoaded = true;
    await this.prune();
  }

  private put(entry: Entry): void {
    this.forget(entry.head.uid);
    this.entries.set(entry.head.uid, entry);
    this.bytes += entry.bytes;
  }

  private forget(uid: string): void {
    this.bytes -= this.entries.get(uid)?.bytes ?? 0;
    this.entries.delete(uid);
  }

  private noteUnreadable(fileName: string, error: unknown): void {
    if (this.unreadable.has(fileName)) return;
    this.unreadable.add(fileName);
    if (this.unreadable.size <= MOST_NAMED) this.tell(`${messageOf(error)} It is left out of the history.`);
    if (this.unreadable.size === MOST_NAMED + 1) this.tell('More records cannot be read. The page says how many.');
  }

  private notSaved(cause: string): TrainwatchError {
    const message = `A record could not be saved, because ${cause}.`;
    this.noteOnce(message);
    return new TrainwatchError('not-saved', message, 507);
  }

  private noteOnce(problem: string): void {
    if (problem !== this.writeProblem) this.tell(problem);
    this.writeProblem = problem;
  }
}
