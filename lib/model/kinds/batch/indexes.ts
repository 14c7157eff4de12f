type Range = [first: number, last: number];

/** Completion indexes, kept as ranges: `0-99999999` is a valid list. */
export class Indexes {
  readonly size: number;
  /** Sorted, and none touches another. */
  private readonly ranges: Range[] = [];

  private constructor(ranges: Range[]) {
    for (const [first, last] of ranges.filter(([from, to]) => from <= to).sort(([a], [b]) => a - b)) {
      const previous = this.ranges.at(-1);
      if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
      else this.ranges.push([first, last]);
    }
    this.size = this.ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  }

  /** Those in a list such as `0,2-5` and those in `more`, as far as they are below `completions`. */
  static of(list: string, completions: number, more: readonly number[] = []): Indexes {
    const listed = list.split(',').flatMap((range): Range[] => {
      const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? [];
      return first === undefined ? [] : [[Number(first), Number(last)]];
    });
    const all = [...listed, ...more.map((index): Range => [index, index])];
    return new Indexes(all.map(([first, last]) => [first, Math.min(last, completions - 1)]));
  }

  has(index: number): boolean {
    return this.ranges.some(([first, last]) => first <= index && index <= last);
  }

  countAlsoIn(other: Indexes): number {
    let [count, mine, theirs] = [0, 0, 0];
    for (let a = this.ranges[0], b = other.ranges[0]; a && b; a = this.ranges[mine], b = other.ranges[theirs]) {
      count += Math.max(0, Math.min(a[1], b[1]) - Math.max(a[0], b[0]) + 1);
      if (a[1] < b[1]) mine += 1;
      else theirs += 1;
    }
    return count;
  }
}
