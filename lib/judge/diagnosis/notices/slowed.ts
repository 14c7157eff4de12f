import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import { formatPace } from '@/lib/util/format';
import { liveLog } from '../live-logs';
import { SLOW_FACTOR, usualStepMs, type Pace } from '../log/pace';
import { LEAST_ADVANCES } from '../log/track';
import { LEAST_PAUSE } from '../pause';
import { logsReadSince, shownBy, type SampledRule } from './rule';

/** A bar with no loss that was this fast may have been skipping batches, after a resume. */
const SKIPPED_BATCH_MS = 200;

interface Slow {
  since: Ms;
  beforeMs: number;
  nowMs: number;
}

/** The longest span is left out, as it may have held a save or an evaluation. */
function slowdownIn(pace: Pace, other: Pace, readAt: Ms): Slow | undefined {
  const { slow } = pace;
  const beforeMs = usualStepMs(pace);
  if (!slow || !beforeMs || slow.spans < LEAST_ADVANCES || ((other.usualFrom ?? 0) > slow.since + SECOND && usualStepMs(other)))
    return undefined;
  const ms = slow.ms - slow.longest.ms;
  const nowMs = ms / (slow.steps - slow.longest.steps);
  // The span that is under way counts as one more.
  const lastedMs = Math.min(readAt - slow.since, (ms / (slow.spans - 1)) * (slow.spans + 1));
  return lastedMs >= LEAST_PAUSE && nowMs > SLOW_FACTOR * beforeMs ? { since: slow.since, beforeMs, nowMs } : undefined;
}

export const trainingSlowed: SampledRule = {
  code: 'training-slowed',
  find(reading) {
    const log = liveLog(reading)?.log;
    if (!log || log.track.doneAt !== undefined) return undefined;
    const { steps, reports } = log.track.paces;
    const inSteps = slowdownIn(steps, reports, log.readAt);
    const slow = inSteps ?? slowdownIn(reports, steps, log.readAt);
    if (!slow || (log.track.bar && log.track.loss === undefined && slow.beforeMs < SKIPPED_BATCH_MS)) return undefined;
    const [before, now] = [formatPace(slow.beforeMs), formatPace(slow.nowMs)];
    return {
      message: `The training is ${Math.round(slow.nowMs / slow.beforeMs)} times slower than it was.`,
      since: slow.since,
      evidence: [
        inSteps ? `A step took ${before}, and now takes ${now}.` : `A loss was logged every ${before}, and now every ${now}.`,
        `The last progress in ${log.pod.name}: ${log.track.quote?.text}`,
      ],
      rule: 'For ten minutes and three reports or more, the job has advanced at under a third of its earlier pace. Saves and evaluations are left out.',
      nextStep:
        'If the job did not change its own work at that time, check its data source, its network, and whether one GPU is throttled.',
      ...shownBy(log),
    };
  },
  hasEnded: (reading, shown) =>
    logsReadSince(reading, shown).some(
      ({ track: { paces, doneAt } }) =>
        doneAt !== undefined ||
        Object.values(paces).some((pace) => usualStepMs(pace) && (pace.usualFrom ?? 0) > shown.since + SECOND),
    ),
};
