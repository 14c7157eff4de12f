import type { Report } from '@/lib/api/report';
import { USE_NAMES } from '@/lib/api/runs';
import { fileNamePart } from '@/lib/util/format';
import { csvOf } from './csv';

const hours = (seconds: number): number => Number((seconds / 3600).toFixed(3));

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** One row for each group. The period and what was not seen of it go on every row, so that no copy of one loses them. */
export function reportToCsv({ by, groups, since, until, unseen }: Report): string {
  const uses = USE_NAMES.map((use) => `gpu_hours_${snakeCase(use)}`);
  return csvOf([
    [by, 'jobs', 'incidents', 'gpu_hours_held', 'trained_share', ...uses, 'since', 'until', 'hours_not_seen'],
    ...groups.map(({ key, jobs, incidents, gpuSecondsHeld, trainedShare, gpuSeconds }) => [
      ...[key, jobs, incidents, hours(gpuSecondsHeld), trainedShare && Number(trainedShare.toFixed(4))],
      ...USE_NAMES.map((use) => hours(gpuSeconds[use])),
      ...[since, until, hours(unseen.seconds)],
    ]),
  ]);
}

export const reportFileName = ({ by, until }: Report, cluster?: string): string =>
  `trainwatch-report-${cluster ? `${fileNamePart(cluster)}-` : ''}${by}-${until.slice(0, 10)}.csv`;
