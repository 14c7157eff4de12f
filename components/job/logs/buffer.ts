import type { LogLine, LogMessage } from '@/lib/api/logs';
import { parseAnsi, PLAIN, type Run, type Style } from './ansi';

export interface LogEntry {
  id: number;
  pod: string;
  at: string;
  text: string;
  runs: Run[];
  cut?: number;
  /** Trainwatch's own words, not the pod's. */
  remark?: boolean;
}

export interface LogSnapshot {
  entries: LogEntry[];
  /** How many entries there have ever been. */
  total: number;
  /** How many of the oldest were let go. */
  dropped: number;
  leftOut: string[];
  problems: { pod: string; message: string }[];
}

interface PodState {
  style: Style;
  open?: LogEntry;
  /** The time of its newest whole line, and how many lines had that time. */
  lastAt?: string;
  linesAtLast: number;
  /** After a reconnection, until the first new line. */
  replay?: { toSkip: number; overlapped: boolean };
}

export const BUFFER_LIMITS = { lines: 20_000, characters: 8_000_000 };

/** A style run takes about as much memory as this many characters. */
const RUN_WEIGHT = 50;
const weightOf = (entry: LogEntry): number => entry.text.length + entry.runs.length * RUN_WEIGHT;

/** The newest lines of a log in time order. It outlasts its connections: what a new one repeats is passed over. */
export class LogBuffer {
  private entries: LogEntry[] = [];
  private readonly pods = new Map<string, PodState>();
  private readonly problems = new Map<string, string>();
  private leftOut: string[] = [];
  private weight = 0;
  private total = 0;
  private dropped = 0;

  constructor(private readonly limits = BUFFER_LIMITS) {}

  take(message: LogMessage): void {
    if (message.kind === 'line') this.takeLine(message);
    else if (message.kind === 'problem') this.problems.set(message.pod, message.message);
    else if (message.kind === 'start') {
      this.leftOut = message.leftOut;
      this.problems.clear();
      for (const pod of this.pods.values()) pod.replay = { toSkip: pod.linesAtLast, overlapped: false };
    }
  }

  snapshot(): LogSnapshot {
    const problems = [...this.problems].map(([pod, message]) => ({ pod, message }));
    return { entries: [...this.entries], total: this.total, dropped: this.dropped, leftOut: this.leftOut, problems };
  }

  private takeLine(line: LogLine): void {
    const pod = this.pods.get(line.pod) ?? { style: PLAIN, linesAtLast: 0 };
    this.pods.set(line.pod, pod);
    if (this.isRepeat(pod, line)) return;

    const { text, runs, after } = parseAnsi(line.text, pod.style);
    const entry = this.put({ pod: line.pod, at: line.at, text, runs, cut: line.cut }, pod.open);
    pod.open = line.open ? entry : undefined;
    if (line.open) return;
    // The code that ends a colour may be in the part that was cut.
    pod.style = line.cut ? PLAIN : after;
    pod.linesAtLast = line.at === pod.lastAt ? pod.linesAtLast + 1 : 1;
    pod.lastAt = line.at;
  }

  private isRepeat(pod: PodState, { pod: name, at }: LogLine): boolean {
    const { replay, lastAt } = pod;
    if (!replay || lastAt === undefined) return false;
    if (at < lastAt || (at === lastAt && replay.toSkip-- > 0)) return (replay.overlapped = true);
    pod.replay = undefined;
    if (!replay.overlapped) {
      pod.open = undefined;
      pod.style = PLAIN;
      this.put({
        pod: name,
        at,
        text: 'The log was opened anew here. Lines before this may be missing.',
        runs: [],
        remark: true,
      });
    }
    return false;
  }

  private put(content: Omit<LogEntry, 'id'>, inPlaceOf?: LogEntry): LogEntry {
    const replaced = inPlaceOf ? this.entries.lastIndexOf(inPlaceOf) : -1;
    const entry = { ...content, id: inPlaceOf && replaced >= 0 ? inPlaceOf.id : this.total++ };
    this.weight += weightOf(entry);
    if (inPlaceOf && replaced >= 0) {
      this.weight -= weightOf(inPlaceOf);
      this.entries[replaced] = entry;
    } else {
      // A slow pod's lines come late. One pod's own order is kept, even if its clock stepped back.
      const before = this.entries.findLastIndex(({ at, pod }) => at <= entry.at || pod === entry.pod);
      this.entries.splice(before + 1, 0, entry);
    }
    if (this.entries.length > this.limits.lines || this.weight > this.limits.characters) this.dropOldest();
    return entry;
  }

  /** A tenth at a time, so that a flood does not move every entry for every line. */
  private dropOldest(): void {
    const gone = this.entries.splice(0, Math.ceil(this.entries.length / 10));
    for (const entry of gone) this.weight -= weightOf(entry);
    this.dropped += gone.length;
  }
}
