interface Stretch {
  from: number;
  to: number;
  /** Both as shares of the axis. */
  left: number;
  width: number;
  /** Nothing happened in it, and it is drawn shorter than it was. */
  folded: boolean;
}

export interface Axis {
  stretches: Stretch[];
  /** Where a time lies, from 0 to 1. */
  place(time: number): number;
}

const MOST_FOLDS = 3;
const SHORTEST_FOLD_MS = 30_000;
/** A quiet period is folded when it would take more than this of what is not folded yet. */
const CROWDING_SHARE = 0.6;
const FOLDS_SHARE = [0, 0.5, 0.6, 0.66];

/**
 * A time axis from the first moment to `now`. Training is seconds of change between hours of none, so on a plain axis
 * all that matters would fall on one pixel. The longest quiet periods are folded; the rest share one scale.
 */
export function buildAxis(moments: number[], now: number): Axis {
  const times = [...new Set([...moments.filter((time) => time < now), now])].sort((a, b) => a - b);
  const start = Math.min(times[0] ?? now, now - 1000);
  const gaps = times.slice(1).map((to, position) => ({ from: times[position] ?? to, to }));
  const lengthOf = ({ from, to }: { from: number; to: number }): number => to - from;

  // Two long periods of similar length crowd the axis together though neither does alone, so take the most that do.
  const longest = gaps.toSorted((a, b) => lengthOf(b) - lengthOf(a)).slice(0, MOST_FOLDS);
  const restAfter = (count: number): number => now - start - longest.slice(0, count).reduce((sum, gap) => sum + lengthOf(gap), 0);
  const last = longest.findLastIndex(
    (gap, position) =>
      lengthOf(gap) >= SHORTEST_FOLD_MS && restAfter(position + 1) > 0 && lengthOf(gap) / restAfter(position) > CROWDING_SHARE,
  );
  const folds = longest.slice(0, last + 1).sort((a, b) => a.from - b.from);

  const foldsShare = FOLDS_SHARE[folds.length] ?? 0;
  const stretches: Stretch[] = [];
  let [time, left] = [start, 0];
  function extend(to: number, folded: boolean): void {
    if (to <= time) return;
    const width = folded ? foldsShare / folds.length : ((to - time) / restAfter(folds.length)) * (1 - foldsShare);
    stretches.push({ from: time, to, left, width, folded });
    [time, left] = [to, left + width];
  }
  for (const fold of folds) {
    extend(fold.from, false);
    extend(fold.to, true);
  }
  extend(now, false);

  return {
    stretches,
    place(moment) {
      const stretch = stretches.find(({ to }) => moment <= to);
      return stretch ? stretch.left + (stretch.width * Math.max(0, moment - stretch.from)) / lengthOf(stretch) : 1;
    },
  };
}

/** Times to label: where the scale changes, then evenly between, each at least `spacing` of the axis from the others and from `end`. */
export function ticksOf({ stretches, place }: Axis, spacing: number, end = 1): number[] {
  const edges = stretches.map(({ from }) => from);
  const between = stretches.flatMap(({ from, to, width, folded }) => {
    const parts = folded ? 0 : Math.floor(width / (spacing * 1.2));
    return Array.from(
      { length: Math.max(0, parts - 1) },
      (_, part) => Math.round((from + ((to - from) * (part + 1)) / parts) / 1000) * 1000,
    );
  });
  const ticks: number[] = [];
  for (const time of [...edges, ...between]) {
    const isClear = ticks.every((taken) => Math.abs(place(taken) - place(time)) >= spacing);
    if (isClear && end - place(time) >= spacing) ticks.push(time);
  }
  return ticks.sort((a, b) => a - b);
}
