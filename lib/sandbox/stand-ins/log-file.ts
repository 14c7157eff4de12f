/** Output as a container wrote it. It need not be one line, nor end one. */
export interface LogChunk {
  /** In ms. */
  at: number;
  text: string | Uint8Array;
  /** By default stdout. Each stream gathers its own lines. */
  stream?: 'stdout' | 'stderr';
}

/** One entry of a container's log file: a line with its newline, or a piece of a longer one. */
export interface LogEntry {
  /** When the runtime wrote the entry, which may be long after its first byte came. */
  at: number;
  bytes: Buffer;
}

export const PIECE_BYTES = 16 * 1024;
/** containerd reads this much at a time, unless a newline comes first. So a piece is written only once 20 KiB have gathered. */
export const READ_BYTES = 4 * 1024;
/** The default of the kubelet's `containerLogMaxSize`. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** How often the kubelet looks at the size of each file. */
const ROTATION_CHECK_MS = 10_000;
/** In the file, each entry begins with its time, its stream and whether it is a piece. */
const ENTRY_HEAD_BYTES = 40;

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const NOTHING: Buffer = Buffer.alloc(0);

/** Cuts output into entries as containerd does. Until it is in an entry, nobody can read it. */
export class LogCutter {
  private readonly streams = { stdout: { unread: NOTHING, line: NOTHING }, stderr: { unread: NOTHING, line: NOTHING } };

  write({ at, text, stream = 'stdout' }: LogChunk): LogEntry[] {
    const entries: LogEntry[] = [];
    let { unread, line } = this.streams[stream];
    unread = Buffer.concat([unread, Buffer.from(text)]);
    for (;;) {
      const newline = unread.subarray(0, READ_BYTES).indexOf(NEWLINE);
      if (newline < 0 && unread.length < READ_BYTES) break;
      const end = newline < 0 ? READ_BYTES : newline;
      // A carriage return is dropped before a newline, so one that ends a read waits for the next.
      const length = end - Number(unread[end - 1] === RETURN);
      line = Buffer.concat([line, unread.subarray(0, length)]);
      unread = unread.subarray(newline < 0 ? length : newline + 1);
      if (line.length > PIECE_BYTES) {
        entries.push({ at, bytes: line.subarray(0, PIECE_BYTES) });
        line = line.subarray(PIECE_BYTES);
      }
      if (newline < 0) continue;
      entries.push({ at, bytes: Buffer.concat([line, Buffer.of(NEWLINE)]) });
      line = NOTHING;
    }
    this.streams[stream] = { unread, line };
    return entries;
  }

  /** When the container exits, what has gathered is written, with no newline. */
  close(at: number): LogEntry[] {
    return Object.values(this.streams)
      .map(({ line, unread }) => Buffer.concat([line, unread]))
      .flatMap((rest) => [rest.subarray(0, PIECE_BYTES), rest.subarray(PIECE_BYTES)])
      .flatMap((bytes) => (bytes.length > 0 ? { at, bytes } : []));
  }
}

/** The entries since the last rotation, which are all that the kubelet serves. It rotates no file after its container's end. */
export function newestFile(entries: LogEntry[], runsUntil: number, maxBytes = MAX_FILE_BYTES): LogEntry[] {
  const checksBy = (time: number): number => Math.floor(time / ROTATION_CHECK_MS);
  let [start, size] = [0, 0];
  for (const [index, { at, bytes }] of entries.entries()) {
    size += ENTRY_HEAD_BYTES + bytes.length;
    const nextAt = Math.min(entries[index + 1]?.at ?? Infinity, runsUntil);
    if (size >= maxBytes && checksBy(nextAt) > checksBy(at)) [start, size] = [index + 1, 0];
  }
  return entries.slice(start);
}

/** Turns entries into the bytes of one reply, as the kubelet does. */
export class LogPrinter {
  private readonly stamped: boolean;
  private readonly since: number;
  private readonly tail: number;
  private bytesLeft: number;
  private atLineStart = true;

  constructor(query: URLSearchParams, now: number) {
    const seconds = query.get('sinceSeconds');
    this.stamped = query.get('timestamps') === 'true';
    this.since = seconds ? now - Number(seconds) * 1000 : Date.parse(query.get('sinceTime') ?? '');
    this.tail = Number(query.get('tailLines') ?? Infinity);
    this.bytesLeft = Number(query.get('limitBytes') ?? Infinity);
  }

  get isFull(): boolean {
    return this.bytesLeft === 0;
  }

  /** `tailLines` counts entries, and applies before `sinceTime`. */
  printBacklog(entries: LogEntry[]): Buffer {
    return this.print(entries.slice(Math.max(0, entries.length - this.tail)));
  }

  print(entries: LogEntry[]): Buffer {
    const parts: Buffer[] = [];
    for (const { at, bytes } of entries) {
      if (!(at < this.since)) {
        if (this.stamped && this.atLineStart) parts.push(Buffer.from(new Date(at).toISOString().replace('Z', '000000Z ')));
        parts.push(bytes);
      }
      // An entry that `sinceTime` skips counts here too, so a reply may begin inside a line, with no timestamp.
      this.atLineStart = bytes.at(-1) === NEWLINE;
    }
    const printed = Buffer.concat(parts).subarray(0, this.bytesLeft);
    this.bytesLeft -= printed.length;
    return printed;
  }
}
