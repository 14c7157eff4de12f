import type { HistoryPage } from '../../lib/api/history';
import type { BenchCluster } from './cluster';
import type { Options } from './options';
import { RECORDS, recordsIn, withRecords } from './records';
import { figure, limitRow, median, repeat, type Result } from './report';
import { withServer } from './server';

const JOBS = 80;

async function secondsToList(url: string): Promise<number> {
  const started = performance.now();
  const { total } = (await (await fetch(`${url}api/history`)).json()) as HistoryPage;
  if (total !== RECORDS) throw new Error(`The history lists ${total} records of ${RECORDS}.`);
  return (performance.now() - started) / 1000;
}

export async function measureHistory(fleet: BenchCluster, { repeats }: Options): Promise<Result[]> {
  await fleet.growTo(JOBS);
  return withRecords(recordsIn('lib/history/formats'), async (args) => {
    // In turns, so that a slow stretch of the machine falls on both.
    const rounds = await repeat(repeats, async () => ({
      without: await withServer(fleet, async (server) => server.secondsToJudged),
      ...(await withServer(
        fleet,
        async ({ secondsToJudged, url }) => ({
          start: secondsToJudged,
          first: await secondsToList(url),
          next: await secondsToList(url),
        }),
        { args },
      )),
    }));
    const of = (key: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[key]));
    const against = `${figure(of('start'), 's')}, and ${figure(of('without'), 's')} with none. First list: ${figure(of('first'), 's')}; next: ${figure(of('next'), 's')}`;
    return [limitRow(`What ${figure(RECORDS)} records add to the start`, 's', of('start') - of('without'), 1, against)];
  });
}
