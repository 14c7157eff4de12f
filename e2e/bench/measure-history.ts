import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HistoryPage } from '../../lib/api/history';
import { parseRecord, recordFileName, recordInPieces } from '../../lib/sources/dumps/record';
import type { BenchCluster } from './cluster';
import type { Options } from './options';
import { figure, limitRow, median, repeat, type Result } from './report';
import { withServer } from './server';

const RECORDS = 20_000;
const JOBS = 80;

async function fill(folder: string): Promise<void> {
  const sample = parseRecord(readFileSync('lib/history/formats/format-1.json', 'utf8'), 'the sample');
  for (let index = 0; index < RECORDS; index++) {
    const goneAt = new Date(Date.now() - index * 60_000).toISOString();
    const trainwatch = { ...sample.trainwatch, uid: `run-${index}`, goneAt };
    await writeFile(join(folder, recordFileName(trainwatch)), await recordInPieces({ ...sample, trainwatch }));
  }
}

async function secondsToList(url: string): Promise<number> {
  const started = performance.now();
  const { total } = (await (await fetch(`${url}api/history`)).json()) as HistoryPage;
  if (total !== RECORDS) throw new Error(`The history lists ${total} records of ${RECORDS}.`);
  return (performance.now() - started) / 1000;
}

export async function measureHistory(fleet: BenchCluster, { repeats }: Options): Promise<Result[]> {
  await fleet.growTo(JOBS);
  const folder = await mkdtemp(join(tmpdir(), 'trainwatch-history-'));
  try {
    await fill(folder);
    const args = ['--history', folder, '--history-size', '10GB'];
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
  } finally {
    await rm(folder, { recursive: true });
  }
}
