// The runs whose records wait to be written. A deleted job that has no record yet goes before all others.
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { Keeper } from './keeper';
import type { Losses } from './losses';
import type { Run } from './run';

/** A job's pods end and go within moments of each other, and one write serves them all. */
const GATHER_MS = SECOND / 2;
const RETRY_MS = 5 * SECOND;
const FIRST_WRITES_AT_ONCE = 64;
const BACKLOG_AT_ONCE = 5;
/** While the folder cannot be written to, runs of about this size in all wait in memory. */
const MAX_WAITING_BYTES = 128 * 1024 * 1024;
const OBJECT_BYTES = 2000;

const bytesOf = ({ subject: { pods, children, events }, gone, logs }: Run): number =>
  OBJECT_BYTES * (5 + pods.length + children.length + events.length + gone.length) +
  logs.reduce((sum, { text }) => sum + text.length, 0);

export interface QueuePorts {
  keeper: Keeper;
  losses: Losses;
  log: Log;
  /** Adds to the run what is held elsewhere. */
  beforeWrite(run: Run): void;
  afterWrite(run: Run): void;
  onLoss(): void;
}

export class WriteQueue {
  /** Finished before the server started, and not in the folder yet. They are written when nothing else waits. */
  backlog: Run[] = [];

  private readonly unsaved = new Set<Run>();
  /** Those of `unsaved` that are lost if the process ends, with their uids. */
  private readonly unrecorded = new Map<Run, string>();
  private timer?: NodeJS.Timeout;
  private writing?: Promise<void>;
  private writingFirst?: Promise<void>;
  /** The folder has failed, so only the timer tries again. */
  private isFailing = false;
  private isClosed = false;

  constructor(private readonly ports: QueuePorts) {}

  add(run: Run): void {
    const uid = run.subject.job?.uid;
    this.unsaved.add(run);
    if (uid && run.goneAt !== undefined && !this.ports.keeper.archive.entries.has(uid)) this.unrecorded.set(run, uid);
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
    const { keeper, afterWrite } = this.ports;
    this.isFailing = false;
    if (this.unsaved.size === 0 && !this.isClosed) for (const run of this.backlog.splice(-BACKLOG_AT_ONCE)) this.unsaved.add(run);
    for (const run of [...this.unsaved]) {
      await this.writeFirstRecords();
      if (this.isFailing) break;
      this.unsaved.delete(run);
      if (await this.attempt(run, () => keeper.save(run))) afterWrite(run);
    }
    if (this.isFailing) this.dropWhatDoesNotFit();
    if (this.unsaved.size + this.backlog.length > 0) this.writeSoon();
  }

  private writeFirstRecords(): Promise<void> {
    const writeAll = async (): Promise<void> => {
      while (this.unrecorded.size > 0 && !this.isFailing) {
        const some = [...this.unrecorded].slice(0, FIRST_WRITES_AT_ONCE);
        await Promise.all(
          some.map(async ([run, uid]) => {
            const isWritten = await this.attempt(run, () => this.ports.keeper.saveQuickly(uid, run));
            if (isWritten && this.unrecorded.delete(run)) this.ports.losses.update(this.unrecorded.size);
          }),
        );
      }
    };
    return (this.writingFirst ??= writeAll().finally(() => (this.writingFirst = undefined)));
  }

  /** Returns whether it was written. If not, the run waits for the folder, or is given up. */
  private async attempt(run: Run, write: () => Promise<unknown>): Promise<boolean> {
    try {
      this.ports.beforeWrite(run);
      await write();
      return true;
    } catch (error) {
      if (error instanceof TrainwatchError && error.code === 'not-saved') {
        this.isFailing = true;
        this.unsaved.add(run);
      } else {
        if (!(error instanceof TrainwatchError)) this.ports.log('error', { message: messageOf(error), job: run.summary.id });
        this.giveUp([run]);
      }
      return false;
    }
  }

  /** A job that is still in the cluster takes no room of its own, and can be written later. */
  private dropWhatDoesNotFit(): void {
    let room = MAX_WAITING_BYTES;
    const deleted = [...this.unsaved].filter(({ goneAt }) => goneAt !== undefined);
    const byNeed = deleted.sort((a, b) => Number(this.unrecorded.has(b)) - Number(this.unrecorded.has(a)));
    this.giveUp(byNeed.filter((run) => (room -= bytesOf(run)) < 0));
  }

  private giveUp(runs: Run[]): void {
    for (const run of runs) this.unsaved.delete(run);
    const lost = runs.filter((run) => this.unrecorded.delete(run));
    if (lost.length === 0) return;
    this.ports.losses.update(this.unrecorded.size, lost.length);
    this.ports.onLoss();
  }
}
