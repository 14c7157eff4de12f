// A fault that a log or a GPU sample has shown ends when something shows its end, and not when the readings stop.
import type { Candidate } from '../../findings/candidate';
import type { SampledReading } from '../../reading';
import { isTraining, runsOf } from '../live-logs';
import { gpusIdle } from './gpus-idle';
import { lossNotFinite } from './loss-not-finite';
import { trainingNotStarted } from './not-started';
import { trainingSlowed } from './slowed';
import { trainingStalled } from './stalled';

const SAMPLED_NOTICES = [trainingStalled, lossNotFinite, trainingNotStarted, trainingSlowed, gpusIdle];

export function sampledNotices(reading: SampledReading): Candidate[] {
  const { shownBefore = [] } = reading.context;
  const present = SAMPLED_NOTICES.flatMap(({ code, find }) => {
    const found = find(reading);
    return found ? { code, ...found } : [];
  });
  if (shownBefore.length === 0 || !isTraining(reading)) return present;
  const runs = new Set(runsOf(reading.subject.pods));
  const lasting = shownBefore.flatMap(({ sample, ...finding }): Candidate[] => {
    const { code, idle = [] } = finding;
    if (!sample || present.some((one) => one.code === code) || !sample.runs.every((run) => runs.has(run))) return [];
    if (SAMPLED_NOTICES.find((notice) => notice.code === code)?.hasEnded(reading, { ...finding, sample }) ?? true) return [];
    const uids = new Set(idle.map(({ uid }) => uid));
    return [{ ...finding, sample, idle: reading.subject.pods.filter(({ uid }) => uids.has(uid)), lastSeenAt: sample.at }];
  });
  return [...present, ...lasting];
}
