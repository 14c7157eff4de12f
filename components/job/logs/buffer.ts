import type { LogLine, LogMessage, LogRun } from '@/lib/api/logs';
import { Repeats } from '@/lib/api/log-repeats';
import { parseAnsi, PLAIN, type StyleRun, type Style } from './ansi';

export interface LogEntry {
  id: number;
  pod: string;
  at: string;
  text: string;
  runs: StyleRun[];
  cut?: number;
  /** Trainwatch's own words, not the pod's. */
  remark?: boolean;
}

export interface LogSnapshot {
  entries: LogEntry[];
  /** How many entries there have ever been. */
  total: number;
  /** How many of the oldest were dropped. */
  dropped: number;
  leftOut: string[];
  problems: { pod: string; message: string }[];
}

interface PodState {
  style: Style;
  open?: LogEntry;
  repeats: Repeats;
  run?: LogRun;
  /** A remark says already why the next line does not follow from the last. */
  isExplained?: boolean;
  /** This run was read again after it had ended, so its last lines are here. */
  wholeRun?: number;
}

/** What to say between the lines of two runs. Nothing if they are the same run. */
function describeChange(before: LogRun, now: LogRun, wholeRun: number | undefined): string | undefined {
  if (before.podCreatedAt !== now.podCreatedAt)
    return 'The pod was replaced. The lines below are from the new pod. The old pod’s last lines may be missing.';
  if (before.container !== now.container)
    return `The lines above are from container ${before.container}, and those below from ${now.container}.`;
  if (before.run === now.run) return undefined;
  const isWhole = wholeRun === before.run && now.run === before.run + 1;
  return `The container restarted. The lines below are from after restart ${now.run}.${isWhole ? '' : ' Lines before this may be missing.'}`;
}

const BUFFER_LIMITS = { lines: 20_000, characters: 8_000_000 };

/** A style run takes about as much memory as this many characters. */
const RUN_WEIGHT = 50;
const weightOf = (entry: LogEntry): number => entry.text.length + entry.runs.length * RUN_WEIGHT;

/** The newest lines of a log in time order. It is kept across connections, and lines that a new one repeats are skipped. */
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
    else if (message.kind === 'run') this.takeRun(message);
    else if (message.kind === 'problem') this.problems.set(message.pod, message.message);
    else if (message.kind === 'start') {
      this.leftOut = message.leftOut;
      this.problems.clear();
      for (const pod of this.pods.values()) pod.repeats.reopen();
    }
  }

  /** Whether its container has restarted since the lines that are here, which may then lack the crash. */
  lacksEndBefore({ pod, podCreatedAt, container, run }: LogRun): boolean {
    const before = this.pods.get(pod)?.run;
    return before !== undefined && before.podCreatedAt === podCreatedAt && before.container === container && before.run < run;
  }

  /** Takes the reply for the run before `next`. One that is incomplete, or is of another run, leaves a marked gap. */
  takePrevious(next: LogRun, messages: LogMessage[]): void {
    const pod = this.stateOf(next.pod);
    const run = messages.find((message) => message.kind === 'run');
    if (run?.run !== next.run - 1 || run.podCreatedAt !== next.podCreatedAt) return;
    pod.repeats.reopen();
    this.takeRun(run);
    for (const message of messages) if (message.kind === 'line') this.takeLine(message);
    pod.repeats.reopen();
    if (messages.at(-1)?.kind === 'end' && !messages.some(({ kind }) => kind === 'problem')) pod.wholeRun = run.run;
  }

  snapshot(): LogSnapshot {
    const problems = [...this.problems].map(([pod, message]) => ({ pod, message }));
    return { entries: [...this.entries], total: this.total, dropped: this.dropped, leftOut: this.leftOut, problems };
  }

  private stateOf(name: string): PodState {
    const pod = this.pods.get(name) ?? { style: PLAIN, repeats: new Repeats() };
    this.pods.set(name, pod);
    return pod;
  }

  private takeRun(run: LogRun): void {
    this.problems.delete(run.pod);
    const pod = this.stateOf(run.pod);
    const before = pod.run;
    pod.run = run;
    const change = before && describeChange(before, run, pod.wholeRun);
    const last = change && this.entries.findLast((entry) => entry.pod === run.pod);
    if (!last) return;
    this.remark(pod, last, change);
    pod.isExplained = true;
    // Another container's lines, or another node's, may be older than the last that was read.
    if (before.container !== run.container || before.podCreatedAt !== run.podCreatedAt) pod.repeats = new Repeats();
  }

  private takeLine(line: LogLine): void {
    const pod = this.stateOf(line.pod);
    const { isCatchingUp } = pod.repeats;
    if (!pod.repeats.isNew(line)) return;
    if (isCatchingUp && !pod.repeats.overlapped && !pod.isExplained) {
      this.remark(pod, line, 'The log was opened again here. Lines before this may be missing.');
    }
    pod.isExplained = false;

    const { text, runs, after } = parseAnsi(line.text, pod.style);
    const entry = this.put({ pod: line.pod, at: line.at, text, runs, cut: line.cut }, pod.open);
    pod.open = line.open ? entry : undefined;
    // The code that ends a colour may be in the part that was cut.
    if (!line.open) pod.style = line.cut ? PLAIN : after;
  }

  /** Nothing carries over a remark: no colour, and no unfinished line. */
  private remark(state: PodState, { pod, at }: { pod: string; at: string }, text: string): void {
    state.open = undefined;
    state.style = PLAIN;
    this.put({ pod, at, text, runs: [], remark: true });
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
