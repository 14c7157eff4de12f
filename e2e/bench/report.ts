export interface Result {
  measure: string;
  ours: string;
  against: string;
  result: string;
  target: string;
  met: boolean;
  /** The manual's table has it even if its target is met. */
  isHeadline?: true;
}

export function percentile(values: number[], share: number): number {
  return Float64Array.from(values).sort()[Math.min(values.length - 1, Math.floor(values.length * share))] ?? NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

export function figure(value: number, unit = ''): string {
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return `${value.toLocaleString('en-US', digits)} ${unit}`.trim();
}

export function ratioRow(measure: string, unit: string, ours: number, [peer, theirs]: [string, number], limit: number): Result {
  return {
    measure,
    ours: figure(ours, unit),
    against: `${peer}: ${figure(theirs, unit)}`,
    result: `${figure(ours / theirs)} ×`,
    target: `≤ ${figure(limit)} ×`,
    met: ours / theirs <= limit,
  };
}

export function limitRow(measure: string, unit: string, ours: number, limit: number, against = ''): Result {
  return {
    measure,
    ours: figure(ours, unit),
    against,
    result: '',
    target: `${limit ? '≤ ' : ''}${figure(limit, unit)}`,
    met: ours <= limit,
  };
}

export function delayRow(measure: string, ours: number, rawWatch: number, limitMs: number): Result {
  return {
    measure,
    ours: figure(ours, 'ms'),
    against: `raw watch: ${figure(rawWatch, 'ms')}`,
    result: `${figure(ours - rawWatch, 'ms')} more`,
    target: `≤ ${limitMs} ms more`,
    met: Number.isFinite(rawWatch) && ours - rawWatch <= limitMs,
  };
}

export const headline = (row: Result): Result => ({ ...row, isHeadline: true });

export function tableRow({ measure, ours, against, result, target, met }: Result): string {
  const cells = [measure, [ours, result].filter(Boolean).join(', '), against, met ? target : `**${target || 'missed'}**`];
  return `| ${cells.join(' | ')} |`;
}

export const table = (rows: Result[]): string =>
  ['| measure | Trainwatch | against | target |', '| --- | --- | --- | --- |', ...rows.map(tableRow)].join('\n');

const startedAt = performance.now();

export function say(line: string): void {
  console.error(`[${String(Math.round((performance.now() - startedAt) / 1000)).padStart(4)} s] ${line}`);
}

/** A run that takes longer evens out the machine's noise by itself. */
export const LONG_RUN_SECONDS = 10;

export async function repeat<T>(times: number, run: () => Promise<T>, isEnough?: (last: T) => boolean): Promise<T[]> {
  const results = [await run()];
  while (results.length < times && !isEnough?.(results.at(-1) as T)) results.push(await run());
  return results;
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}
