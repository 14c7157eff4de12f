import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { GROUPINGS, type Report } from '../../lib/api/report';
import { DEFAULT_ACCELERATORS } from '../../lib/model/objects/accelerators';
import { writeSandboxWeek } from '../../lib/server/sandbox-week';
import type { JobRecord } from '../../lib/sources/dumps/record';
import type { BenchCluster } from './cluster';
import { healthRow, watchHealth } from './health';
import { RECORDS, recordsIn, withRecords } from './records';
import { figure, limitRow, median, ratioRow, type Result } from './report';
import { withServer } from './server';

const JOBS = 80;

async function timed<T>(work: () => Promise<T>): Promise<[seconds: number, result: T]> {
  const started = performance.now();
  const result = await work();
  return [(performance.now() - started) / 1000, result];
}

function check({ totals }: Report): void {
  if (totals.jobs < RECORDS) throw new Error(`The report has ${totals.jobs} jobs, and there are ${RECORDS} records.`);
}

async function secondsToReport(url: string, by: string): Promise<number> {
  const [seconds, report] = await timed(async () => (await fetch(`${url}api/report?since=3650d&by=${by}`)).json());
  check(report as Report);
  return seconds;
}

async function onServer(fleet: BenchCluster, args: string[]): Promise<{ first: number; each: number[]; waitMs: number }> {
  const measure = async ({ url }: { url: string }) => {
    const first = await secondsToReport(url, 'team');
    const stopWatching = watchHealth(url);
    const each: number[] = [];
    for (const by of [...GROUPINGS, ...GROUPINGS]) each.push(await secondsToReport(url, by));
    return { first, each, waitMs: await stopWatching() };
  };
  return withServer(fleet, measure, { args });
}

async function byCommand(folder: string): Promise<Result> {
  const run = promisify(execFile);
  const args = ['bin/trainwatch.js', 'report', '--history', folder, '--since', '3650d', '-o', 'json'];
  const [seconds, { stdout }] = await timed(() => run(process.execPath, args));
  check(JSON.parse(stdout) as Report);
  const firstLines = `for (const name of fs.readdirSync(process.argv[1])) if (name.endsWith('.json')) {
    const text = fs.readFileSync(process.argv[1] + '/' + name, 'utf8');
    JSON.parse(text.slice(0, text.indexOf('\\n') - 1) + '}');
  }`;
  const [raw] = await timed(() => run(process.execPath, ['-e', firstLines, folder]));
  return ratioRow('The same by trainwatch report', 's', seconds, ["only parsing each file's first line", raw], 3);
}

const withoutRun = ({ trainwatch, evidence, items }: JobRecord): JobRecord => ({
  trainwatch: { ...trainwatch, usage: undefined },
  evidence: { ...evidence, run: undefined },
  items,
});

export async function measureReport(fleet: BenchCluster): Promise<Result[]> {
  await fleet.growTo(JOBS);
  const week = mkdtempSync(join(fleet.plane.folder, 'week-'));
  await writeSandboxWeek(week, { showsEveryJob: false, accelerators: DEFAULT_ACCELERATORS, namespaces: [] });
  const samples = recordsIn(week);
  const row = (what: string, { first, each }: { first: number; each: number[] }): Result =>
    limitRow(
      what,
      's',
      Math.max(...each),
      1,
      `median: ${figure(median(each), 's')}. The first, just after the start: ${figure(first, 's')}`,
    );
  const rows = await withRecords(samples, async (args, folder) => {
    const times = await onServer(fleet, args);
    return [
      row(`The slowest of ten reports over ${figure(RECORDS)} records`, times),
      healthRow('during them', times.waitMs),
      await byCommand(folder),
    ];
  });
  return [
    ...rows,
    row('The same, of records that have no run', await withRecords(samples.map(withoutRun), (args) => onServer(fleet, args))),
  ];
}
