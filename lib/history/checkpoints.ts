// Writes the record of each job that holds GPUs from time to time, so that a kill loses little of its run.
import { SECOND } from '@/lib/model/time';
import type { JobNotes } from './job-notes';
import type { RecordWriter } from './record-writer';

/** One record is written in each turn at most, however many jobs there are. */
const TURN_MS = SECOND;
const LEAST_PERIOD_MS = 30 * SECOND;
/** A record is written whole, so a large one is written less often. */
const BYTES_IN_A_SECOND = 10_000;

export class Checkpoints {
  private readonly timer = setInterval(() => void this.writeOne(), TURN_MS).unref();
  private readonly triedAt = new WeakMap<JobNotes, number>();
  private isWriting = false;

  constructor(
    private readonly notes: ReadonlyMap<string, JobNotes>,
    private readonly writer: RecordWriter,
  ) {}

  /** Writes those that hold the most GPUs first, for as long as the process lives or until the time is up. */
  async close(limitMs: number): Promise<void> {
    clearInterval(this.timer);
    const deadline = performance.now() + limitMs;
    for (const notes of this.holdingGpus().sort((a, b) => b.summary.gpusHeld - a.summary.gpusHeld))
      if (performance.now() < deadline) await this.write(notes);
  }

  private holdingGpus(): JobNotes[] {
    return [...this.notes.values()].filter(({ run }) => run?.holdsGpus);
  }

  private async writeOne(): Promise<void> {
    if (this.isWriting) return;
    const now = performance.now();
    let next: { notes: JobNotes; dueAt: number } | undefined;
    for (const notes of this.holdingGpus()) {
      if (!this.triedAt.has(notes)) this.triedAt.set(notes, now);
      const { bytes = 0 } = this.writer.folder.entries.get(notes.run?.uid ?? '') ?? {};
      const dueAt = (this.triedAt.get(notes) ?? now) + Math.max(LEAST_PERIOD_MS, (bytes / BYTES_IN_A_SECOND) * SECOND);
      if (dueAt < (next?.dueAt ?? now)) next = { notes, dueAt };
    }
    if (next) await this.write(next.notes);
  }

  /** The folder reports its own problems. */
  private async write(notes: JobNotes): Promise<void> {
    this.isWriting = true;
    this.triedAt.set(notes, performance.now());
    await this.writer.save(notes).catch(() => {});
    this.isWriting = false;
  }
}
