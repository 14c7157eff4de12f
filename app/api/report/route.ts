import { NOT_READ_YET } from '@/lib/api/clusters';
import { reportQuery, type ReportQuery } from '@/lib/history/report/query';
import { reportOf, type ReportPart } from '@/lib/history/report/report';
import { reportFileName, reportToCsv } from '@/lib/judge/triage/report-csv';
import type { Asked } from '@/lib/server/asked';
import { json, plainText, withHeaders } from '@/lib/server/replies';
import { namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { badRequest, TrainwatchError } from '@/lib/util/errors';

const isSyncing = ({ cluster }: Asked): boolean => cluster.fleet.sync().state === 'syncing';

async function partOf(asked: Asked, query: ReportQuery): Promise<ReportPart> {
  const { records, place } = asked.cluster;
  if (!records.reporter) throw new TrainwatchError('snapshot', 'This is a snapshot, and a report is made from a history.', 404);
  if (isSyncing(asked)) return { place, query, entries: [], gaps: [[query.since, query.until]], notes: [NOT_READ_YET] };
  return records.reporter.part(asked.viewer, query, asked.withinMs);
}

export const GET = viewerRoute(async ({ asked, request }) => {
  const query = queryOf(request);
  const [since, by, format = 'json'] = ['since', 'by', 'format'].map((name) => query.get(name) || undefined);
  if (format !== 'json' && format !== 'csv') throw badRequest('format must be json or csv.');
  // Each cluster's period ends at its own present, or a clock that is behind would seem not to have been watched.
  const periods = asked.map((one) => ({ one, period: reportQuery({ since, by }, namespacesOf(query), one.cluster.fleet.now()) }));
  if (asked.every(isSyncing)) throw new TrainwatchError('syncing', NOT_READ_YET, 503);
  const report = await reportOf(await Promise.all(periods.map(({ one, period }) => partOf(one, period))));
  if (format === 'json') return json(report);
  return withHeaders(plainText(reportToCsv(report)), {
    'Content-Type': 'text/csv; charset=utf-8',
    'Content-Disposition': `attachment; filename="${reportFileName(report)}"`,
  });
});
