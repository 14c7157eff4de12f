// What one log has shown of progress so far. It is small, so a live server can keep one for each job and add to it.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { Advance } from '../../programs/program';
import type { Quote } from './lines';

/** Some kind of advance, and the pauses between them. */
interface Rhythm {
  count: number;
  at?: Ms;
  longestPause: number;
}

export interface Track extends Omit<Advance, 'of' | 'elapsed'> {
  /** Every advance, an evaluation's too. It counts only those of the training. */
  all: Rhythm;
  /** The training's advances that came as lines of their own, and so were not held back. */
  lines: Rhythm;
  /** How long its bar may advance without reaching the log. */
  heldBackMs: number;
  /** When the training was last seen to advance, at most three times, oldest first. */
  seenAt: Ms[];
  /** An earlier step, to work out the pace. */
  from?: { step: number; at: Ms };
  /** The losses at the end of the log that are NaN or infinite. */
  notFinite?: { count: number; since?: Ms; quote: Quote };
  quote?: Quote;
  lastKeys: Partial<Record<Advance['of'], string>>;
}

export interface Sighting {
  at?: Ms;
  /** `at` is when it happened, and not just when it reached the log. */
  isExact: boolean;
  quote(): Quote;
}

const SEEN_KEPT = 3;
/** Output that a program had buffered comes all at once when it exits. */
const BURST_MS = 100;

export function newTrack(): Track {
  return { all: { count: 0, longestPause: 0 }, lines: { count: 0, longestPause: 0 }, heldBackMs: 0, seenAt: [], lastKeys: {} };
}

function beat(rhythm: Rhythm, at: Ms | undefined): void {
  if (at === undefined) return;
  if (rhythm.count > 0 && rhythm.at !== undefined) rhythm.longestPause = Math.max(rhythm.longestPause, at - rhythm.at);
  rhythm.at = Math.max(at, rhythm.at ?? at);
}

/** A bar with no name is the training's, unless the training has a bar or a total of its own. */
export function isTraining(track: Track, { of, total }: Advance): boolean {
  if (of !== 'unnamed') return of === 'training';
  if (track.total === undefined || track.total === total) return true;
  return track.step === track.total && (track.loss === undefined || (total ?? 0) > track.total);
}

function noteLoss(track: Track, loss: number, { at, quote }: Sighting): void {
  track.loss = loss;
  if (Number.isFinite(loss)) track.notFinite = undefined;
  else (track.notFinite ??= { count: 0, since: at, quote: quote() }).count += 1;
}

function noteStep(track: Track, { step, total, epoch, secondsLeft }: Advance, at: Ms | undefined): void {
  track.epoch = epoch ?? track.epoch;
  if (step === undefined) return;
  if (at !== undefined && (!track.from || step < track.from.step)) track.from = { step, at };
  track.step = step;
  track.total = total ?? track.total;
  if (step > (track.total ?? step)) track.total = undefined;
  const { from } = track;
  const hasPace = from && at !== undefined && step > from.step && at - from.at >= SECOND;
  const left = hasPace && track.total ? ((track.total - step) * (at - from.at)) / (step - from.step) / SECOND : undefined;
  track.secondsLeft = secondsLeft ?? left;
}

export function record(track: Track, advance: Advance, sighting: Sighting): void {
  const { of, step, total, epoch, loss, elapsed } = advance;
  const isOfTraining = isTraining(track, advance);
  const slot = isOfTraining ? 'training' : 'other';
  // Several ranks may print one step, and a bar is redrawn without moving. Neither is an advance.
  const key = step === undefined && epoch === undefined ? undefined : `${epoch}/${step}/${total}`;
  const isRepeat = key !== undefined && key === track.lastKeys[slot];
  track.lastKeys[slot] = key ?? track.lastKeys[slot];
  if (isRepeat && (step !== undefined || loss === undefined)) {
    if (isOfTraining && loss !== undefined && Number.isFinite(loss)) noteLoss(track, loss, sighting);
    return;
  }
  const { at, isExact } = sighting;
  beat(track.all, at);
  if (!isOfTraining) return;

  // The bar that came before the training's first line was that of something else.
  if (track.all.count === 0) track.step = track.total = track.from = track.secondsLeft = undefined;
  track.all.count += 1;
  track.quote = sighting.quote();
  noteStep(track, advance, at);
  if (loss !== undefined) noteLoss(track, loss, sighting);
  if (elapsed === undefined) {
    beat(track.lines, at);
    track.lines.count += 1;
  }
  if (at !== undefined && isExact && at - (track.seenAt.at(-1) ?? 0) >= BURST_MS)
    track.seenAt = [...track.seenAt, at].slice(-SEEN_KEPT);
  // With no name and no loss, a finished bar may have prepared the data, and the training may be yet to start.
  if (of === 'unnamed' && step === total && track.loss === undefined) track.all.count = 0;
}

/** The training certainly continued after this time. */
export function trainedUntil({ seenAt }: Track): Ms {
  return Math.max(seenAt.at(-3) ?? 0, (seenAt.at(-2) ?? 0) - 30 * SECOND);
}
