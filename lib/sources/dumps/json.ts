import { messageOf } from '@/lib/util/errors';
import { excerpt, MAX_DEPTH, refusal, tooDeep } from './refusal';
import type { DumpText } from './text';

const [TAB, NEWLINE, SPACE, QUOTE, BACKSLASH] = [9, 10, 32, 34, 92];
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [91, 93, 123, 125];
const BETWEEN_STRINGS = new Set([...':,+-.0123456789Etruefalsenull'].map((character) => character.charCodeAt(0)));

/**
 * The offset just past the bracket that closes the one at `start`. JSON.parse cannot find where one value of
 * several ends, and does not always say where it failed. `flow` lets YAML's unquoted words through.
 */
export function endOfBrackets(dump: DumpText, start: number, flow: boolean): number {
  const { text } = dump;
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE || code === NEWLINE || code === TAB) continue;
    if (code === QUOTE) {
      at = closingQuote(text, at);
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth > MAX_DEPTH) throw tooDeep(dump.place(at));
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      if (--depth === 0) return at + 1;
    } else if (!flow && !BETWEEN_STRINGS.has(code)) {
      throw damaged(dump, at);
    }
  }
  throw refusal('bad-dump', `${dump.place(text.length - 1)}: the file is cut off. It ends in the middle of the data.`);
}

export function parseJson(dump: DumpText, start: number, end: number): unknown {
  try {
    return JSON.parse(dump.text.slice(start, end));
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    if (position) throw damaged(dump, start + Number(position));
    throw refusal('bad-dump', `${dump.place(start)}: the JSON that starts here is damaged: ${excerpt(messageOf(error), 160)}`);
  }
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function damaged(dump: DumpText, at: number): Error {
  const from = Math.max(dump.text.lastIndexOf('\n', at - 1) + 1, at - 40);
  return refusal('bad-dump', `${dump.place(at)}: the JSON is cut off or damaged at: ${excerpt(dump.peek(from))}`);
}
