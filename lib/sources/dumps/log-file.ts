// A saved log. It may be larger than memory, so only the part that is asked for is read.
import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

const START = '==== START logs for container ';
const END = '==== END logs for container ';
/** What `cluster-info dump` writes in place of a log that it could not get. */
const isNotALog = (head: string): boolean => head.startsWith('Request log error: ');
const HEAD_BYTES = 4096;
const SEARCH_BYTES = 1024 * 1024;

/** A range of a file's bytes. Whatever it gives is in UTF-8. */
export class LogFile {
  private constructor(
    private readonly path: string,
    /** Null without a byte order mark: such a file is passed on byte for byte. */
    private readonly encoding: ReturnType<typeof getBOMEncoding>,
    private readonly start: number,
    private readonly end: number,
  ) {}

  /** `cluster-info dump` marks each container's part. A file without marks holds the log of the one that `isDefault`. */
  static async open(path: string, container: string, isDefault: boolean): Promise<LogFile | undefined> {
    const encoding = getBOMEncoding(await buffer(createReadStream(path, { end: 2 })));
    const file = new LogFile(path, encoding, 0, (await stat(path)).size);
    const log = (await file.head()).includes(START) ? await file.sectionOf(container) : isDefault ? file : undefined;
    return log && isNotALog(await log.head()) ? undefined : log;
  }

  async *chunks(): AsyncGenerator<Buffer> {
    if (this.start >= this.end) return;
    const decoder = this.encoding && new TextDecoder(this.encoding);
    for await (const chunk of createReadStream(this.path, { start: this.start, end: this.end - 1 }) as AsyncIterable<Buffer>)
      yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }

  /** In UTF-16 a unit is two bytes, so that a log gives as much text in either encoding. */
  lastUnits(count: number): LogFile {
    const units = Math.floor((this.end - this.start) / this.unitBytes);
    return this.range(this.start + Math.max(0, units - count) * this.unitBytes, this.end);
  }

  async lastLines(count: number): Promise<LogFile> {
    if (count === 0) return this.range(this.end, this.end);
    // A line break at the very end starts no line.
    const lineBreak = await this.range(this.start, this.end - this.unitBytes).findFromEnd('\n', count);
    return lineBreak === undefined ? this : this.range(lineBreak + this.unitBytes, this.end);
  }

  private get unitBytes(): number {
    return this.encode('\n').length;
  }

  private encode(text: string): Buffer {
    if (this.encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
    return Buffer.from(text, this.encoding ?? 'utf-8');
  }

  private range(start: number, end: number): LogFile {
    return new LogFile(this.path, this.encoding, start, end);
  }

  private async head(): Promise<string> {
    return String(await buffer(this.range(this.start, Math.min(this.end, this.start + HEAD_BYTES)).chunks()));
  }

  private async sectionOf(container: string): Promise<LogFile | undefined> {
    const mark = await this.findFromEnd(`${START}${container} of pod `);
    if (mark === undefined) return undefined;
    const rest = this.range(mark, this.end);
    const [markLine = ''] = (await rest.head()).split('\n');
    const end = await rest.findFromEnd(`${END}${container} of pod `);
    return this.range(mark + this.encode(`${markLine}\n`).length, end ?? this.end);
  }

  /** Where the text starts for the `nth` time, counting from the end. */
  private async findFromEnd(text: string, nth = 1): Promise<number | undefined> {
    const [wanted, unitBytes] = [this.encode(text), this.unitBytes];
    const window = Buffer.allocUnsafe(SEARCH_BYTES + wanted.length - 1);
    const file = await open(this.path);
    try {
      for (let to = this.end, found = 0; to > this.start; to -= SEARCH_BYTES) {
        const from = Math.max(this.start, to - SEARCH_BYTES);
        // The window reaches into the one after it, for a text that lies across the two.
        const { bytesRead } = await file.read(window, 0, Math.min(this.end, to + wanted.length - 1) - from, from);
        const bytes = window.subarray(0, bytesRead);
        for (let at = bytes.lastIndexOf(wanted); at >= 0; at = at > 0 ? bytes.lastIndexOf(wanted, at - 1) : -1)
          if ((from + at) % unitBytes === 0 && ++found === nth) return from + at;
      }
      return undefined;
    } finally {
      await file.close();
    }
  }
}
