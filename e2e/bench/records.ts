import { mkdtempSync, readdirSync, writeFileSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_ACCELERATORS } from '../../lib/model/objects/accelerators';
import { writeSandboxWeek } from '../../lib/server/sandbox-week';
import { parseRecord, recordFileName, recordInPieces, type JobRecord } from '../../lib/sources/dumps/record';
import type { BenchCluster } from './cluster';
import type { Options } from './options';

export const recordCount = ({ jobs }: Options): number => jobs * 10;

export const recordsIn = (folder: string): JobRecord[] =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => parseRecord(readFileSync(join(folder, name), 'utf8'), name));

export async function recordsOfAWeek({ plane }: BenchCluster): Promise<JobRecord[]> {
  const week = mkdtempSync(join(plane.folder, 'week-'));
  await writeSandboxWeek(week, { showsEveryJob: false, accelerators: DEFAULT_ACCELERATORS, namespaces: [] });
  return recordsIn(week);
}

/** Runs the work with the flags for a folder of copies of these records. They belong to 300 owners, in 40 teams and namespaces. */
export async function withRecords<T>(
  samples: JobRecord[],
  work: (args: string[], folder: string) => Promise<T>,
  count: number,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'trainwatch-history-'));
  try {
    for (let index = 0; index < count; index++) {
      const sample = samples[index % samples.length] as JobRecord;
      const goneAt = new Date(Date.now() - index * 20_000).toISOString();
      const labels = { owner: `person-${index % 300}`, team: `team-${index % 40}` };
      const job = { ...sample.trainwatch.job, namespace: labels.team, labels };
      const trainwatch = { ...sample.trainwatch, uid: `run-${index}`, goneAt, job };
      writeFileSync(join(folder, recordFileName(trainwatch)), Buffer.concat(await recordInPieces({ ...sample, trainwatch })));
    }
    return await work(['--history', folder, '--history-size', '10GB'], folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}
