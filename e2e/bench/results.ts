// Takes the measures, and keeps their rows whatever becomes of the others.
import { availableParallelism, cpus, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/util/errors';
import { counted } from '../../lib/util/words';
import { Churn } from './churn';
import { type Measure, MEASURES } from './options';
import { figure, type Result, say, secondsOf, table, tableRow } from './report';

/** Longer than any measure takes at the default size. */
const PATIENCE_MS = 10 * 60_000;

const failedRow = (measure: string): Result => ({ measure, ours: 'failed', against: '', result: '', target: '', met: false });

export class Results {
  private readonly rows = new Map<Measure, Result[]>();
  private readonly strays: Result[] = [];

  constructor(
    private readonly wanted: readonly Measure[],
    /** How many times longer than by default a measure may take. */
    private readonly slowness: number,
  ) {}

  get areMet(): boolean {
    return this.all.every(({ met }) => met);
  }

  private get all(): Result[] {
    return [...MEASURES.flatMap((name) => this.rows.get(name) ?? []), ...this.strays];
  }

  async take(name: Measure, measure: () => Promise<Result[]>): Promise<void> {
    if (!this.wanted.includes(name)) return;
    say(`measuring: ${name}`);
    const giveUp = sleep(PATIENCE_MS * this.slowness, undefined, { ref: false }).then(() => {
      throw new Error('It took too long.');
    });
    const seconds = await secondsOf(async () => {
      const rows = await Promise.race([measure(), giveUp]).catch(async (error: unknown) => {
        say(`${name} failed: ${messageOf(error)}`);
        await Churn.endAll();
        return [failedRow(name)];
      });
      this.rows.set(name, rows);
      for (const row of rows) console.log(tableRow(row));
    });
    say(`${name} took ${figure(seconds, 's')}`);
  }

  /** For an error that no measure waits for. */
  noteStray(error: unknown): void {
    say(`an error beside the measures: ${messageOf(error)}`);
    this.strays[0] = failedRow('Work beside the measures');
  }

  /** As docs/performance.md has it: the headline figures, and every miss. */
  summary(): string {
    const shown = this.all.filter(({ isHeadline, met }) => isHeadline ?? !met);
    const untaken = this.wanted.filter((name) => !this.rows.has(name));
    const machine = `${availableParallelism()} cores (${cpus()[0]?.model}), ${figure(totalmem() / 2 ** 30, 'GB')} and Node ${process.version}`;
    const others = `${counted(this.all.length - shown.length, 'more target')} met`;
    const gap = untaken.length > 0 ? ` Not measured: ${untaken.join(', ')}.` : '';
    return `\n${table(shown)}\n\nFrom one run on ${machine}. A missed target is bold. Not shown: ${others}.${gap}`;
  }
}
