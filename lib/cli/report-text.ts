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

function table(title: string, header: string[], rows: string[][]): string[] {
  const [first = '', ...rest] = columns([header.map((name) => name.toUpperCase()), ...rows]);
  return rows.length > 0 ? ['', paint('bold', title), paint('dim', first), ...rest] : [];
}

export function reportText(report: Report): string {
  const { since, until, by, groups, lossByCause, incidents, nodes, notes } = report;
  const inCluster = [...incidents, ...nodes].some(({ cluster }) => cluster) ? (name = ''): string[] => [name] : () => [];
  const sentences = [totalsInWords, recoveryInWords, freedInWords, unseenInWords].map((words) => words(report));
  return [
    paint('bold', `From ${formatExact(since)} to ${formatExact(until)}`),
    ...[...sentences, ...notes].map(plain),
    ...table(
      `GPU-hours by ${by}`,
      [by, 'jobs', 'held', 'trained', ...USE_NAMES.map((use) => USES[use])],
      groups.map(({ key, jobs, gpuSecondsHeld, trainedShare, gpuSeconds }) => [
        ...[groupName(report, key), formatCount(jobs), gpuHours(gpuSecondsHeld), formatShare(trainedShare)],
        ...USE_NAMES.map((use) => gpuHours(gpuSeconds[use])),
      ]),
    ),
    ...table(
      'Loss by cause',
      ['cause', 'incidents', 'GPU-hours'],
      lossByCause.map(({ cause, incidents, gpuSecondsLost }) => [
        titleOfLoss(cause),
        formatCount(incidents),
        gpuHours(gpuSecondsLost),
      ]),
    ),
    ...table(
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
    ...table(
      'Nodes blamed in several jobs',
      [...inCluster('cluster'), 'node', 'jobs', 'GPU-hours', 'last', 'causes'],
      nodes.map(({ cluster, node, jobs, gpuSecondsLost, lastAt, causes }) => [
        ...[...inCluster(cluster), node, formatCount(jobs), gpuHours(gpuSecondsLost), formatExact(lastAt)],
        causes.map(titleOfLoss).join(', '),
      ]),
    ),
  ].join('\n');
}
