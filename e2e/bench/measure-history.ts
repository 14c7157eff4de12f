import type { HistoryPage } from '../../lib/api/history';
import type { BenchCluster } from './cluster';
import type { Options } from './options';
import { recordCount, recordsIn, withRecords } from './records';
import { figure, limitRow, median, repeat, type Result } from './report';
import { withServer } from './server';

async function secondsToList(url: string, records: number): Promise<number> {
  const started = performance.now();
  const { total } = (await (await fetch(`${url}api/history`)).json()) as HistoryPage;
  if (total !== records) throw new Error(`The history lists ${total} records of ${records}.`);
  return (performance.now() - started) / 1000;
}

export async function measureHistory(fleet: BenchCluster, options: Options): Promise<Result[]> {
  const records = recordCount(options);
  return withRecords(
    recordsIn('lib/history/formats'),
    async (args) => {
      // In turns, so that a slow stretch of the machine falls on both.
      const rounds = await repeat(options.repeats, async () => ({
        without: await withServer(fleet, async (server) => server.secondsToJudged),
        ...(await withServer(
          fleet,
          async ({ secondsToJudged, url }) => ({
            start: secondsToJudged,
            first: await secondsToList(url, records),
            next: await secondsToList(url, records),
          }),
          { args },
        )),
      }));
      const of = (key: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[key]));
      const against = `${figure(of('start'), 's')}, and ${figure(of('without'), 's')} with none. First list: ${figure(of('first'), 's')}; next: ${figure(of('next'), 's')}`;
      return [limitRow(`What ${figure(records)} records add to the start`, 's', of('start') - of('without'), 1, against)];
    },
    records,
  );
}
