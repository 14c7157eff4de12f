// The names of a job's pods, short enough for its row: `sft-worker-{0..4999}`, or `sft-{launcher-x7k2p,worker-0}`.
import { groupBy, joinLists } from '@/lib/util/collections';

const SHORTEST_RANGE = 3;
const LONGEST_RANGE = 10_000;
/** A pod that is replaced changes one entry, and a delta sends that entry whole. */
const MOST_IN_A_LIST = 64;

const NUMBERED = /^(.*-)(0|[1-9]\d{0,8})$/;
const ENTRY = /^([^{]*)\{(?:(\d{1,9})\.\.(\d{1,9})|(.*))\}$/;

function sharedLength(first: string, last: string): number {
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  return length;
}

/** Too many for one entry are split by their first letter that differs, so no name moves when another comes or goes. */
function lists(sorted: string[]): string[] {
  if (sorted.length < 2) return sorted;
  const [first = ''] = sorted;
  const shared = sharedLength(first, sorted.at(-1) ?? '');
  if (sorted.length <= MOST_IN_A_LIST) return [`${first.slice(0, shared)}{${sorted.map((name) => name.slice(shared)).join()}}`];
  return joinLists(Array.from(groupBy(sorted, (name) => name[shared]).values(), lists));
}

/** The same names give the same entries, in whatever order they come. */
export function packNames(names: Iterable<string>): string[] {
  const others: string[] = [];
  const numbers = new Map<string, number[]>();
  for (const name of new Set(names)) {
    const [, stem, number] = NUMBERED.exec(name) ?? [];
    if (stem === undefined) others.push(name);
    else if (!numbers.get(stem)?.push(Number(number))) numbers.set(stem, [Number(number)]);
  }
  const ranges: string[] = [];
  for (const [stem, own] of numbers) {
    own.sort((a, b) => a - b);
    for (let start = 0, end = 1; start < own.length; start = end++) {
      const from = own[start] ?? 0;
      while (own[end] === from + end - start && end - start < LONGEST_RANGE) end++;
      if (end - start >= SHORTEST_RANGE) ranges.push(`${stem}{${from}..${own[end - 1]}}`);
      else others.push(...own.slice(start, end).map((number) => `${stem}${number}`));
    }
  }
  return [...ranges.sort(), ...lists(others.sort())];
}

function namesIn(entry: string): string[] {
  const [, stem, from, to, listed] = ENTRY.exec(entry) ?? [];
  if (stem === undefined) return [entry];
  if (listed !== undefined) return listed.split(',').map((rest) => stem + rest);
  const length = Math.min(Number(to) - Number(from) + 1, LONGEST_RANGE);
  return Array.from({ length }, (_, index) => `${stem}${Number(from) + index}`);
}

export const unpackNames = (entries: readonly string[]): string[] => joinLists(entries.map(namesIn));

/** Rules out most rows without unpacking them: where it says no, no name holds the text. */
export function mayHold(text: string): (entry: string) => boolean {
  const beforeNumber = text.replace(/(?<!\d)\d+$/, '');
  return (entry) => {
    const brace = entry.indexOf('{');
    if (entry.includes(text)) return true;
    return brace >= 0 && (!entry.includes('..', brace) || entry.endsWith(beforeNumber, brace));
  };
}
