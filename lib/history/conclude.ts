// A record has the pods that its job has lost, and their logs. Judged with them, it may show more than the live fleet could.
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { resourcesIn } from '@/lib/fleet/verdicts';
import { asPending, bestDiagnosis } from '@/lib/judge/diagnosis/best';
import { briefOf } from '@/lib/judge/diagnosis/views';
import { summaryOf } from '@/lib/judge/views/summary';
import type { JobRecord } from '@/lib/sources/dumps/record';
import { inSlice } from '@/lib/util/slices';
import { pastRow } from './assemble';
import type { JobNotes } from './job-notes';
import { withQuotedLines } from './merge-logs';
import { OpenRecord } from './open-record';
import { podNamesIn } from './recorded-pods';

/** Logs that the live fleet has digested are not digested again. */
export async function conclude(
  record: JobRecord,
  live: Pick<JobNotes, 'diagnosis' | 'tails'>,
  settings: ClusterScope,
): Promise<JobRecord> {
  const { trainwatch: head, evidence, items } = record;
  const open = await OpenRecord.of(record, settings);
  const withoutLogs = await open.judge();
  const digested = new Set(live.diagnosis?.fromLogs && live.tails.map(({ pod }) => pod.uid));
  // No more logs will come of a job that is gone.
  const isCutShort = evidence.diagnosis?.logsPending && head.goneAt !== undefined;
  const needsLogs = isCutShort || evidence.logs.some(({ podUid }) => !digested.has(podUid));
  if (needsLogs) await open.fleet.readLogs();
  const verdict = needsLogs ? await open.judge() : withoutLogs;
  const candidates = [live.diagnosis, verdict.diagnosis, evidence.diagnosis];
  const best = bestDiagnosis(...candidates.filter((one) => !(needsLogs && one?.logsPending)));
  const diagnosis = best && live.diagnosis?.logsPending && head.goneAt === undefined ? asPending(best) : best;
  const row = await inSlice(() => ({ ...summaryOf({ ...verdict, findings: [], diagnosis }), podNames: podNamesIn(record) }));
  return {
    trainwatch: {
      ...head,
      restsOn: [...new Set([...head.restsOn, ...resourcesIn(open.subject)])],
      job: pastRow({ ...row, createdAt: head.job.createdAt, progress: head.job.progress ?? row.progress }, evidence.findings),
      diagnosisWithoutLogs: diagnosis?.fromLogs && withoutLogs.diagnosis && briefOf(withoutLogs.diagnosis),
    },
    evidence: { ...evidence, diagnosis, logs: withQuotedLines(evidence.logs, diagnosis) },
    items,
  };
}
