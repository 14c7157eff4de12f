// A fault that a log or a GPU sample has shown ends when something shows its end, and not when the readings stop.
import type { FindingCode } from '@/lib/api/findings';
import type { DatedFinding } from '../findings';
import type { Candidate } from '../findings/candidate';
import type { Reading } from '@/lib/model/subject';
import { isTraining, runsOf, SAMPLED_NOTICES } from './findings';
import { gpuUseByPod, IDLE_USE } from './gpu-use';
import { leadingLog, reportedProgress, stallAfterOf } from './progress';

type Shown = DatedFinding & Required<Pick<Candidate, 'sample'>>;

function hasAdvanced({ context, subject }: Reading, { since, sample }: Shown): boolean {
  const { followed = [], tails = [] } = context.signals?.logs?.value ?? {};
  const reportedAt = Date.parse(reportedProgress(subject.job)?.at ?? '');
  return reportedAt > sample.at || [...followed, ...tails].some(({ track }) => (track.all.at ?? 0) > since);
}

const HAS_ENDED: Partial<Record<FindingCode, (reading: Reading, shown: Shown) => boolean>> = {
  // Its owner may also have allowed a longer pause.
  'training-stalled': (reading, shown) =>
    hasAdvanced(reading, shown) || shown.since + (stallAfterOf(reading.subject.job) ?? 0) > shown.sample.at,
  'loss-not-finite': ({ context }, { sample }) => {
    const log = context.signals?.logs && leadingLog(context.signals.logs.value);
    return log !== undefined && log.readAt > sample.at && Number.isFinite(log.track.loss);
  },
  'gpus-idle': (reading, shown) =>
    hasAdvanced(reading, shown) ||
    [...gpuUseByPod(reading).values()].some(({ now, peak = 0 }) => Math.max(peak, ...now) > IDLE_USE),
};

export function sampledNotices(reading: Reading): Candidate[] {
  const { shownBefore = [] } = reading.context;
  const present = SAMPLED_NOTICES.flatMap((rule) => rule(reading) ?? []);
  if (shownBefore.length === 0 || !isTraining(reading)) return present;
  const runs = new Set(runsOf(reading.subject.pods));
  const lasting = shownBefore.flatMap(({ sample, ...finding }): Candidate[] => {
    const { code, idle = [] } = finding;
    if (!sample || present.some((one) => one.code === code) || !sample.runs.every((run) => runs.has(run))) return [];
    if (HAS_ENDED[code]?.(reading, { ...finding, sample }) ?? true) return [];
    const uids = new Set(idle.map(({ uid }) => uid));
    return [{ ...finding, sample, idle: reading.subject.pods.filter(({ uid }) => uids.has(uid)), lastSeenAt: sample.at }];
  });
  return [...present, ...lasting];
}
