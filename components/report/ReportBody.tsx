import type { ReactNode } from 'react';
import { displayName } from '@/components/actions/wording';
import { RunAnchor } from '@/components/history/RunAnchor';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { Callout } from '@/components/ui/states';
import { UseBar, UseLegend } from '@/components/ui/uses';
import { titleOfLoss, type BlamedNode, type Incident, type Report, type ReportGroup } from '@/lib/api/report';
import { lostIn } from '@/lib/api/runs';
import { ClusterContext } from '@/lib/browser/clock';
import { onCluster } from '@/lib/judge/triage/clusters';
import {
  formatShare,
  freedInWords,
  gpuHours,
  groupName,
  recoveryInWords,
  totalsInWords,
  unseenInWords,
} from '@/lib/judge/triage/report-words';
import { formatCount, formatDuration, whoseJob } from '@/lib/util/format';
import { type Column, Table } from './Table';

const LOST: Column<{ gpuSecondsLost: number }> = {
  title: 'GPU-hours',
  isNumber: true,
  cell: (row) => gpuHours(row.gpuSecondsLost),
};

const LOSSES: Column<Report['lossByCause'][number]>[] = [
  { title: 'Cause', cell: ({ cause }) => titleOfLoss(cause) },
  { title: 'Incidents', isNumber: true, cell: ({ incidents }) => (incidents > 0 ? formatCount(incidents) : '') },
  LOST,
];

const NODES: Column<BlamedNode>[] = [
  {
    title: 'Node',
    cell: ({ node, cluster, causes, lastAt }) => (
      <ClusterContext value={cluster}>
        {onCluster(node, cluster)}
        <span className="block text-xs text-muted">
          {causes.map(titleOfLoss).join('. ')}. Last <RelativeTime time={lastAt} ago />.
        </span>
      </ClusterContext>
    ),
  },
  { title: 'Jobs', isNumber: true, cell: ({ jobs }) => formatCount(jobs) },
  LOST,
];

function IncidentLink({ job, link }: Incident): ReactNode {
  return (
    <RunAnchor id={job} run={new URLSearchParams(link).get('run') ?? undefined} className="link">
      {displayName(job)}
    </RunAnchor>
  );
}

const INCIDENTS: Column<Incident>[] = [
  { title: 'Job', cell: IncidentLink },
  { title: 'Owner', isExtra: true, cell: whoseJob },
  { title: 'Cause', cell: ({ cause }) => titleOfLoss(cause) },
  { title: 'Node', isExtra: true, cell: ({ node }) => node },
  {
    title: 'Began',
    isNumber: true,
    isExtra: true,
    cell: ({ at, cluster }) => (
      <ClusterContext value={cluster}>
        <RelativeTime time={at} ago />
      </ClusterContext>
    ),
  },
  {
    title: 'Next step after',
    isNumber: true,
    isExtra: true,
    cell: ({ at, recoveredAt }) => recoveredAt && formatDuration(Date.parse(recoveredAt) - Date.parse(at)),
  },
  LOST,
];

function groupColumns(report: Report): Column<ReportGroup>[] {
  return [
    {
      title: report.by.charAt(0).toUpperCase() + report.by.slice(1),
      cell: ({ key }) => (key ? groupName(report, key) : <span className="text-muted">{groupName(report, key)}</span>),
    },
    {
      title: 'What the GPUs did',
      isExtra: true,
      className: 'w-2/5',
      cell: ({ gpuSeconds }) => <UseBar seconds={gpuSeconds} className="mt-1 h-3" />,
    },
    { title: 'Jobs', isNumber: true, isExtra: true, cell: ({ jobs }) => formatCount(jobs) },
    { title: 'Held', isNumber: true, cell: ({ gpuSecondsHeld }) => gpuHours(gpuSecondsHeld) },
    { title: 'Lost', isNumber: true, cell: ({ gpuSeconds }) => gpuHours(lostIn(gpuSeconds)) },
    { title: 'Not known', isNumber: true, isExtra: true, cell: ({ gpuSeconds }) => gpuHours(gpuSeconds.unknown) },
    { title: 'Trained', isNumber: true, cell: ({ trainedShare }) => formatShare(trainedShare) },
  ];
}

function Part<Row>({
  title,
  columns,
  rows,
  none,
}: {
  title: string;
  columns: Column<Row>[];
  rows: Row[];
  none: string;
}): ReactNode {
  return (
    <section className="min-w-0">
      <h3 className="font-semibold">{title}</h3>
      {rows.length > 0 ? <Table label={title} columns={columns} rows={rows} /> : <p className="mt-1 text-muted">{none}</p>}
    </section>
  );
}

export function ReportBody({ report }: { report: Report }): ReactNode {
  const { totals, by, groups, lossByCause, incidents, nodes, unseen, notes } = report;
  return (
    <div className="mx-auto grid max-w-5xl grid-cols-1 gap-7 p-4">
      <div className="grid grid-cols-1 gap-2.5">
        <p data-testid="totals" className="text-base font-semibold">
          {totalsInWords(report)}
        </p>
        <UseBar seconds={totals.gpuSeconds} className="h-4" />
        <UseLegend seconds={totals.gpuSeconds} />
        <p>
          {recoveryInWords(report)} {freedInWords(report)}
        </p>
        <Callout tone={unseen.seconds >= 60 ? 'warn' : 'info'}>{[unseenInWords(report), ...notes].join(' ')}</Callout>
      </div>
      <Part title={`GPU-hours by ${by}`} columns={groupColumns(report)} rows={groups} none="No job was seen." />
      <Part title="Costliest incidents" columns={INCIDENTS} rows={incidents} none="No incident was seen." />
      <div className="grid grid-cols-1 gap-x-10 gap-y-7 @3xl:grid-cols-2">
        <Part title="Loss by cause" columns={LOSSES} rows={lossByCause} none="No loss was seen." />
        <Part title="Nodes blamed in several jobs" columns={NODES} rows={nodes} none="No node was blamed in more than one job." />
      </div>
    </div>
  );
}
