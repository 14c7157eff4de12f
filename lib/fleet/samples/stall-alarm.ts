// Rings at the moment at which a job's pause would be a stall, so that its logs are read then and not at their next turn.
import { gpuWorkOf } from '@/lib/judge/diagnosis/gpu-use';
import { pauseOf } from '@/lib/judge/diagnosis/pause';
import type { SampledReading } from '@/lib/judge/reading';
import type { Ms } from '@/lib/model/objects/types';
import { HOUR, MINUTE, SECOND } from '@/lib/model/time';

/** However short a job's `stall-after` is. */
const BETWEEN_READS = 10 * SECOND;
/** A timer can fire a little early. */
const MARGIN = SECOND / 10;

export class StallAlarm {
  private timer?: NodeJS.Timeout;
  private rangFor?: Ms;

  constructor(private readonly ring: () => void) {}

  /** Call it whenever the job has been judged. */
  set(reading: SampledReading | undefined, now: Ms): void {
    clearTimeout(this.timer);
    const logs = reading?.context.signals?.logs;
    const pause = logs && pauseOf(logs.value, reading);
    if (!pause) return;
    const { since, dueAt } = pause;
    if (dueAt === this.rangFor || dueAt <= (logs.value.tailsAt ?? 0) || dueAt > now + HOUR) return;
    // A log that has only waited long for its turn shows no pause, and must not jump the queue.
    if (logs.checkedAt - since < MINUTE && gpuWorkOf(reading)?.state !== 'resting') return;
    const ring = (): void => {
      this.rangFor = dueAt;
      this.ring();
    };
    this.timer = setTimeout(ring, Math.max(dueAt + MARGIN, logs.checkedAt + BETWEEN_READS, now) - now).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
