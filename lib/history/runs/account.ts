// Splits all the time for which a run held GPUs by what they did.
import { noGpuSeconds, USE_NAMES, type GpuSeconds, type Use } from '@/lib/api/runs';
import type { Ms } from '@/lib/model/objects/types';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/model/time';
import type { Run, RunIncident, Usage, UsageSpan } from '@/lib/sources/dumps/recorded-run';
import { storyOf, type Story } from './periods';

/** A record's first line is read in one piece of 8 KB. */
const SPANS_IN_A_HEAD = 48;

export interface Piece {
  from: Ms;
  to: Ms;
  use: Use;
  gpus: number;
  incident?: RunIncident;
}

export interface Account extends Story {
  /** In order. Two can have the same time, where only some of the GPUs were wasted. */
  pieces: Piece[];
}

/** Gives the last item that begins at or before a time, for times that only rise. */
function cursorOver<Item>(items: readonly Item[], startOf: (item: Item) => Ms): (at: Ms) => Item | undefined {
  let place = -1;
  return (at) => {
    while (place + 1 < items.length && startOf(items[place + 1] as Item) <= at) place += 1;
    return items[place];
  };
}

/** As of the run's `seenUntil`. */
export function accountOf(run: Run): Account {
  const { held, watched, seenUntil } = run;
  const story = storyOf(run);
  const ends = [...story.periods, ...story.wastes].flatMap(({ from, to }) => [from, to]);
  const cuts = [...new Set([...held.map(([at]) => at), ...watched.flat(), ...ends, seenUntil])].sort((a, b) => a - b);
  const [heldAt, watchAt] = [cursorOver(held, ([at]) => at), cursorOver(watched, ([at]) => at)];
  const periodAt = cursorOver(story.periods, ({ from }) => from);
  const pieces: Piece[] = [];
  const add = (piece: Piece): void => {
    const { from, to, use, gpus, incident } = piece;
    const last = pieces.at(-1);
    if (last?.to === from && last.use === use && last.gpus === gpus && last.incident === incident) last.to = to;
    else if (gpus > 0) pieces.push(piece);
  };
  for (const [place, from] of cuts.entries()) {
    const to = cuts[place + 1];
    const gpus = heldAt(from)?.[1] ?? 0;
    if (to === undefined || to > seenUntil) break;
    if (gpus <= 0) continue;
    const [waste] = story.wastes
      .filter((one) => one.from <= from && one.to >= to)
      .sort((a, b) => (b.gpus ?? gpus) - (a.gpus ?? gpus));
    const wasted = waste ? Math.min(gpus, waste.gpus ?? gpus) : 0;
    if (waste) add({ from, to, use: waste.use, gpus: wasted, incident: waste.incident });
    const period = periodAt(from);
    const isKnown = period && period.to >= to && (period.isProven || (watchAt(from)?.[1] ?? 0) >= to);
    add({
      from,
      to,
      gpus: gpus - wasted,
      use: isKnown ? period.use : 'unknown',
      incident: isKnown ? period.incident : undefined,
    });
  }
  return { ...story, pieces };
}

/** For a run that nobody followed. Its pods show only that GPUs were held. */
export function asUnknown(account: Account): Account {
  return { ...account, pieces: account.pieces.map(({ from, to, gpus }) => ({ from, to, gpus, use: 'unknown' })) };
}

/** Not rounded. */
export function gpuSecondsIn(pieces: readonly Piece[], since = -Infinity, until = Infinity): GpuSeconds {
  const seconds = noGpuSeconds();
  for (const { from, to, use, gpus } of pieces)
    seconds[use] += (Math.max(0, Math.min(to, until) - Math.max(from, since)) * gpus) / SECOND;
  return seconds;
}

export function rounded(seconds: GpuSeconds): GpuSeconds {
  return Object.fromEntries(USE_NAMES.map((use) => [use, Math.round(seconds[use])])) as GpuSeconds;
}

/** Spans of one use and incident become one where that is no longer than `longest`. A report that cuts one takes its share. */
function joined(spans: readonly UsageSpan[], longest: number): UsageSpan[] {
  const lastOf = new Map<string, UsageSpan>();
  return spans.flatMap(([from, to, use, gpuSeconds, ...incident]) => {
    const last = lastOf.get(`${use} ${incident}`);
    if (last && to - last[0] <= longest) {
      Object.assign(last, { 1: to, 3: last[3] + gpuSeconds });
      return [];
    }
    const span: UsageSpan = [from, to, use, gpuSeconds, ...incident];
    lastOf.set(`${use} ${incident}`, span);
    return [span];
  });
}

export function usageOf({ pieces, incidents }: Account, mostSpans = SPANS_IN_A_HEAD): Usage {
  let spans = pieces.map(({ from, to, use, gpus, incident }): UsageSpan => {
    const gpuSeconds = Math.round((to - from) * gpus) / SECOND;
    return incident ? [from, to, use, gpuSeconds, incidents.indexOf(incident)] : [from, to, use, gpuSeconds];
  });
  for (const longest of [MINUTE, HOUR, DAY]) if (spans.length > mostSpans) spans = joined(spans, longest);
  return { spans, incidents };
}
