// The report, for a terminal.
import { parseJobId } from '@/lib/api/paths';
import { titleOfLoss, type Report } from '@/lib/api/report';
import { USE_NAMES, USES } from '@/lib/api/runs';
import {
  formatShare,
  freedInWords,
  gpuHours,
  groupName,
  recoveryInWords,
  totalsInWords,
  unseenInWords,
} from '@/lib/judge/triage/report-words';
import { formatCount, formatDuration, formatExact, whoseJob } from '@/lib/util/format';
import { columns, paint, plain } from '@/lib/util/terminal';

interface Table {
  title: string;
  header: string[];
  rows: string[][];
}

const table = (title: string, header: string[], rows: string[][]): Table => ({ title, header, rows });

export function reportInWords(report: Report): { head: string[]; tables: Table[] } {
  const { since, until, by, groups, lossByCause, incidents, nodes, notes } = report;
  const inCluster = [...incidents, ...nodes].some(({ cluster }) => cluster) ? (name = ''): string[] => [name] : () => [];
  const sentences = [totalsInWords, recoveryInWords, freedInWords, unseenInWords].map((words) => words(report));
  const head = [`From ${formatExact(since)} to ${formatExact(until)}`, ...sentences, ...notes];
  const tables = [
    table(
      `GPU-hours by ${by}`,
      [by, 'jobs', 'held', 'trained', ...USE_NAMES.map((use) => USES[use])],
      groups.map(({ key, jobs, gpuSecondsHeld, trainedShare, gpuSeconds }) => [
        ...[groupName(report, key), formatCount(jobs), gpuHours(gpuSecondsHeld), formatShare(trainedShare)],
        ...USE_NAMES.map((use) => gpuHours(gpuSeconds[use])),
      ]),
    ),
    table(
      'Loss by cause',
      ['cause', 'incidents', 'GPU-hours'],
      lossByCause.map(({ cause, incidents, gpuSecondsLost }) => [
        titleOfLoss(cause),
        formatCount(incidents),
        gpuHours(gpuSecondsLost),
      ]),
    ),
    table(
      'Costliest incidents',
      ['began', ...inCluster('cluster'), 'namespace', 'job', 'owner', 'cause', 'node', 'GPU-hours', 'next step after', 'uid'],
      incidents.map(({ at, job, cause, node = '', gpuSecondsLost, recoveredAt, uid, cluster, ...whose }) => [
        ...[
          formatExact(at),
          ...inCluster(cluster),
          parseJobId(job)?.namespace ?? '',
          parseJobId(job)?.name ?? job,
          whoseJob(whose) ?? '',
        ],
        ...[titleOfLoss(cause), node, gpuHours(gpuSecondsLost)],
        ...[recoveredAt ? formatDuration(Date.parse(recoveredAt) - Date.parse(at)) : '', uid],
      ]),
    ),
    table(
      'Nodes blamed in several jobs',
      [...inCluster('cluster'), 'node', 'jobs', 'GPU-hours', 'last', 'causes'],
      nodes.map(({ cluster, node, jobs, gpuSecondsLost, lastAt, causes }) => [
        ...[...inCluster(cluster), node, formatCount(jobs), gpuHours(gpuSecondsLost), formatExact(lastAt)],
        causes.map(titleOfLoss).join(', '),
      ]),
    ),
  ];
  return { head, tables: tables.filter(({ rows }) => rows.length > 0) };
}

export function reportText(report: Report): string {
  const { head, tables } = reportInWords(report);
  return [
    ...head.map((line, index) => (index === 0 ? paint('bold', line) : plain(line))),
    ...tables.flatMap(({ title, header, rows }) => {
      const [first = '', ...rest] = columns([header.map((name) => name.toUpperCase()), ...rows]);
      return ['', paint('bold', title), paint('dim', first), ...rest];
    }),
  ].join('\n');
}
