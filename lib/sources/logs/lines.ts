import { LOG_LIMITS, type LogLine } from '@/lib/api/logs';

const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) /;
const LONGEST_TIMESTAMP = '2026-01-01T00:00:00.000000000+00:00 '.length;
const INVISIBLE = /\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x20]/g;

interface Drawn {
  text: string;
  cut: number;
}

const isVisible = ({ text }: Drawn) => text.replace(INVISIBLE, '') !== '';
const widthOf = ({ text, cut }: Drawn) => text.length + cut;

/** Turns one pod's log, as the API server sends it with timestamps, into lines. It holds two cut lines at most. */
export class LineSplitter {
  /** The start of the line, until it is long enough to tell whether it has a timestamp. */
  private head: string | undefined = '';
  private at = '';
  private current: Drawn = { text: '', cut: 0 };
  /** What showed before the last carriage return. It stays until something is drawn over it. */
  private before: Drawn | undefined;
  private sentOpen: string | undefined;

  constructor(
    private readonly pod: string,
    private readonly maxLength: number = LOG_LIMITS.lineLength,
  ) {}

  /** The lines that this chunk ends. */
  push(chunk: string): LogLine[] {
    const lines: LogLine[] = [];
    for (const [index, part] of chunk.split('\n').entries()) {
      if (index > 0) lines.push(this.finishLine());
      this.append(part);
    }
    return lines;
  }

  /** The unfinished line, if it looks different than when last asked for. A progress bar may not end for hours. */
  unfinished(): LogLine[] {
    // The runtime cuts a piece in the middle of a draw. A bar pads each draw to cover the last, so a shorter one is not whole.
    const { before, current } = this;
    const line = this.line(before && widthOf(current) < widthOf(before) ? before : undefined);
    if (line.text === (this.sentOpen ?? '')) return [];
    this.sentOpen = line.text;
    return [{ ...line, open: true }];
  }

  /** The last line, if the log does not end in a newline. */
  end(): LogLine[] {
    return this.head === '' ? [] : [this.finishLine()];
  }

  private append(part: string): void {
    if (this.head === undefined) return this.draw(part);
    this.head += part;
    if (this.head.length >= LONGEST_TIMESTAMP || this.head.includes(' ')) this.readHead();
  }

  private readHead(): void {
    const head = this.head ?? '';
    this.head = undefined;
    const [stamp = '', seconds, fraction = '', zone] = TIMESTAMP.exec(head) ?? [];
    const time = stamp ? Date.parse(`${seconds}${zone}`) : NaN;
    // A line without a time keeps that of the line before it, and so its place in a merge.
    if (Number.isNaN(time)) return this.draw(head);
    this.at = `${new Date(time).toISOString().slice(0, 19)}.${fraction.padEnd(9, '0')}Z`;
    this.draw(head.slice(stamp.length));
  }

  private draw(part: string): void {
    for (const [index, piece] of part.split('\r').entries()) {
      if (index > 0) {
        if (isVisible(this.current)) this.before = this.current;
        this.current = { text: '', cut: 0 };
      }
      const kept = piece.slice(0, this.maxLength - this.current.text.length);
      this.current.text += kept;
      this.current.cut += piece.length - kept.length;
    }
  }

  private line({ text, cut } = this.before && !isVisible(this.current) ? this.before : this.current): LogLine {
    return { kind: 'line', pod: this.pod, at: this.at, text, ...(cut > 0 && { cut }) };
  }

  private finishLine(): LogLine {
    this.readHead();
    const line = this.line();
    this.head = '';
    this.current = { text: '', cut: 0 };
    this.before = this.sentOpen = undefined;
    return line;
  }
}
