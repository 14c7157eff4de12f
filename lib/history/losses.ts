// Counts the deleted jobs that have no record. The count is in the name of an empty file, which a full disk still takes and a kill
// leaves behind. So whatever was waiting when a server ended counts as lost for the next one.
import { randomBytes } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { DAY } from '@/lib/model/time';
import { plural } from '@/lib/util/format';

const TALLY = /^\.unsaved-([0-9a-f]+)-(\d+)$/;

export class Losses {
  /** They can still be written. */
  waiting = 0;

  private readonly id = randomBytes(8).toString('hex');
  private own = 0;
  private earlier = 0;
  private file?: string;

  constructor(
    private readonly folder: string,
    /** A loss is reported for as long as its records would have been kept. */
    private readonly days: number,
  ) {}

  get count(): number {
    return this.earlier + this.own;
  }

  get note(): string | undefined {
    return this.count > 0
      ? `Lost: the records of ${plural(this.count, 'deleted job')}. They could not be written, or Trainwatch was stopped first.`
      : undefined;
  }

  /** Reads what other servers have left. Never rejects. */
  async load(): Promise<void> {
    let total = 0;
    for (const name of await readdir(this.folder).catch(() => [])) {
      const [, id = this.id, count] = TALLY.exec(name) ?? [];
      const stats = id === this.id ? undefined : await stat(join(this.folder, name)).catch(() => undefined);
      if (!stats) continue;
      if (Date.now() - stats.ctimeMs < this.days * DAY) total += Number(count);
      else await rm(join(this.folder, name)).catch(() => {});
    }
    this.earlier = total;
  }

  update(waiting: number, newlyLost = 0): void {
    this.waiting = waiting;
    this.own += newlyLost;
    const total = this.waiting + this.own;
    const file = total > 0 ? join(this.folder, `.unsaved-${this.id}-${total}`) : undefined;
    if (file === this.file) return;
    try {
      if (this.file && file) renameSync(this.file, file);
      else if (file) writeFileSync(file, '', { mode: 0o600 });
      else if (this.file) rmSync(this.file, { force: true });
      this.file = file;
    } catch (error) {
      // The count is still in memory, and the next update tries again.
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') this.file = undefined;
    }
  }
}
