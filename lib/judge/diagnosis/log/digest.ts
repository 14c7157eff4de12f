// Reads one log into the little that a verdict needs. The text itself is not kept.
import type { Ms } from '@/lib/model/objects/types';
import { PIECE_BYTES } from '@/lib/model/samples';
import type { Advance } from '../../programs/program';
import { Bar } from './bars';
import type { Clue } from './clue';
import { ClueReader } from './clues';
import { linesOf, partsOf, quoteOf, type Line, type Quote } from './lines';
import { ROUNDING_MS } from './losses';
import { advanceIn, withoutPrefixes, type Speaker } from './match';
import { noteStage, stagesIn, stepNamedIn } from './stages';
import {
  beginAnotherTraining,
  breakPace,
  isInOtherWork,
  isStepLowerBound,
  isTraining,
  limitDrawsTo,
  newTrack,
  noteLine,
  record,
  trainedUntil,
  type Track,
} from './track';
import type { UserPattern } from './user-pattern';
import { noteWait } from './waits';

export interface Digest {
  track: Track;
  /** Without those that the log's own progress shows to be over. */
  clues: Clue[];
  /** Of its last lines that look like errors and that no table knows, survived or not. */
  errorForms: string[];
  /** The host of each rank, where a line names both. */
  hosts: ReadonlyMap<string, string>;
  lastLine?: Quote;
  /** Lines before this time may have been missed, so the time before it does not count as a pause. */
  wholeSince?: Ms;
}

export interface DigestOptions {
  readAt: Ms;
  pattern?: UserPattern;
  /** Of an earlier read that this one continues. The two may overlap. */
  before?: Digest;
}

const STEPS_THAT_SHOW_RECOVERY = 3;
/** In characters. A slice of an ordinary log takes under a millisecond. */
const WORK_IN_A_SLICE = 16_000;
/** What a line or a redraw costs, however short it is. */
const LEAST_WORK = 50;
/** The other parts of a line wait for the time of its last draw, unless there are more than this. */
const MAX_WAITING_TEXTS = 1000;
const NO_HOSTS: ReadonlyMap<string, string> = new Map();

interface Parsed {
  whole: string;
  speaker: Speaker;
  /** Without its prefixes. */
  text: string;
  advance?: Advance;
  rest?: string;
}

/** A line's last part. */
interface LineEnd {
  bytes: number;
  /** What it has that is no draw. */
  glued?: Parsed;
}

function parse(whole: string): Parsed {
  const { speaker, text } = withoutPrefixes(whole);
  const found = advanceIn(text);
  return { whole, speaker, text, advance: found?.advance, rest: found?.rest };
}

class LogReader {
  readonly track: Track;
  readonly clues = new ClueReader();
  last?: { line: Line; text: string };
  private work = 0;
  /** How often the training's bar has advanced in the present line. */
  private stepsDrawn = 0;

  constructor(private readonly options: DigestOptions) {
    this.track = options.before ? structuredClone(options.before.track) : newTrack();
  }

  /** Counts the work on so many characters, and says whether that fills a slice. */
  fillsSlice(characters: number): boolean {
    this.work += LEAST_WORK + characters;
    if (this.work < WORK_IN_A_SLICE) return false;
    this.work = 0;
    return true;
  }

  /** `isNew` is false for a line of which only the end can be new. */
  *read(line: Line, isNew: boolean, pattern: UserPattern | undefined): Generator<void> {
    // A read can begin in the middle of a bar's line, with the stamp of an old piece.
    if (isNew && this.last && line.at !== undefined) limitDrawsTo(this.track, line.at);
    this.track.readFrom ??= line.at;
    const bar = new Bar();
    const texts: Parsed[] = [];
    let [offset, parts] = [0, 0];
    let end: LineEnd | undefined;
    this.stepsDrawn = 0;
    for (const { text, bytes, isNested } of partsOf(line)) {
      if (this.fillsSlice(bytes)) yield;
      offset += bytes;
      if (bytes > 0) parts += 1;
      if (text === '') continue;
      this.last = { line, text };
      const parsed = parse(text);
      const { advance, rest = '' } = parsed;
      // Keras has its figures after the bar. Anything else there is another line.
      const glued = advance?.elapsed === undefined ? parsed : rest === '' || rest.startsWith(' - ') ? undefined : parse(rest);
      if (advance?.elapsed !== undefined) {
        bar.add(this.options.pattern ? { ...advance, of: 'pulse' } : { ...advance, isNested }, text, offset);
        if (bar.isDated) this.recordDraws(line, bar, offset);
      }
      end = { bytes, glued };
      if (isNew && glued) texts.push(glued);
      if (texts.length >= MAX_WAITING_TEXTS) yield* this.readTexts(line, texts.splice(0), bar, pattern);
    }
    if (!isNew && parts <= 1) return;
    if (bar.last && end) this.endBar(line, bar, offset, end);
    yield* this.readTexts(line, texts, bar, pattern);
  }

  private timeOf({ at }: Line, bar: Bar, draw = bar.last): Ms | undefined {
    return at === undefined || !draw ? at : Math.min(this.options.readAt, at + bar.delayOf(draw));
  }

  private recordDraws(line: Line, bar: Bar, lineBytes: number): void {
    const { track } = this;
    const known = (this.options.before?.track.drawnAt ?? -Infinity) + ROUNDING_MS;
    for (const draw of bar.take()) {
      const at = this.timeOf(line, bar, draw);
      if (bar.count > 1 && at !== undefined && at <= known) continue;
      // Unless the line filled a piece, the bar may have stood still long before the stamp.
      const isExact = lineBytes >= PIECE_BYTES || draw === bar.last;
      track.drawnAt = at;
      if (record(track, draw.advance, { at, isExact, doubtMs: bar.doubtMs, quote: () => quoteOf(line, draw.text) }))
        this.stepsDrawn += 1;
    }
  }

  /** How the line ends shows whether the runtime holds the bar back. */
  private endBar(line: Line, bar: Bar, lineBytes: number, { bytes, glued }: LineEnd): void {
    const { track } = this;
    const size = Buffer.byteLength(line.body);
    // The runtime's next entry follows a piece with nothing between them.
    const isCut = size >= PIECE_BYTES && (!line.isEnded || (glued !== undefined && size % PIECE_BYTES <= bytes));
    this.recordDraws(line, bar, lineBytes);
    const { last, fillMs = 0 } = bar;
    const isOfTraining = last !== undefined && isTraining(track, last.advance);
    if (isOfTraining) track.heldBackMs = bar.count > 1 ? fillMs : Math.max(track.heldBackMs, fillMs);
    else track.otherHeldBackMs = isCut ? fillMs : undefined;
    if (last && !isOfTraining && stagesIn(last.text).includes('weights')) this.hear(last.text, line.at);
    if (!track.bar || this.stepsDrawn === 0) return;
    // A warning can end a bar's line by chance, most often in its first steps.
    const endsByItself = line.isEnded && !isCut && !glued && (track.step ?? 0) > 1;
    const isPrompt = endsByItself ? this.stepsDrawn === 1 : !isCut && glued?.advance?.of === 'training';
    if (endsByItself) noteLine(track, this.timeOf(line, bar));
    track.bar.promptLines = isPrompt ? track.bar.promptLines + 1 : 0;
    track.isStepOld = isCut && isOfTraining && track.step !== track.total;
  }

  /** The time of the last draw is also the earliest time of what is glued to it. */
  private *readTexts(line: Line, texts: readonly Parsed[], bar: Bar, pattern: UserPattern | undefined): Generator<void> {
    const at = this.timeOf(line, bar);
    for (const parsed of texts) {
      this.readText(line, parsed, at, pattern);
      if (this.fillsSlice(parsed.whole.length * (pattern?.instructions ?? 1))) yield;
    }
  }

  private readText(
    line: Line,
    { whole, speaker, text, advance: usual }: Parsed,
    at: Ms | undefined,
    pattern: UserPattern | undefined,
  ): void {
    const { track } = this;
    const quote = (): Quote => quoteOf(line, whole);
    if (track.waits && at !== undefined) noteWait(track.waits, text, at, quote);
    if (this.clues.read(speaker, text, { at, quote, stepsBefore: track.all.count })) return;
    const advance = this.options.pattern ? pattern?.read(whole) : usual;
    // The first line with a count may only announce the work: `Evaluating, epoch 1/16`.
    const countsOn = advance?.of === 'other' && advance.total !== undefined && isInOtherWork(track);
    if (advance) record(track, advance, { at, isExact: true, quote });
    if (!countsOn) this.hear(text, at);
  }

  /** A count within an epoch, or one that is held back, does not say at which step a line was written. */
  private stepAt(text: string): number | undefined {
    const { track } = this;
    return track.epoch === undefined ? (stepNamedIn(text) ?? (isStepLowerBound(track) ? undefined : track.step)) : undefined;
  }

  private hear(text: string, at: Ms | undefined): void {
    for (const stage of stagesIn(text)) {
      if (stage !== 'begins') noteStage(this.track, stage, { at: at ?? 0, step: this.stepAt(text) });
      else if (this.track.doneAt !== undefined) beginAnotherTraining(this.track, at);
      breakPace(this.track);
    }
  }
}

function withoutThoseOver(clues: readonly Clue[], track: Track): Clue[] {
  const stepsAtLastException = Math.max(...clues.map((one) => (one.isException ? one.stepsBefore : 0)));
  return clues.filter(({ at, role, isFatal, stepsBefore }) => {
    if (at !== undefined) return at >= trainedUntil(track);
    // With no times, steps after a fatal error may be buffered output. A later exception shows that they were not.
    const steps = isFatal ? stepsAtLastException : track.all.count;
    return role === 'exit' || steps - stepsBefore < STEPS_THAT_SHOW_RECOVERY;
  });
}

/** Yields after each bounded amount of work, so that a caller can let other work run. */
export function* digestInSlices(log: string, options: DigestOptions): Generator<void, Digest> {
  const { readAt, pattern, before } = options;
  const reader = new LogReader(options);
  const seen = before?.lastLine?.stamp;
  const cut = pattern && log.length > pattern.reach ? log.indexOf('\n', log.length - pattern.reach) + 1 || log.length : 0;
  let wholeSince = before?.wholeSince;
  for (const [text, usable] of [[log.slice(0, cut)], [log.slice(cut), pattern]] as const) {
    for (const line of linesOf(text, readAt)) {
      if (reader.fillsSlice(0)) yield;
      if (seen !== undefined && (line.stamp === undefined || line.stamp < seen)) continue;
      // The read does not go back to the last line that was seen.
      if (seen !== undefined && !reader.last && line.stamp !== seen) breakPace(reader.track);
      yield* reader.read(line, !seen || line.stamp !== seen, usable);
      if (pattern && !usable) wholeSince = line.at;
    }
  }
  const { track, last } = reader;
  const clues = reader.clues.clues();
  // A slice of a string keeps all of it in memory. The clone has strings of its own.
  const digest = structuredClone({
    track,
    clues: withoutThoseOver(clues, track),
    errorForms: reader.clues.remarks.forms(),
    lastLine: last ? quoteOf(last.line, last.text) : before?.lastLine,
    wholeSince,
  });
  return { ...digest, hosts: reader.clues.hosts.size > 0 ? structuredClone(reader.clues.hosts) : NO_HOSTS };
}

export function digestLog(log: string, options: DigestOptions): Digest {
  const slices = digestInSlices(log, options);
  for (;;) {
    const slice = slices.next();
    if (slice.done) return slice.value;
  }
}
