// Collects what one log says about trouble. It follows each process's Python tracebacks, to tell a caught error from a fatal one.
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Groups, Role, Signature } from '../../programs/program';
import type { Clue } from './clue';
import { formOf, isStackFrame, LIKENESS, likenessToError } from './error-words';
import type { Quote } from './lines';
import { advanceIn, definedIn, signatureOf, type Speaker } from './match';
import { MessageReader } from './messages';
import { RemarkReader } from './remarks';
import { byWholeMessage } from './whole-message';

type Place = Pick<Clue, 'at' | 'stepsBefore'> & { quote(): Quote };

interface Traceback {
  isUncaught?: boolean;
  isCaught: boolean;
  /** Python prints it while it cleans up, and goes on. */
  isOfFinalizer?: boolean;
  usesSharedMemory?: boolean;
  /** It is that of another rank, which this one quotes. */
  quotedRank?: string;
}

interface Process {
  traceback?: Traceback;
  lastException?: Clue;
  /** The next exception came out of the last one. */
  isChained?: boolean;
  /** The number of the last line that said that an error is handled. */
  handledAt?: number;
}

const TRACEBACK = /(?<!C\+\+ )Traceback \(most recent call last\):(?: \(RANK (?<rank>\d{1,6})\))?$/;
const FRAME = /^ {2}File "(?<file>[^"]*)", line \d+, in (?<name>\S+)/;
const SOURCE_LINE = /^ {4,}\S/;
const OUTERMOST_FRAMES = ['<module>', '_run_module_as_main'];
const SHARED_MEMORY_FILE = /multiprocessing\/(?:synchronize|shared_memory|heap)\.py$/;
const CHAIN = /^(?:During handling of the above exception|The above exception was the direct cause)/;
const EXCEPTION = /^(?:[\w.<>]{1,200}\.)?_?(?![A-Z]+\b)(?:[A-Z]\w{0,100}|(?<=\.)[a-z]\w{0,100}(?=: ))(?:\(\w+\))?(?:: |:?$)/;
const NAMED_AS_ERROR = /^[\w.]{0,200}(?:Error|Exception)(?:: |$)/;
const HAS_NO_MESSAGE = /(?:^|[ .:])\w{0,100}(?:Error|Exception):$/;
const HANDLED = /\b[Rr]etrying\b|\bwill retry\b/;
/** These are about the traceback after them, and clear no earlier error. */
const HANDLES_NEXT = /^Exception ignored|^--- Logging error/;
const ABORTS = /what\(\): |terminated with exception/;

/** How many lines a message of several lines may take. */
const MESSAGE_LINES = 12;
const QUOTED_LINES = 200;
const HANDLED_WITHIN_MS = 5 * SECOND;
/** For each of roots and the rest, so that a flood of followers cannot push a root out. */
const MAX_CLUES = 500;
/** Only so many of each keep their further lines. */
const MAX_WHOLE_CLUES = 50;
const MAX_PROCESSES = 4096;

const isListedRoot = ({ role, isUnlisted }: Clue): boolean => role === 'root' && !isUnlisted;
const keyOf = ({ rank, host, pid }: Speaker): string => `${rank}/${host}/${pid}`;
const NO_SPEAKER = keyOf({});

function likenessOf(text: string, opensBox: boolean): number {
  const likeness = opensBox ? LIKENESS[text.startsWith('WARNING') ? 'hinted' : 'stated'] : likenessToError(text);
  return likeness && !advanceIn(text) ? likeness : LIKENESS.none;
}

function lastOf(clues: readonly Clue[]): Clue[] {
  const last = clues.slice(-MAX_CLUES);
  return last.map((clue, place) => (place < last.length - MAX_WHOLE_CLUES ? { ...clue, more: undefined } : byWholeMessage(clue)));
}

export class ClueReader {
  /** The host of each rank, where a line names both. */
  readonly hosts = new Map<string, string>();
  readonly remarks = new RemarkReader();
  private readonly messages = new MessageReader();
  private readonly reasons = new Map<RegExp, { at?: Ms; quote: Quote }>();
  private roots: Clue[] = [];
  private others: Clue[] = [];
  private readonly processes = new Map<string, Process>();
  private readonly stopped = new Set<string>();
  private lastOwnLine?: Place;
  private lineNumber = 0;
  private unfinished?: { clue: Clue; continues: RegExp; until: number };
  private quoted?: { speaker: Speaker; until: number };
  private readonly recent = new Map<string, Clue>();

  clues(): Clue[] {
    const told = this.others.filter(({ role, facts }) => role !== 'exit' || !this.stopped.has(facts.pid ?? ''));
    return [...lastOf(this.roots), ...lastOf(told), ...this.remarks.clues()];
  }

  /** Returns whether the line is about trouble, and so is no progress line. */
  read(prefixes: Speaker, text: string, place: Place): boolean {
    this.lineNumber += 1;
    const isQuoted = this.quoted && this.lineNumber <= this.quoted.until && !prefixes.host;
    const speaker = isQuoted ? { ...prefixes, ...this.quoted?.speaker } : prefixes;
    this.place(speaker);
    if (text === '') return false;
    const inBox = this.messages.advance(text, place.at);
    if (inBox === 'rule') return true;
    const key = keyOf(speaker);
    const voice = key === NO_SPEAKER ? undefined : key;
    const process = this.processOf(key);
    if (this.followTraceback(process, speaker, text)) {
      if (TRACEBACK.test(text)) this.messages.end(voice);
      return true;
    }
    this.continueMessage(text);

    const { signature, groups = {} } = signatureOf(text) ?? {};
    const traceback = process.traceback && EXCEPTION.test(text) ? process.traceback : undefined;
    if (traceback) process.traceback = undefined;
    if (traceback?.isOfFinalizer) return true;
    const isNamed = traceback !== undefined || NAMED_AS_ERROR.test(text);
    const handlesLast = signature?.role === 'caught' || (!isNamed && HANDLED.test(text));
    const isHandled = handlesLast || HANDLES_NEXT.test(text);
    if (handlesLast) this.withdraw(speaker, place.at);
    if (isHandled) process.handledAt = this.lineNumber;
    if (traceback || isHandled || signature?.role === 'exit' || signature?.role === 'wrapper') this.messages.end(voice);
    const isContinuation = this.messages.continues(voice, text, place.at);
    const isException = isNamed && (signature !== undefined || !isContinuation);
    if (signature?.explains) this.reasons.set(signature.explains, { at: place.at, quote: place.quote() });

    const isOwnLine = !signature && !isException && !isContinuation && inBox !== 'inside';
    if (isOwnLine && !text.includes('Warning: ') && !isStackFrame(text)) this.lastOwnLine = place;
    const likeness = isOwnLine ? likenessOf(text, inBox === 'first') : LIKENESS.none;
    const role = signature?.role ?? (isException ? 'root' : likeness ? 'remark' : 'harmless');
    if (!this.isClue(role, groups) || isHandled) return signature !== undefined;
    const isUncaught = traceback?.isUncaught === true && !traceback.isCaught;
    const cause = signature ? signature.cause : 'program-error';
    const host = isContinuation ? this.messages.hostOf(voice) : undefined;
    const clue: Clue = {
      role,
      cause: cause === 'disk-full' && traceback?.usesSharedMemory ? 'shared-memory' : cause,
      isFatal: !likeness && (signature?.isFatal ?? (isUncaught || isQuoted === true || ABORTS.test(text))),
      isUnlisted: !signature,
      isException,
      facts: { ...speaker, ...definedIn({ host, quotedRank: traceback?.quotedRank }), ...groups },
      at: place.at,
      quote: place.quote(),
      isWrapped: inBox && true,
      reason: this.reasonFor(text, place.at),
      before: role === 'exit' ? this.lastOwnLine?.quote() : undefined,
      remark: likeness ? { form: formOf(text), likeness } : undefined,
      lineNumber: this.lineNumber,
      times: 1,
      stepsBefore: place.stepsBefore,
    };
    if (clue.remark) this.remarks.add(key, clue.remark.form, clue);
    else this.add(clue, process, signature, traceback !== undefined);
    // A known line within a message is a clue of its own, and the message goes on.
    if (!isContinuation && role !== 'exit') this.messages.begin(voice, clue, text, role === 'remark' && !inBox);
    if (signature?.continues) this.continueMessage(text);
    return signature !== undefined || isException;
  }

  private reasonFor(text: string, at: Ms | undefined): Quote | undefined {
    for (const [explains, reason] of this.reasons)
      if ((at ?? 0) - (reason.at ?? 0) <= MINUTE && explains.test(text)) return reason.quote;
    return undefined;
  }

  private processOf(key: string): Process {
    const process = this.processes.get(key) ?? {};
    if (this.processes.size < MAX_PROCESSES) this.processes.set(key, process);
    return process;
  }

  private place({ rank, host }: Groups | Speaker): void {
    if (rank && host && this.hosts.size < MAX_PROCESSES) this.hosts.set(rank, host);
  }

  private followTraceback(process: Process, speaker: Speaker, text: string): boolean {
    const open = (): Traceback => ({ isCaught: this.lineNumber - (process.handledAt ?? -Infinity) <= 2 });
    const frame = FRAME.exec(text)?.groups;
    if (frame) {
      process.traceback ??= open();
      // A caught exception's traceback starts at the function that caught it.
      process.traceback.isUncaught ??= OUTERMOST_FRAMES.includes(frame.name ?? '');
      process.traceback.isOfFinalizer ??= frame.file?.endsWith('multiprocessing/util.py');
      process.traceback.usesSharedMemory = SHARED_MEMORY_FILE.test(frame.file ?? '');
    } else if (TRACEBACK.test(text)) {
      // A data loader's worker is quoted inside the exception that ends the rank.
      const isUncaught = text.startsWith('Original') || (speaker.rank !== undefined && !speaker.host) || undefined;
      const quotedRank = TRACEBACK.exec(text)?.groups?.rank;
      process.traceback = { ...open(), isUncaught: quotedRank ? true : isUncaught, quotedRank };
    } else if (CHAIN.test(text)) process.isChained = true;
    else return SOURCE_LINE.test(text) && (process.traceback !== undefined || text.includes('raise '));
    return true;
  }

  private continueMessage(text: string): void {
    if (!this.unfinished || this.lineNumber > this.unfinished.until) return;
    const { clue, continues } = this.unfinished;
    const groups = continues.exec(text)?.groups;
    if (!groups) return;
    Object.assign(clue.facts, definedIn(groups));
    this.unfinished = undefined;
  }

  private withdraw(speaker: Speaker, at: Ms | undefined): void {
    const isMeant = (clue: Clue): boolean =>
      (speaker.rank === undefined || clue.facts.rank === speaker.rank) &&
      !clue.isFatal &&
      (at ?? 0) - (clue.at ?? 0) <= HANDLED_WITHIN_MS;
    if (this.roots.slice(-1).some(isMeant)) this.roots.pop();
    this.remarks.withdraw(isMeant);
  }

  /** Takes note of the roles that only say how to read other lines. */
  private isClue(role: Role | 'remark', groups: Groups): role is Clue['role'] {
    this.place(groups);
    if (role === 'stopping' && groups.pid && this.stopped.size < MAX_PROCESSES) this.stopped.add(groups.pid);
    if (role === 'quote') this.quoted = { speaker: groups, until: this.lineNumber + QUOTED_LINES };
    // A rank says the same when its own launcher stops it.
    if (role === 'exit' && groups.signal === 'SIGTERM' && this.stopped.size > 0) return false;
    return !['stopping', 'reason', 'placement', 'quote', 'wrapper', 'caught', 'harmless'].includes(role);
  }

  private add(clue: Clue, process: Process, signature: Signature | undefined, hasTraceback: boolean): void {
    const earlier = process.lastException;
    const isSoon = earlier && (clue.at ?? 0) - (earlier.at ?? 0) < SECOND;
    // TensorFlow's exception ends in a colon, and says what happened further down. Paddle's has only its name.
    const goesOn = isSoon && earlier.isUnlisted && (earlier.quote.text.endsWith(':') || signature?.isDetail);
    const fillsIn =
      isSoon && earlier.role === 'root' && clue.role === 'root' && !hasTraceback && HAS_NO_MESSAGE.test(earlier.quote.text);
    const explains = fillsIn || (goesOn && signature && clue.role !== 'exit');
    const isSameError = earlier && earlier.role !== 'exit' && ((clue.isException && process.isChained) || explains);
    if (clue.isException) process.isChained = false;
    if (isSameError) {
      clue.isFatal = earlier.isFatal ||= clue.isFatal;
      clue.isException = true;
      if (clue.isUnlisted) clue.origin = fillsIn ? earlier.origin : (earlier.origin ?? earlier.quote);
      // Of one chain, a known cause counts before a follower's line, and that before an exception that no table knows.
      if (!fillsIn && (isListedRoot(earlier) || (clue.isUnlisted && !earlier.isUnlisted))) return;
      if (explains || (earlier.isUnlisted && clue.role === 'root')) this.roots = this.roots.filter((root) => root !== earlier);
      else earlier.isFatal = false;
    }
    const kept = signature?.continues || isSameError ? this.keep(clue) : this.keepUnlessRepeated(clue);
    if (clue.isException) process.lastException = kept;
    if (signature?.continues) this.unfinished = { clue, continues: signature.continues, until: this.lineNumber + MESSAGE_LINES };
  }

  private keepUnlessRepeated(clue: Clue): Clue {
    const wording = clue.role === 'root' && clue.quote.text.replace(/\d+/g, '');
    const key = JSON.stringify([clue.role, clue.isFatal, clue.stepsBefore, wording, clue.facts]);
    const first = this.recent.get(key);
    const isKept = first && (first.role !== 'root' || this.roots.includes(first));
    if (isKept && (clue.at ?? 0) - (first.at ?? 0) < MINUTE) {
      first.times += 1;
      return first;
    }
    if (this.recent.size >= MAX_CLUES) this.recent.clear();
    this.recent.set(key, clue);
    return this.keep(clue);
  }

  private keep(clue: Clue): Clue {
    const list = clue.role === 'root' ? 'roots' : 'others';
    if (this[list].push(clue) >= 2 * MAX_CLUES) this[list] = this[list].slice(-MAX_CLUES);
    return clue;
  }
}
