// What one log has shown of progress so far. It is small, so a live server can keep one for each job and add to it.
import type { Ms } from '@/lib/model/objects/types';
import { earliest, SECOND } from '@/lib/model/time';
import type { Advance } from '../../programs/program';
import type { Quote } from './lines';
import { noteGap, noteMark, type Marks } from './marks';
import { noteLateDraw, noteLoss, ROUNDING_MS, type Losses } from './losses';
import { notePace, type Pace } from './pace';
import { noteStepAfterStages, type Stages } from './stages';
import type { Waits } from './waits';

/** Some kind of advance, and the pauses between them. */
interface Rhythm {
  count: number;
  at?: Ms;
  longestPause: number;
}

interface TrainingBar {
  /** One that is drawn below another and is first seen half-way may be an evaluation's. */
  place: 'top' | 'nested' | 'nestedHalfWay';
  draws: number;
  /** How many lines in a row have brought its newest draw at once. */
  promptLines: number;
}

export interface Track extends Pick<Advance, 'step' | 'total' | 'epoch' | 'loss' | 'secondsLeft'>, Losses, Marks, Stages {
  /** Every advance, an evaluation's too. It counts only those of the training. */
  all: Rhythm;
  /** When the training's progress came in a line that ended by itself, and so was not held back. `otherAt`: other work's did. */
  lines: Rhythm & { lastPauses: number[]; otherAt?: Ms };
  /** Where the step comes from, if not from a line of its own. */
  bar?: TrainingBar;
  /** The time of the last draw of any bar. */
  drawnAt?: Ms;
  /** How long its bar may advance without reaching the log. */
  heldBackMs: number;
  /** The same for the bar of other work that is under way. */
  otherHeldBackMs?: number;
  stepAt?: Ms;
  /** The step before it, if both came as lines. */
  earlier?: Pick<Track, 'step' | 'loss' | 'stepAt'>;
  /** The log shows that the training went on after `step`. */
  isStepOld?: boolean;
  /** When the training was last seen to advance, at most three times, oldest first. */
  seenAt: Ms[];
  /** An earlier step, to work out the time left. */
  from?: { step: number; at: Ms };
  /** Of the advances that give a step, and of those that do not. */
  paces: { steps: Pace; reports: Pace };
  reports: number;
  /** The time of the first line that was read. */
  readFrom?: Ms;
  /** Until the training begins. */
  waits?: Waits;
  quote?: Quote;
  lastKeys: Partial<Record<'training' | 'other', string>>;
}

export interface Sighting {
  at?: Ms;
  /** `at` is when it happened, and not just when it reached the log. */
  isExact: boolean;
  /** It may have happened this much later. */
  doubtMs?: number;
  quote(): Quote;
}

export const LEAST_ADVANCES = 3;
const PAUSES_KEPT = 7;
/** Output that a program had buffered comes all at once. */
const BURST_MS = 100;

const newLines = (): Track['lines'] => ({ count: 0, longestPause: 0, lastPauses: [] });

const newPaces = (): Track['paces'] => ({ steps: { usual: [] }, reports: { usual: [] } });

export function newTrack(): Track {
  return {
    all: { count: 0, longestPause: 0 },
    lines: newLines(),
    heldBackMs: 0,
    seenAt: [],
    paces: newPaces(),
    reports: 0,
    course: [],
    gap: 0,
    waits: { said: [] },
    lastKeys: {},
  };
}

function beat(rhythm: Rhythm, at: Ms | undefined): void {
  if (at === undefined) return;
  if (rhythm.count > 0 && rhythm.at !== undefined) rhythm.longestPause = Math.max(rhythm.longestPause, at - rhythm.at);
  rhythm.at = Math.max(at, rhythm.at ?? at);
}

/** The lines of an evaluation split a pause between those of the training. */
function endPauseOfLines(lines: Track['lines'], at: Ms): void {
  if (lines.at !== undefined) lines.longestPause = Math.max(lines.longestPause, at - Math.max(lines.at, lines.otherAt ?? 0));
}

export function noteLine({ lines }: Track, at: Ms | undefined): void {
  if (at === undefined || at - (lines.at ?? -Infinity) < BURST_MS) return;
  if (lines.at !== undefined && lines.lastPauses.push(at - lines.at) > PAUSES_KEPT) lines.lastPauses.shift();
  endPauseOfLines(lines, at);
  lines.at = at;
  lines.count += 1;
}

function forgetSteps(track: Track): void {
  track.step = track.total = track.from = track.secondsLeft = track.bar = undefined;
}

/** Another training has begun in the same log. Its bar may not reach the log for a long time. */
export function beginAnotherTraining(track: Track, at: Ms | undefined): void {
  forgetSteps(track);
  track.epoch = track.loss = track.lastGood = track.notFinite = track.doneAt = track.sideWork = track.lastSave = undefined;
  // `seenAt` shows which errors the first one survived.
  Object.assign(track, newTrack(), { seenAt: track.seenAt, course: track.course, gap: (at ?? 0) - (track.all.at ?? 0) });
  track.all.at = at;
}

/** The time since the last advance says nothing of the pace: other work was done in it, or lines were missed. */
export function breakPace({ paces }: Track): void {
  paces.steps.from = paces.reports.from = undefined;
}

/** A bar with no name is the training's, unless the training has a bar or a total of its own. */
export function isTraining(track: Track, { of, total, isNested }: Advance): boolean {
  if (of !== 'unnamed') return of === 'training';
  if (track.total === total) return true;
  // Below a bar or beside lines that give the step, it is an evaluation's. With TQDM_POSITION, every bar is nested.
  if (isNested && track.step !== undefined && (track.bar?.place ?? 'top') === 'top') return false;
  if (track.total === undefined) return true;
  return track.step === track.total && (track.loss === undefined || (total ?? 0) > track.total);
}

/** Other work has printed its progress since the training last did. */
export const isInOtherWork = ({ lines, stepAt = 0 }: Track): boolean => (lines.otherAt ?? -1) >= Math.max(lines.at ?? 0, stepAt);

/** A draw that was held back, of a step that a line has already given. */
function isOvertaken(track: Track, { step = 0, total, epoch = track.epoch, elapsed }: Advance): boolean {
  const isSameCount = total === track.total && epoch === track.epoch && track.step !== total && track.doneAt === undefined;
  return elapsed !== undefined && !track.bar && isSameCount && step <= (track.step ?? -1);
}

/** The runtime may hold draws that are newer than `step`. */
export const isHeld = ({ bar }: Track): boolean => bar !== undefined && bar.promptLines < LEAST_ADVANCES;

/** For a container that still runs. The last step of an epoch is followed by the next epoch. */
export function isStepLowerBound(track: Track): boolean {
  const { step, total, epoch, isStepOld, doneAt } = track;
  if (step !== undefined && step === total && (epoch === undefined || doneAt !== undefined)) return false;
  return isStepOld === true || isHeld(track);
}

function noteBar(track: Track, { of, step = 0, total, elapsed, isNested }: Advance): void {
  const { bar } = track;
  if (elapsed === undefined) return void (track.bar = undefined);
  const isSameBar = bar !== undefined && total === track.total;
  const isUnsure = of === 'unnamed' && (isSameBar ? bar.place === 'nestedHalfWay' : step > 1);
  const place = !isNested ? 'top' : isUnsure ? 'nestedHalfWay' : 'nested';
  track.bar = { place, draws: (bar?.draws ?? 0) + 1, promptLines: bar?.promptLines ?? 0 };
}

function noteStep(track: Track, advance: Advance, step: number, { at, doubtMs = 0 }: Sighting): void {
  const { total = track.total, epoch, elapsed, secondsLeft } = advance;
  const isDraw = elapsed !== undefined;
  const isNewCount = total !== track.total || (step < (track.step ?? 0) && epoch === undefined);
  if (isNewCount) track.paces.steps = { usual: [] };
  noteBar(track, advance);
  track.earlier = isDraw ? undefined : { step: track.step, loss: track.loss, stepAt: track.stepAt };
  if (at !== undefined) {
    if (!track.from || step < track.from.step) track.from = { step, at };
    notePace(track.paces.steps, step, at);
    if (isDraw) noteLateDraw(track, step, at + doubtMs);
  }
  Object.assign(track, { step, total: step > (total ?? step) ? undefined : total, stepAt: at, isStepOld: false });
  const { from } = track;
  const hasPace = from && at !== undefined && step > from.step && at - from.at >= SECOND;
  const left = hasPace && track.total ? ((track.total - step) * (at - from.at)) / (step - from.step) / SECOND : undefined;
  track.secondsLeft = secondsLeft ?? left;
}

/** A line that gives a loss or an epoch, and no step. */
function noteReport(track: Track, at: Ms | undefined): void {
  const { bar, step, total, epoch, stepAt = Infinity, lines } = track;
  const hasBarEnded = bar !== undefined && step === total && epoch === undefined;
  // Losses that go on after that are another training's. Buffered ones would come all at once.
  if (hasBarEnded && lines.at !== undefined && lines.at > stepAt + ROUNDING_MS && (at ?? 0) >= lines.at + BURST_MS) {
    forgetSteps(track);
    track.paces = newPaces();
  }
  const isLater = at === undefined || at - (track.stepAt ?? 0) > SECOND;
  track.isStepOld ||= track.bar !== undefined && (track.step === 0 || (isLater && isHeld(track)));
  track.reports += 1;
  if (at !== undefined) notePace(track.paces.reports, track.reports, at);
}

function noteLossIn(track: Track, advance: Advance, loss: number, { at, quote }: Sighting): void {
  const { step, epoch, isStepOld } = track;
  const isLowerBound = advance.step === undefined && (isStepOld === true || step === undefined);
  // After a resume, a bar can race through the batches that it skips. They have no loss.
  if (track.bar && track.loss === undefined) track.paces.steps = { usual: [] };
  track.loss = loss;
  noteLoss(track, { loss, at, epoch, step, isLowerBound }, advance, quote);
}

function noteOtherWork(track: Track, { elapsed, isNested }: Advance, at: Ms | undefined): void {
  breakPace(track);
  // From here on, the evaluation shows by itself whether it moves.
  if (track.sideWork?.what === 'evaluation') track.sideWork = undefined;
  if (at === undefined || (elapsed !== undefined && !isNested)) return;
  endPauseOfLines(track.lines, at);
  track.lines.otherAt = at;
}

/** Returns whether the training advanced. */
export function record(track: Track, advance: Advance, sighting: Sighting): boolean {
  const { of, step, total, epoch, loss, elapsed } = advance;
  const isOfTraining = isTraining(track, advance);
  if (isOfTraining && isOvertaken(track, advance)) return record(track, { ...advance, of: 'pulse' }, sighting);
  const slot = isOfTraining ? 'training' : 'other';
  // Several ranks may print one step, and a bar is redrawn without moving. Neither is an advance.
  const key = step === undefined && epoch === undefined ? undefined : `${epoch}/${step}/${total}`;
  const isRepeat = key !== undefined && key === track.lastKeys[slot];
  track.lastKeys[slot] = key ?? track.lastKeys[slot];
  if (isRepeat && (step !== undefined || loss === undefined)) {
    if (!isOfTraining || step === undefined) return false;
    if (loss !== undefined && (Number.isFinite(loss) || !track.notFinite)) noteLossIn(track, advance, loss, sighting);
    if (elapsed !== undefined) track.isStepOld = false;
    return false;
  }
  const { at, isExact } = sighting;
  if (at !== undefined) noteGap(track, track.all.at ?? at, at);
  beat(track.all, at);
  if (!isOfTraining) {
    if (of !== 'pulse') noteOtherWork(track, advance, at);
    return false;
  }

  // The bar that came before the training's first line was that of something else.
  if (track.all.count === 0) forgetSteps(track);
  track.all.count += 1;
  track.waits = track.otherHeldBackMs = undefined;
  track.drawnBy = advance.drawnBy ?? track.drawnBy;
  track.quote = sighting.quote();
  // A new phase, such as fine-tuning, has a pace of its own.
  if ((epoch ?? Infinity) < (track.epoch ?? 0)) track.paces = newPaces();
  // Keras names the next epoch before it draws that epoch's bar.
  if (step === undefined && track.bar && track.step === track.total && (epoch ?? 0) > (track.epoch ?? Infinity)) track.step = 0;
  track.epoch = epoch ?? track.epoch;
  if (step === undefined) noteReport(track, at);
  else noteStep(track, advance, step, sighting);
  if (loss !== undefined) noteLossIn(track, advance, loss, sighting);
  // The time from a bar's start to the first line counts as a pause between lines.
  if (elapsed === undefined || track.all.count === 1) noteLine(track, at);
  if (at !== undefined) noteMark(track, advance, at);
  if (at !== undefined) noteStepAfterStages(track, at, elapsed !== undefined);
  if (at !== undefined && isExact && at - (track.seenAt.at(-1) ?? 0) >= BURST_MS)
    track.seenAt = [...track.seenAt, at].slice(-LEAST_ADVANCES);
  // With no name and no loss, a finished bar may have prepared the data, and the training may be yet to start.
  if (of !== 'unnamed' || step !== total || track.loss !== undefined) return true;
  Object.assign(track, { all: { ...track.all, count: 0 }, lines: newLines(), waits: { said: [] }, course: [] });
  return false;
}

/** Every draw in a line was made before the next line was written, whatever its bar's clock says. */
export function limitDrawsTo(track: Track, at: Ms): void {
  if ((track.drawnAt ?? 0) <= at) return;
  track.drawnAt = at;
  track.all.at = earliest([track.all.at, at]);
  track.stepAt &&= Math.min(track.stepAt, at);
  track.seenAt = track.seenAt.map((seen) => Math.min(seen, at));
}

/** The training certainly continued after this time. */
export function trainedUntil({ seenAt }: Track): Ms {
  return Math.max(seenAt.at(-3) ?? 0, (seenAt.at(-2) ?? 0) - 30 * SECOND);
}
