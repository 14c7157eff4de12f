// A record as the job's own view.
import type { PastJob } from '@/lib/api/history';
import { groupBy } from '@/lib/util/collections';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { detailOf } from '@/lib/judge/views/detail';
import { podViewsOf } from '@/lib/judge/views/pods';
import { LineSplitter } from '@/lib/sources/logs/lines';
import type { JobRecord, RecordedLog } from '@/lib/sources/dumps/record';
import { trimmedFrom } from './assemble';
import { judgeRecord, type Rules } from './judge-record';

const LAST_LINES = 20;
const LAST_LINES_BYTES = 8192;

export interface OpenRecord {
  record: JobRecord;
  job: PastJob;
  /** By the pod's name in `job.podsWithLogs`. The last run comes first. */
  logs: Map<string, RecordedLog[]>;
}

function lastLinesOf({ pod, text }: RecordedLog): string[] {
  const splitter = new LineSplitter(pod);
  const lines = [...splitter.push(text.slice(-LAST_LINES_BYTES)), ...splitter.end()];
  const isFirstCut = text.length > LAST_LINES_BYTES && lines.length > 1;
  return lines
    .slice(Number(isFirstCut))
    .slice(-LAST_LINES)
    .map((line) => line.text);
}

function podsWithLogs(
  record: JobRecord,
  verdict: Verdict,
  rules: Rules,
): Pick<OpenRecord, 'logs'> & Pick<PastJob, 'podsWithLogs'> {
  const { evidence, trainwatch } = record;
  const { subject } = verdict;
  const byPod = groupBy(
    evidence.logs.toSorted((a, b) => b.run - a.run),
    ({ podUid }) => podUid,
  );
  const earlier = trimmedFrom(evidence.earlierPods, rules).filter((pod): pod is Pod => pod.is === 'pod');
  const namesakes = groupBy([...subject.pods, ...earlier], ({ name }) => name);
  const renamed = earlier.map((pod) =>
    namesakes.get(pod.name)?.length === 1 ? pod : { ...pod, name: `${pod.name}~${pod.uid.slice(0, 8)}` },
  );
  const uids = new Map([...subject.pods, ...renamed].map(({ name, uid }) => [name, uid]));
  const views = [...podViewsOf(verdict), ...podViewsOf({ subject: { ...subject, pods: renamed }, findings: [], error: '' })];
  const logs = new Map<string, RecordedLog[]>();
  const pods = views.flatMap((view) => {
    const uid = uids.get(view.name) ?? '';
    const own = byPod.get(uid);
    if (!own) return [];
    logs.set(view.name, own);
    // The log view takes from these which logs there are, and that none of them grows.
    const containers = view.containers.flatMap((container) => {
      const runs = own.filter((log) => log.container === container.name).length;
      return runs > 0 ? { ...container, state: 'terminated' as const, restarts: runs - 1 } : [];
    });
    return { ...view, containers, goneAt: evidence.deleted[uid] ?? trainwatch.goneAt };
  });
  return { logs, podsWithLogs: pods };
}

/** `record` must already be without what is `hidden`. */
export async function openRecord(record: JobRecord, hidden: string[], rules: Rules): Promise<OpenRecord> {
  const { trainwatch: head, evidence } = record;
  const verdict = await judgeRecord(record, rules);
  const findings = verdict.findings.flatMap((finding) => {
    const span = evidence.findings.findLast(({ code }) => code === finding.code);
    const held = span && (!span.endedAt || Date.parse(span.endedAt) >= Date.parse(head.asOf));
    return held ? { ...finding, since: Date.parse(span.since) } : [];
  });
  const detail = detailOf({ ...verdict, findings, diagnosis: evidence.diagnosis ?? verdict.diagnosis }, hidden);
  const { logs, ...pods } = podsWithLogs(record, verdict, rules);
  const job: PastJob = {
    ...detail,
    ...pods,
    uid: head.uid,
    asOf: head.asOf,
    goneAt: head.goneAt,
    actions: head.job.actions,
    beingFreed: undefined,
    progress: head.job.progress && { ...head.job.progress, secondsLeft: undefined },
    logsUnread: evidence.logs.length === 0 && detail.diagnosis ? 'No log of this job was saved.' : undefined,
    findingHistory: evidence.findings,
    actionHistory: evidence.actions,
    logs: [...logs].flatMap(([pod, own]) =>
      own.map((log) => ({ pod, container: log.container, run: log.run, readAt: log.readAt, lastLines: lastLinesOf(log) })),
    ),
  };
  return { record, job, logs };
}
