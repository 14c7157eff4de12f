import * as z from 'zod';
import { GROUPINGS, USUAL_PERIOD } from '@/lib/api/report';
import { reportQuery } from '@/lib/history/report/query';
import { reportOf } from '@/lib/history/report/report';
import { TrainwatchError } from '@/lib/util/errors';
import { reportInWords } from '../../report-text';
import { attemptOn } from '../../sources';
import { optionalText, tool, WHERE } from '../tool';

export const getReport = tool({
  name: 'get_report',
  title: 'Report what the GPUs did',
  description:
    'Reports on a past period: the share of GPU-hours that trained, the loss by cause, the costliest incidents, and nodes that were blamed in several jobs. It reads the records that "trainwatch serve" keeps on this machine.',
  input: {
    since: optionalText(`The period's start, such as 24h or 2026-01-31T09:00:00Z. Default: ${USUAL_PERIOD}.`, 64),
    by: z.enum(GROUPINGS).optional().describe(`What to group by. Default: ${GROUPINGS[0]}.`),
    ...WHERE,
  },
  async answer({ since, by }, visit) {
    const { scope, now = Date.now() } = visit.question;
    const query = reportQuery({ since: since || undefined, by }, scope.namespaces, now);
    const answers = await Promise.all(
      visit.sources.map(async (source) => {
        const records = await visit.recordsOf(source);
        if (records instanceof TrainwatchError) return records;
        const make = async (): ReturnType<typeof records.report> => {
          // The cluster says who may see a record. If it cannot be asked, an empty report would hide that.
          await source.connection?.client.bytes({ path: '/apis' });
          return records.report(source.place, visit.viewerOf(source), query);
        };
        return attemptOn(source, make());
      }),
    );
    const problems = answers.flatMap((answer, index) =>
      answer instanceof TrainwatchError ? `${visit.sources[index]?.place.cluster}: ${answer.message}` : [],
    );
    const parts = answers.flatMap((answer) => (answer instanceof TrainwatchError ? [] : answer));
    if (parts.length === 0) throw new TrainwatchError('no-history', problems.join('\n'));
    const { head, tables } = reportInWords(await reportOf(parts));
    return {
      remarks: problems.length > 0 ? ['This report lacks the clusters under "Problems".'] : [],
      sections: [
        { title: 'Problems', items: problems },
        { title: 'Report', items: head },
        ...tables.map(({ title, header, rows }) => ({
          title: `${title} (${header.join(' | ')})`,
          items: rows.map((row) => row.join(' | ')),
        })),
      ],
    };
  },
});
