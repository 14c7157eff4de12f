import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ClusterMenu } from '@/components/list/FilterMenu';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { ErrorState, Loading } from '@/components/ui/states';
import { GROUPINGS, USUAL_PERIOD, type Report } from '@/lib/api/report';
import { getJson } from '@/lib/browser/api';
import { downloadText } from '@/lib/browser/download';
import { useClusterNames } from '@/lib/browser/session';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { closeJob, setView, useViewParam } from '@/lib/browser/view';
import { reportFileName, reportToCsv } from '@/lib/judge/triage/report-csv';
import { formatExact } from '@/lib/util/format';
import { ReportBody } from './ReportBody';

/** A report is off the page within a minute of the loss of a right. */
const REFRESH_MS = 30_000;

const PERIODS = { '24h': 'Last 24 hours', '7d': 'Last 7 days', '30d': 'Last 30 days' };

function Choice({
  label,
  name,
  value,
  choices,
}: {
  label: string;
  name: string;
  value: string;
  choices: Record<string, string>;
}): ReactNode {
  // A link may name another value.
  const options = Object.hasOwn(choices, value) ? choices : { ...choices, [value]: value };
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => setView({ [name]: event.target.value }, { push: true })}
      className="field max-w-48"
    >
      {Object.entries(options).map(([choice, words]) => (
        <option key={choice} value={choice}>
          {words}
        </option>
      ))}
    </select>
  );
}

export function ReportPane({ namespace, openJob }: { namespace: string | undefined; openJob: string | undefined }): ReactNode {
  const since = useViewParam('since') ?? USUAL_PERIOD;
  const by = useViewParam('by') ?? GROUPINGS[0];
  const cluster = useViewParam('cluster');
  const hasSeveral = useClusterNames() !== undefined;
  const groupings = GROUPINGS.filter((grouping) => hasSeveral || grouping !== 'cluster');
  const query = new URLSearchParams({ since, by, ...(cluster && { cluster }), ...(namespace && { namespace }) }).toString();
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ['report', query],
    queryFn: ({ signal }) => getJson<Report>(`api/report?${query}`, signal),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
  const report = error ? undefined : data;
  useShortcuts({ Escape: () => closeJob() });

  return (
    <section aria-label="Report" className={cx('@container flex min-w-0 flex-1 flex-col', openJob && 'max-lg:invisible')}>
      <div className="flex shrink-0 flex-wrap items-center gap-2 border-b py-2 pr-3 pl-2">
        <Button variant="ghost" onClick={() => closeJob({ view: null, since: null, by: null })}>
          <Icon name="chevronLeft" />
          Jobs
        </Button>
        <h2 className="mr-auto text-base font-semibold">Report{namespace && ` for ${namespace}`}</h2>
        <div className="flex min-w-0 flex-wrap items-center gap-2 @max-lg:pl-2">
          <ClusterMenu />
          <Choice label="Period" name="since" value={since} choices={PERIODS} />
          <Choice
            label="Group"
            name="by"
            value={by}
            choices={Object.fromEntries(groupings.map((grouping) => [grouping, `By ${grouping}`]))}
          />
          <Button
            disabled={!report || isPlaceholderData}
            onClick={() => report && downloadText(reportFileName(report, cluster), reportToCsv(report), 'text/csv')}
          >
            <Icon name="download" />
            CSV
          </Button>
        </div>
      </div>
      <div
        tabIndex={0}
        aria-busy={isPlaceholderData}
        className={cx('relative min-h-0 flex-1 overflow-y-auto -outline-offset-2', isPlaceholderData && 'grayscale')}
      >
        {error && <ErrorState title="The report could not be made" error={error} onRetry={refetch} />}
        {!error && !report && <Loading>Reading the history…</Loading>}
        {report && <ReportBody report={report} />}
        {report && (
          <p className="mx-auto max-w-5xl px-4 pb-4 text-xs text-muted">
            From {formatExact(report.since)} to {formatExact(report.until)}.
          </p>
        )}
      </div>
    </section>
  );
}
