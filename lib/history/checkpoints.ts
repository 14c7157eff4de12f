// Writes the record of each job that holds GPUs from time to time, so that a kill loses little of its run.
import { SECOND } from '@/lib/model/time';
import { mapDefined } from '@/lib/util/collections';
import type { JobNotes } from './job-notes';
import type { RecordWriter } from './record-writer';

/** One record is written in each turn at most, however many jobs and clusters there are. */
const TURN_MS = SECOND;
const LEAST_PERIOD_MS = 30 * SECOND;
/** A record is written whole, so a large one is written less often. */
const BYTES_IN_A_SECOND = 10_000;

interface Due {
  notes: JobNotes;
  dueAt: number;
}

export class Checkpoints {
  /** One for each cluster. */
  private static readonly all = new Set<Checkpoints>();
  private static timer?: NodeJS.Timeout;

  private readonly triedAt = new WeakMap<JobNotes, number>();
  private isWriting = false;

  constructor(
    private readonly notes: ReadonlyMap<string, JobNotes>,
    private readonly writer: RecordWriter,
  ) {
    Checkpoints.all.add(this);
    Checkpoints.timer ??= setInterval(Checkpoints.giveTurn, TURN_MS).unref();
  }

  /** To the record that has been due for longest. A cluster whose last write has not ended holds up no other. */
  private static giveTurn(): void {
    const due = mapDefined([...Checkpoints.all], (owner) => {
      const next = owner.isWriting ? undefined : owner.longestDue();
      return next && { ...next, owner };
    });
    const [first] = due.sort((a, b) => a.dueAt - b.dueAt);
    if (first) void first.owner.write(first.notes);
  }

  /** Writes those that hold the most GPUs first, for as long as the process lives or until the time is up. */
  async close(limitMs: number): Promise<void> {
    Checkpoints.all.delete(this);
    if (Checkpoints.all.size === 0) {
      clearInterval(Checkpoints.timer);
      Checkpoints.timer = undefined;
    }
    const deadline = performance.now() + limitMs;
    for (const notes of this.holdingGpus().sort((a, b) => b.summary.gpusHeld - a.summary.gpusHeld))
      if (performance.now() < deadline) await this.write(notes);
  }

  private holdingGpus(): JobNotes[] {
    return [...this.notes.values()].filter(({ run }) => run?.holdsGpus);
  }

  private longestDue(): Due | undefined {
    const now = performance.now();
    let next: Due | undefined;
    for (const notes of this.holdingGpus()) {
      if (!this.triedAt.has(notes)) this.triedAt.set(notes, now);
      const { bytes = 0 } = this.writer.folder.entries.get(notes.run?.uid ?? '') ?? {};
      const dueAt = (this.triedAt.get(notes) ?? now) + Math.max(LEAST_PERIOD_MS, (bytes / BYTES_IN_A_SECOND) * SECOND);
      if (dueAt < (next?.dueAt ?? now)) next = { notes, dueAt };
    }
    return next;
  }

  /** The folder reports its own problems. */
  private async write(notes: JobNotes): Promise<void> {
    this.isWriting = true;
    this.triedAt.set(notes, performance.now());
    await this.writer.save(notes).catch(() => {});
    this.isWriting = false;
  }
}
