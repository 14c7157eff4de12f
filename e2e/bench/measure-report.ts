import { GROUPINGS, type Report } from '../../lib/api/report';
import type { JobRecord } from '../../lib/sources/dumps/record';
import type { BenchCluster } from './cluster';
import { run, runTrainwatch } from './command';
import { READ_FIRST_LINES } from './features';
import { healthRow, watchHealth } from './health';
import type { Options } from './options';
import { recordCount, recordsOfAWeek, withRecords } from './records';
import { figure, limitRow, median, ratioRow, type Result, secondsOf } from './report';
import { withServer } from './server';

function secondsToReport(records: number, ask: () => Promise<string>): Promise<number> {
  return secondsOf(async () => {
    const { totals } = JSON.parse(await ask()) as Report;
    if (totals.jobs < records) throw new Error(`The report has ${totals.jobs} jobs, and there are ${records} records.`);
  });
}

function onServer(fleet: BenchCluster, args: string[], records: number, which: string): Promise<Result[]> {
  const measure = async ({ url }: { url: string }): Promise<Result[]> => {
    const secondsBy = (by: string): Promise<number> =>
      secondsToReport(records, async () => (await fetch(`${url}api/report?since=3650d&by=${by}`)).text());
    const first = await secondsBy('team');
    const stopWatching = watchHealth(url);
    const each: number[] = [];
    for (const by of [...GROUPINGS, ...GROUPINGS]) each.push(await secondsBy(by));
    const what = `${each.length} reports over ${figure(records)} ${which}`;
    const others = `median: ${figure(median(each), 's')}. The first, just after the start: ${figure(first, 's')}`;
    return [
      limitRow(`The slowest of ${what}`, 's', Math.max(...each), 1, others),
      healthRow(`during ${what}`, await stopWatching()),
    ];
  };
  return withServer(fleet, measure, { args });
}

async function byCommand(folder: string, records: number): Promise<Result> {
  const args = ['report', '--history', folder, '--since', '3650d', '-o', 'json'];
  const seconds = await secondsToReport(records, async () => (await runTrainwatch(args)).stdout);
  const raw = await secondsOf(() => run(process.execPath, ['-e', READ_FIRST_LINES, folder]));
  return ratioRow(
    `\`trainwatch report\` over ${figure(records)} records`,
    's',
    seconds,
    ["only parsing each file's first line", raw],
    3,
  );
}

const withoutRun = ({ trainwatch, evidence, items }: JobRecord): JobRecord => ({
  trainwatch: { ...trainwatch, usage: undefined },
  evidence: { ...evidence, run: undefined },
  items,
});

export async function measureReport(fleet: BenchCluster, options: Options): Promise<Result[]> {
  const records = recordCount(options);
  const samples = await recordsOfAWeek(fleet);
  const withRuns = await withRecords(
    samples,
    async (args, folder) => [...(await onServer(fleet, args, records, 'records')), await byCommand(folder, records)],
    records,
  );
  const measureOlder = (args: string[]): Promise<Result[]> => onServer(fleet, args, records, 'records that have no run');
  return [...withRuns, ...(await withRecords(samples.map(withoutRun), measureOlder, records))];
}
