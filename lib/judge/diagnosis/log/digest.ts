// Reads one log into the little that a verdict needs. The text itself is not kept.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { Advance } from '../../programs/program';
import { timingOf, type Draw } from './bars';
import { ClueReader, type Clue } from './clues';
import { linesOf, quoteOf, type Line, type Quote } from './lines';
import { advanceIn, withoutPrefixes, type Speaker } from './match';
import { isTraining, newTrack, record, trainedUntil, type Track } from './track';
import type { UserPattern } from './user-pattern';

export interface Digest {
  track: Track;
  /** Without those that the log's own progress shows to be over. */
  clues: Clue[];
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

/** A bar's elapsed time is in whole seconds, so a piece that is read twice can get two dates this far apart. */
const ROUNDING_MS = 2 * SECOND;
const STEPS_THAT_SHOW_RECOVERY = 3;
const LINES_IN_A_SLICE = 100;
const NO_HOSTS: ReadonlyMap<string, string> = new Map();

interface Parsed {
  whole: string;
  speaker: Speaker;
  /** Without its prefixes. */
  text: string;
  advance?: Advance;
  rest?: string;
}

function parse(whole: string): Parsed {
  const { speaker, text } = withoutPrefixes(whole);
  return { whole, speaker, text, ...advanceIn(text) };
}

class LogReader {
  readonly track: Track;
  readonly clues = new ClueReader();
  last?: { line: Line; text: string };

  constructor(private readonly options: DigestOptions) {
    this.track = options.before ? structuredClone(options.before.track) : newTrack();
  }

  /** `isNew` is false for a line of which only the end can be new. */
  read(line: Line, isNew: boolean, pattern: UserPattern | undefined): void {
    const draws: (Draw & { text: string })[] = [];
    const texts: Parsed[] = [];
    let offset = 0;
    for (const { text, bytes, isNested } of line.parts) {
      offset += bytes;
      if (text === '') continue;
      this.last = { line, text };
      const parsed = parse(text);
      const { advance, rest = '' } = parsed;
      if (advance?.elapsed === undefined) {
        texts.push(parsed);
        continue;
      }
      const isBeside = this.options.pattern !== undefined || (isNested && advance.of === 'unnamed');
      draws.push({ advance: isBeside ? { ...advance, of: 'other' } : advance, offset, text });
      // Keras has its figures after the bar. Anything else there is another line.
      if (rest !== '' && !rest.startsWith(' - ')) texts.push(parse(rest));
    }
    const at = draws.length > 0 ? this.readBar(line, draws, offset) : line.at;
    if (isNew) for (const parsed of texts) this.readText(line, parsed, at, pattern);
  }

  /** Returns the time of the last draw, which is also the earliest time of what is glued to it. */
  private readBar(line: Line, draws: (Draw & { text: string })[], bytes: number): Ms | undefined {
    const { track, options } = this;
    const { delays, isExact, fillMs } = timingOf(draws, bytes);
    const known = (options.before?.track.all.at ?? -Infinity) + ROUNDING_MS;
    let at = line.at;
    for (const [index, { advance, text }] of draws.entries()) {
      at = line.at === undefined ? undefined : Math.min(options.readAt, line.at + (delays[index] ?? 0));
      if (draws.length > 1 && at !== undefined && at <= known) continue;
      record(track, advance, { at, isExact: isExact || index === draws.length - 1, quote: () => quoteOf(line, text) });
    }
    const last = draws.at(-1)?.advance;
    if (last && fillMs !== undefined) {
      if (isTraining(track, last) || options.pattern) track.heldBackMs = fillMs;
      else if (last.step !== last.total) track.heldBackMs = Math.max(track.heldBackMs, fillMs);
    }
    return at;
  }

  private readText(
    line: Line,
    { whole, speaker, text, advance: usual }: Parsed,
    at: Ms | undefined,
    pattern: UserPattern | undefined,
  ): void {
    const quote = (): Quote => quoteOf(line, whole);
    if (this.clues.read(speaker, text, { at, quote, stepsBefore: this.track.all.count })) return;
    const advance = this.options.pattern ? pattern?.read(whole) : usual;
    if (advance) record(this.track, advance, { at, isExact: true, quote });
  }
}

function isOver(clue: Clue, track: Track, clues: readonly Clue[]): boolean {
  if (clue.at !== undefined) return clue.at < trainedUntil(track);
  // With no times, steps after a fatal error may be buffered output. A later exception shows that they were not.
  const steps = clue.isFatal ? Math.max(...clues.map((one) => (one.isException ? one.stepsBefore : 0))) : track.all.count;
  return clue.role !== 'exit' && steps - clue.stepsBefore >= STEPS_THAT_SHOW_RECOVERY;
}

/** Yields after each bounded amount of work, so that a caller can let other work run. */
export function* digestInSlices(log: string, options: DigestOptions): Generator<void, Digest> {
  const { readAt, pattern, before } = options;
  const reader = new LogReader(options);
  const seen = before?.lastLine?.stamp;
  const cut = pattern && log.length > pattern.reach ? log.indexOf('\n', log.length - pattern.reach) + 1 || log.length : 0;
  let wholeSince = before?.wholeSince;
  let lines = 0;
  for (const [text, usable] of [[log.slice(0, cut)], [log.slice(cut), pattern]] as const) {
    for (const line of linesOf(text, readAt)) {
      if (++lines % LINES_IN_A_SLICE === 0) yield;
      if (seen !== undefined && (line.stamp === undefined || line.stamp < seen)) continue;
      if (seen === undefined || line.stamp !== seen || line.parts.length > 1)
        reader.read(line, !seen || line.stamp !== seen, usable);
      if (pattern && !usable) wholeSince = line.at;
    }
  }
  const { track, last } = reader;
  const clues = reader.clues.clues();
  // A slice of a string keeps all of it in memory. The clone has strings of its own.
  const digest = structuredClone({
    track,
    clues: clues.filter((clue) => !isOver(clue, track, clues)),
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
