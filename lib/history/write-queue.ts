// The jobs whose records wait to be written. A deleted job that has no record yet goes before all others.
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { RecordWriter } from './record-writer';
import type { Losses } from './losses';
import type { JobNotes } from './job-notes';

/** A job's pods end and go within moments of each other, and one write serves them all. */
const GATHER_MS = SECOND / 2;
const RETRY_MS = 5 * SECOND;
const FIRST_WRITES_AT_ONCE = 64;
const BACKLOG_AT_ONCE = 5;
/** While the folder cannot be written to, notes of about this size in all wait in memory. */
const MAX_WAITING_BYTES = 128 * 1024 * 1024;
const OBJECT_BYTES = 2000;

const bytesOf = ({ subject: { pods, children, events }, gone, logs }: JobNotes): number =>
  OBJECT_BYTES * (5 + pods.length + children.length + events.length + gone.length) +
  logs.reduce((sum, { text }) => sum + text.length, 0);

export interface QueuePorts {
  writer: RecordWriter;
  losses: Losses;
  log: Log;
  /** Adds to the notes what is held elsewhere. */
  beforeWrite(notes: JobNotes): void;
  afterWrite(notes: JobNotes): void;
  onLoss(): void;
}

export class WriteQueue {
  /** Finished before the server started, and not in the folder yet. They are written when nothing else waits. */
  backlog: JobNotes[] = [];

  private readonly unsaved = new Set<JobNotes>();
  /** Those of `unsaved` that are lost if the process ends, with their uids. */
  private readonly unrecorded = new Map<JobNotes, string>();
  private timer?: NodeJS.Timeout;
  private writing?: Promise<void>;
  private writingFirst?: Promise<void>;
  /** The folder has failed, so only the timer tries again. */
  private isFailing = false;
  private isClosed = false;

  constructor(private readonly ports: QueuePorts) {}

  add(notes: JobNotes): void {
    const uid = notes.subject.job?.uid;
    this.unsaved.add(notes);
    if (uid && notes.goneAt !== undefined && !this.ports.writer.folder.entries.has(uid)) this.unrecorded.set(notes, uid);
    this.writeSoon();
  }

  /** Call it after adding deleted jobs. */
  hurry(): void {
    this.ports.losses.update(this.unrecorded.size);
    if (!this.isFailing) void this.writeFirstRecords();
  }

  writeSoon(): void {
    if (!this.isClosed) this.timer ??= setTimeout(() => void this.write(), this.isFailing ? RETRY_MS : GATHER_MS).unref();
  }

  /** Resolves when all that waits is written, or has failed to be. */
  async flush(): Promise<void> {
    if (this.unsaved.size > 0 || this.writing) await this.write();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.write();
  }

  private async write(): Promise<void> {
    while (this.writing) await this.writing;
    clearTimeout(this.timer);
    this.timer = undefined;
    await (this.writing = this.writeUnsaved().finally(() => (this.writing = undefined)));
  }

  private async writeUnsaved(): Promise<void> {
    const { writer, afterWrite } = this.ports;
    this.isFailing = false;
    if (this.unsaved.size === 0 && !this.isClosed)
      for (const notes of this.backlog.splice(-BACKLOG_AT_ONCE)) this.unsaved.add(notes);
    for (const notes of [...this.unsaved]) {
      await this.writeFirstRecords();
      if (this.isFailing) break;
      this.unsaved.delete(notes);
      if (await this.attempt(notes, () => writer.save(notes))) afterWrite(notes);
    }
    if (this.isFailing) this.dropWhatDoesNotFit();
    if (this.unsaved.size + this.backlog.length > 0) this.writeSoon();
  }

  private writeFirstRecords(): Promise<void> {
    const writeAll = async (): Promise<void> => {
      while (this.unrecorded.size > 0 && !this.isFailing) {
        const some = [...this.unrecorded].slice(0, FIRST_WRITES_AT_ONCE);
        await Promise.all(
          some.map(async ([notes, uid]) => {
            const isWritten = await this.attempt(notes, () => this.ports.writer.saveQuickly(uid, notes));
            if (isWritten && this.unrecorded.delete(notes)) this.ports.losses.update(this.unrecorded.size);
          }),
        );
      }
    };
    return (this.writingFirst ??= writeAll().finally(() => (this.writingFirst = undefined)));
  }

  /** Returns whether it was written. If not, the job waits for the folder, or is given up. */
  private async attempt(notes: JobNotes, write: () => Promise<unknown>): Promise<boolean> {
    try {
      this.ports.beforeWrite(notes);
      await write();
      return true;
    } catch (error) {
      if (error instanceof TrainwatchError && error.code === 'not-saved') {
        this.isFailing = true;
        this.unsaved.add(notes);
      } else {
        if (!(error instanceof TrainwatchError)) this.ports.log('error', { message: messageOf(error), job: notes.summary.id });
        this.giveUp([notes]);
      }
      return false;
    }
  }

  /** A job that is still in the cluster takes no room of its own, and can be written later. */
  private dropWhatDoesNotFit(): void {
    let room = MAX_WAITING_BYTES;
    const deleted = [...this.unsaved].filter(({ goneAt }) => goneAt !== undefined);
    const byNeed = deleted.sort((a, b) => Number(this.unrecorded.has(b)) - Number(this.unrecorded.has(a)));
    this.giveUp(byNeed.filter((notes) => (room -= bytesOf(notes)) < 0));
  }

  private giveUp(jobs: JobNotes[]): void {
    for (const notes of jobs) this.unsaved.delete(notes);
    const lost = jobs.filter((notes) => this.unrecorded.delete(notes));
    if (lost.length === 0) return;
    this.ports.losses.update(this.unrecorded.size, lost.length);
    this.ports.onLoss();
  }
}
