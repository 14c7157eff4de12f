import { constants } from 'node:buffer';
import { stripVTControlCharacters } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { refusal, tooLarge } from './refusal';

/** The decoded content of one file, with `\n` line ends. */
export class DumpText {
  constructor(
    readonly name: string,
    readonly text: string,
  ) {}

  /** Where the line that holds `offset` ends, before its line break. */
  endOfLine(offset: number): number {
    const end = this.text.indexOf('\n', offset);
    return end < 0 ? this.text.length : end;
  }

  /** Enough of the line from `offset` on to tell what it is. */
  peek(offset: number): string {
    const piece = this.text.slice(offset, offset + 400);
    const end = piece.indexOf('\n');
    return end < 0 ? piece : piece.slice(0, end);
  }

  /** `FILE, line N`. It counts from the top, so keep it out of loops. */
  place(offset: number): string {
    let line = 1;
    for (let at = this.text.indexOf('\n'); at >= 0 && at < offset; at = this.text.indexOf('\n', at + 1)) line++;
    return `${this.name}, line ${line}`;
  }
}

export function decode(name: string, bytes: Buffer): DumpText {
  if (bytes.length > constants.MAX_STRING_LENGTH) throw tooLarge(name);
  if (bytes.toString('latin1', 0, 4) === 'PK\x03\x04' || bytes.toString('latin1', 257, 262) === 'ustar') {
    throw refusal('not-a-dump', `${name} is an archive. Unpack it, and give the folder.`);
  }
  let text = legacyHookDecode(bytes);
  if (text.includes('\0'))
    throw refusal(
      'bad-dump',
      `${name} is not text in UTF-8, or in UTF-16 with a byte order mark: it is binary, or mixes encodings. Save it as UTF-8.`,
    );
  // Files that were joined keep their byte order marks in the middle.
  if (text.includes('\uFEFF')) text = text.replaceAll('\uFEFF', '');
  if (text.includes('\r')) text = text.replace(/\r{0,2}\n|\r/g, '\n');
  if (text.includes('\x1b')) text = stripVTControlCharacters(text);
  // Chat and web pages put no-break spaces in indents and after keys.
  if (text.includes('\u00A0'))
    text = text.replace(/^[- \u00A0]*(?:[\w"./-]{1,320}:\u00A0)?/gm, (start) => start.replaceAll('\u00A0', ' '));
  return new DumpText(name, text);
}
