import { judgeEnding } from './cut-off';
import { endOfBrackets, parseJson } from './json';
import { Noise } from './noise';
import { excerpt, refusal } from './refusal';
import type { DumpText } from './text';
import { YamlReader } from './yaml';

export interface Document {
  value: unknown;
  offset: number;
}

const JSON_START = /\s*(?:\{\s*(?:["}]|$)|\[[\s[]*(?:[{\]]|$)|\[{8})/y;
const FLOW_START = /\s*(?:\[\s*)?\{\s*[a-z]\w*: /y;
/** Kubernetes' top-level keys all begin in lower case, which prose and kubectl's warnings do not. */
const KEY = /^(["']?)(?!(?:error|warning)\b)([a-z][\w.-]*|<<)\1 *:(?:\s|$)/;
const ITEM = /^-(?:\s|$)/;
const FIRST_ITEM = /^- +(?:["']?[a-z]\w*["']?:(?:\s|$)|[&{])/;
const MARKER = /^(?:---|\.\.\.)\s*(?:#.*)?$/;
const OBJECT_KEY = /^(?:- +)?["']?(?:apiVersion|kind|metadata|items|spec|status|object)\b/;

/** Finds the JSON values and YAML documents in a file, among the prompts, fences and remarks that were saved with them. */
export function* documentsIn(dump: DumpText, warnings: string[]): Generator<Document> {
  const { text } = dump;
  const yaml = new YamlReader(dump);
  const noise = new Noise(dump);
  let found = false;

  for (let at = 0; at < text.length;) {
    const content = dump.peek(at).trimStart();
    const offset = at;
    const isFlow = content !== '' && matchesAt(FLOW_START, text, at);
    if (isFlow || (content !== '' && matchesAt(JSON_START, text, at))) {
      at = endOfBrackets(dump, offset, isFlow);
      found = true;
      yield { value: isFlow ? yaml.parse(offset, at) : parseJson(dump, offset, at), offset };
      continue;
    }

    const block = KEY.test(content) || FIRST_ITEM.test(content) ? measureBlock(dump, at) : undefined;
    if (!block || (block.lines === 1 && !OBJECT_KEY.test(content))) {
      if (content !== '' && !MARKER.test(content)) noise.skip(at, content);
      at = dump.endOfLine(at) + 1;
      while (text[at] === '\n') at++;
      continue;
    }

    at = block.end;
    const value = yaml.parse(offset, at);
    if (block.endsOutput) {
      refuseIfInterrupted(dump, at, block.indent);
      const { cut, doubt } = judgeEnding(value, at >= text.length && !text.endsWith('\n') ? text : undefined);
      if (cut) throw refusal('bad-dump', `${dump.place(at - 1)}: the YAML is cut off: ${cut}.`);
      if (doubt && !/^\s*(```|~~~)/.test(dump.peek(at))) warnings.push(`${dump.name} may be cut off: ${doubt}.`);
    }
    found = true;
    yield { value, offset };
  }

  if (!found) throw noise.whyNoData();
  warnings.push(...noise.warnings());
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

function indentAt(text: string, lineStart: number): number {
  let at = lineStart;
  while (text[at] === ' ') at++;
  return at - lineStart;
}

interface Block {
  end: number;
  lines: number;
  indent: number;
  /** No further document follows at once, so this is where a cut would be. */
  endsOutput: boolean;
}

/** One YAML document. It ends at `---`, at a line that is not YAML, or where `>>` added another, whose keys repeat. */
function measureBlock(dump: DumpText, start: number): Block {
  const { text } = dump;
  const indent = indentAt(text, start);
  const keys = new Set<string>();
  let lines = 0;
  for (let at = start; at < text.length; at = dump.endOfLine(at) + 1) {
    const depth = indentAt(text, at);
    const first = text[at + depth];
    if (first === '\n' || first === '#' || first === undefined) continue;
    if (depth <= indent && first !== '\t' && at > start) {
      const content = dump.peek(at + depth);
      const key = KEY.exec(content)?.[2];
      // In a bare sequence, a key begins the next document.
      const startsNext = MARKER.test(content) || (key !== undefined && (keys.has(key) || keys.size === 0));
      if (startsNext || depth < indent || !(key || ITEM.test(content))) {
        if (startsNext) refuseIfContinued(dump, at, indent);
        return { end: at, lines, indent, endsOutput: !startsNext };
      }
    }
    const key = depth === indent ? KEY.exec(dump.peek(at + depth))?.[2] : undefined;
    if (key) keys.add(key);
    lines++;
  }
  return { end: text.length, lines, indent, endsOutput: true };
}

function refuseIfContinued(dump: DumpText, at: number, indent: number): void {
  if (dump.peek(at).trim() === '...') refuseIfInterrupted(dump, at, indent);
}

/** A wrapped line, a pager's prompt or a `...` in the middle would otherwise look like the end of the data. */
function refuseIfInterrupted(dump: DumpText, at: number, indent: number): void {
  const line = dump.peek(at);
  if (/^\s*(```|~~~)/.test(line)) return;
  const next = dump.peek(dump.endOfLine(at) + 1);
  const content = next.trimStart();
  if (next.length - content.length > indent && (KEY.test(content) || ITEM.test(content))) {
    throw refusal('bad-dump', `${dump.place(at)}: the YAML is interrupted by a line that is not part of it: ${excerpt(line)}`);
  }
}
