import { reportQuery } from '@/lib/history/report/query';
import { reportFileName, reportToCsv } from '@/lib/judge/triage/report-csv';
import { json, plainText, withHeaders } from '@/lib/server/replies';
import { namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { badRequest, TrainwatchError } from '@/lib/util/errors';

export const GET = viewerRoute(async ({ runtime, viewer, request }) => {
  const { records, fleet } = runtime;
  const query = queryOf(request);
  const [since, by, format = 'json'] = ['since', 'by', 'format'].map((name) => query.get(name) || undefined);
  if (format !== 'json' && format !== 'csv') throw badRequest('format must be json or csv.');
  const asked = reportQuery({ since, by }, namespacesOf(query), fleet.now());
  if (!records.reporter) throw new TrainwatchError('snapshot', 'This is a snapshot, and a report is made from a history.', 404);
  if (fleet.sync().state === 'syncing') throw new TrainwatchError('syncing', 'Trainwatch has not read the cluster yet.', 503);
  const report = await records.reporter.report(viewer, asked);
  if (format === 'json') return json(report);
  return withHeaders(plainText(reportToCsv(report)), {
    'Content-Type': 'text/csv; charset=utf-8',
    'Content-Disposition': `attachment; filename="${reportFileName(report)}"`,
  });
});
