// The earlier power and SM activity of every pod, at one resolution. After the first query, only what is new is asked for.
import type { Ms } from '@/lib/model/objects/types';
import type { Peaks } from '@/lib/model/samples';
import { SECOND } from '@/lib/model/time';
import { messageOf } from '@/lib/util/errors';
import type { Ask } from './client';
import { keyOf, type Queries } from './queries';

export class PeakHistory {
  /** Why the last query failed. */
  problem?: string;
  private values = new Map<string, number[]>();
  private endsAt: Ms = 0;
  private triedEnd: Ms = 0;

  constructor(
    private readonly queries: Queries,
    private readonly stepMs: number,
    private readonly lengthMs: number,
  ) {}

  get(key: string): Peaks | undefined {
    const values = this.values.get(key);
    return values && !this.problem ? { stepMs: this.stepMs, endsAt: this.endsAt, values } : undefined;
  }

  /** Asks once for each span at most, also after a failure: a long range is costly. */
  async update(ask: Ask, now: Ms): Promise<void> {
    const { stepMs, lengthMs } = this;
    const end = now - (now % stepMs);
    if (end === this.triedEnd) return;
    this.triedEnd = end;
    const oldest = end - lengthMs + stepMs;
    // The last span is asked for again, as a scrape may have been under way.
    const start = Math.min(end, Math.max(oldest, this.endsAt));
    try {
      const reply = await ask(this.queries.peaksPer(stepMs), { start: start / SECOND, end: end / SECOND, step: stepMs / SECOND });
      const passed = (end - this.endsAt) / stepMs;
      const unknown = Array<number>(lengthMs / stepMs).fill(NaN);
      const shifted = (before: number[] = []): number[] => unknown.map((_, place) => before[place + passed] ?? NaN);
      const next = new Map([...this.values].map(([key, values]) => [key, shifted(values)]));
      for (const { metric, values: points = [] } of reply) {
        const values = next.get(keyOf(metric)) ?? shifted();
        next.set(keyOf(metric), values);
        for (const [seconds, value] of points) {
          const place = (seconds * SECOND - oldest) / stepMs;
          if (place in values) values[place] = Number(value);
        }
      }
      this.values = new Map([...next].filter(([, values]) => !values.every(Number.isNaN)));
      this.endsAt = end;
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }
}
