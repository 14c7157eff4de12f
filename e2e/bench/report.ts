export interface Result {
  measure: string;
  ours: string;
  against: string;
  result: string;
  target: string;
  met: boolean;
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

export function table(rows: Result[]): string {
  const lines = rows.map(({ measure, ours, against, result, target, met }) => [
    measure,
    ours,
    against,
    result,
    target,
    met ? 'yes' : '**no**',
  ]);
  const head = ['measure', 'Trainwatch', 'against', 'result', 'target', 'met'];
  return [head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const startedAt = performance.now();

export function say(line: string): void {
  console.error(`[${String(Math.round((performance.now() - startedAt) / 1000)).padStart(4)} s] ${line}`);
}

export async function repeat<T>(times: number, run: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let turn = 0; turn < times; turn++) results.push(await run());
  return results;
}
