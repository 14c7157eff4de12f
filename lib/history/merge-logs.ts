// Which of the logs that were read of a run go into its record.
import type { Diagnosis } from '@/lib/api/diagnosis';
import { distinct, groupBy } from '@/lib/util/collections';
import type { RecordedLog } from '@/lib/sources/dumps/record';

const MAX_LOG_BYTES = 16 * 1024 * 1024;
const RUNS_OF_A_CONTAINER = 2;

/** The newest logs that fit. */
export function mergeLogs(logs: readonly RecordedLog[]): RecordedLog[] {
  const runs = distinct(
    // A log is empty after a rotation, and what was read before is then all that there is.
    logs.toSorted(
      (a, b) =>
        Number(a.text !== '') - Number(b.text !== '') || Number(a.ended) - Number(b.ended) || a.readAt.localeCompare(b.readAt),
    ),
    ({ podUid, container, run }) => `${podUid}/${container}/${run}`,
  );
  let room = MAX_LOG_BYTES;
  return [...groupBy(runs, ({ podUid, container }) => `${podUid}/${container}`).values()]
    .flatMap((own) => own.sort((a, b) => b.run - a.run).slice(0, RUNS_OF_A_CONTAINER))
    .sort((a, b) => Number(b.ended) - Number(a.ended) || b.readAt.localeCompare(a.readAt))
    .filter((log) => (room -= log.text.length) >= 0);
}

/** A line that the diagnosis quotes may be older than a log's last lines, and its link must still lead to it. */
export function withQuotedLines(logs: RecordedLog[], diagnosis: Diagnosis | undefined): RecordedLog[] {
  const runs = groupBy(logs, ({ pod, container }) => `${pod}/${container}`);
  return logs.map((log) => {
    const own = runs.get(`${log.pod}/${log.container}`) ?? [];
    const startsAt = Date.parse(log.text.slice(0, log.text.indexOf(' ')));
    const earlier = (own.length === 1 ? (diagnosis?.evidence ?? []) : [])
      .filter(({ pod, container, previous }) => pod === log.pod && container === log.container && (!previous || log.ended))
      .flatMap(({ at = '', line }) => (Date.parse(at) < startsAt ? `${at} ${line}\n` : []));
    return earlier.length > 0 ? { ...log, text: earlier.sort().join('') + log.text } : log;
  });
}
