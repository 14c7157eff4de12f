import { PLAIN, type StyleRun, type Style } from './ansi';

const MOST_MARKS_IN_A_LINE = 100;

/** Finds the words as typed, in any case. */
export function searchPattern(search: string): RegExp | undefined {
  return search ? new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi') : undefined;
}

interface Piece {
  text: string;
  style: Style;
  matches: boolean;
}

/** A line in pieces that each have one style, and are wholly inside or outside a match. */
export function piecesOf(text: string, runs: StyleRun[], pattern?: RegExp): Piece[] {
  const found = pattern ? [...text.matchAll(pattern)].slice(0, MOST_MARKS_IN_A_LINE) : [];
  const marks = found.map((match) => [match.index, match.index + match[0].length] as const);
  const edges = [...new Set([0, ...runs.map(({ start }) => start), ...marks.flat()])].sort((a, b) => a - b);
  return edges
    .filter((edge) => edge < text.length)
    .map((edge, position) => ({
      text: text.slice(edge, edges[position + 1]),
      style: runs.findLast(({ start }) => start <= edge)?.style ?? PLAIN,
      matches: marks.some(([start, end]) => start <= edge && edge < end),
    }));
}
