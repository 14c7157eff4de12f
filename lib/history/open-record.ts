// A record as a fleet of one job, and that job as each person may see it.
import type { PastJob } from '@/lib/api/history';
import type { PodView } from '@/lib/api/jobs';
import { openRecord, type DumpFleet } from '@/lib/fleet/dump-fleet';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import { POD_LOGS } from '@/lib/judge/signals';
import { detailOf } from '@/lib/judge/views/detail';
import { podViewsOf } from '@/lib/judge/views/pods';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { PODS } from '@/lib/model/objects/resources';
import { trim } from '@/lib/model/objects/trim';
import type { Pod } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import { damagedRecord, withPodsToldApart, type JobRecord, type RecordedLog } from '@/lib/sources/dumps/record';
import { LineSplitter } from '@/lib/sources/logs/lines';
import { groupBy } from '@/lib/util/collections';
import { inSlice } from '@/lib/util/slices';
import { pastProgress } from './assemble';
import { pastView } from './runs/view';
import { recordAsSeen } from './seen-record';

const LAST_LINES = 20;
const LAST_LINES_BYTES = 8192;

export interface SeenRecord {
  fleet: DumpFleet;
  verdict: Verdict;
  record: JobRecord;
  job: PastJob;
}

function lastLinesOf({ pod, text, ended }: RecordedLog): string[] {
  const splitter = new LineSplitter(pod);
  const lines = [...splitter.push(text.slice(-LAST_LINES_BYTES)), ...(ended ? splitter.end() : splitter.unfinished())];
  const isFirstCut = text.length > LAST_LINES_BYTES && lines.length > 1;
  return lines
    .slice(Number(isFirstCut))
    .slice(-LAST_LINES)
    .map((line) => line.text);
}

function logViews(record: JobRecord, verdict: Verdict, settings: ClusterScope): Pick<PastJob, 'logs' | 'podsWithLogs'> {
  const { earlierPods, logs } = withPodsToldApart(record);
  const rules = CATALOG.trimRules(settings.accelerators);
  const earlier = earlierPods.map((raw) => trim(raw, PODS, 'v1', rules) as Pod);
  const lastRunFirst = logs.toSorted((a, b) => b.run - a.run);
  const byPod = groupBy(lastRunFirst, ({ pod }) => pod);
  const withLogs = (view: PodView): PastJob['podsWithLogs'] => {
    const own = byPod.get(view.name);
    if (!own?.[0]) return [];
    // The log view takes from these which logs there are, and that none of them grows.
    const containers = view.containers.flatMap((container) => {
      const runs = own.filter((log) => log.container === container.name).length;
      return runs > 0 ? { ...container, state: 'terminated' as const, restarts: runs - 1 } : [];
    });
    return [{ ...view, containers, goneAt: record.evidence.deleted[own[0].podUid] ?? record.trainwatch.goneAt }];
  };
  const unjudged = { subject: { ...verdict.subject, pods: earlier }, findings: [], error: '' };
  const podsWithLogs = [...podViewsOf(verdict), ...podViewsOf(unjudged)].flatMap(withLogs);
  return {
    podsWithLogs,
    logs: podsWithLogs
      .flatMap(({ name }) => byPod.get(name) ?? [])
      .map((log) => ({ pod: log.pod, container: log.container, run: log.run, readAt: log.readAt, lastLines: lastLinesOf(log) })),
  };
}

export class OpenRecord {
  /** By what is hidden. */
  private readonly seen = new Map<string, Promise<SeenRecord>>();
  private readingLogs?: Promise<void>;

  private constructor(
    readonly record: JobRecord,
    readonly fleet: DumpFleet,
    readonly subject: Subject,
    private readonly settings: ClusterScope,
  ) {}

  static async of(record: JobRecord, settings: ClusterScope): Promise<OpenRecord> {
    const { uid } = record.trainwatch;
    // So that its verdict has every finding that the objects allow. Which of them really held, the record says.
    const fleet = await openRecord(record, { ...settings, graceMs: 0 });
    const subjects = await inSlice(() => fleet.subjects());
    const subject = subjects.find(({ job }) => job?.uid === uid) ?? subjects[0];
    if (!subject) throw damagedRecord(uid, 'it has no job of a kind that this Trainwatch knows');
    return new OpenRecord(record, fleet, subject, settings);
  }

  judge(): Promise<Verdict> {
    return inSlice(() => this.fleet.judge(this.subject));
  }

  without(hidden: string[]): Promise<SeenRecord> {
    const seen = this.seen.get(hidden.join()) ?? this.see(hidden);
    this.seen.set(hidden.join(), seen);
    return seen;
  }

  private async see(hidden: string[]): Promise<SeenRecord> {
    const { fleet, settings } = this;
    const whole = await this.wholeVerdict(hidden);
    const cut = hidden.length > 0 ? await inSlice(() => fleet.without(whole, hidden)) : whole;
    const verdict = { ...cut, findings: this.thoseThatHeld(cut.findings) };
    const record = recordAsSeen(this.record, verdict, hidden);
    const { trainwatch: head, evidence } = record;
    const detail = await inSlice(() => detailOf(verdict, hidden));
    const job: PastJob = {
      ...detail,
      ...logViews(record, verdict, settings),
      ...pastView(this.record.evidence.run, whole, Date.parse(head.asOf), hidden),
      uid: head.uid,
      asOf: head.asOf,
      goneAt: head.goneAt,
      actions: head.job.actions,
      beingFreed: undefined,
      progress: pastProgress(head.job.progress ?? detail.progress),
      logsUnread: this.record.evidence.logs.length === 0 && detail.diagnosis ? 'No log of this job was saved.' : undefined,
      findingHistory: evidence.findings,
      actionHistory: evidence.actions,
    };
    return { fleet, verdict, record, job };
  }

  /** The record holds what the logs of a job that had ended showed, so they are seldom read again. */
  private async wholeVerdict(hidden: string[]): Promise<Verdict> {
    const { diagnosis } = this.record.evidence;
    let verdict = await this.judge();
    const lacksDiagnosis = verdict.diagnosis && (!diagnosis || hidden.length > 0) && !hidden.includes(POD_LOGS);
    if (verdict.reading?.live || lacksDiagnosis) {
      await (this.readingLogs ??= this.fleet.readLogs());
      verdict = await this.judge();
    }
    return { ...verdict, diagnosis: diagnosis ?? verdict.diagnosis };
  }

  private thoseThatHeld(findings: DatedFinding[]): DatedFinding[] {
    const { trainwatch, evidence } = this.record;
    return findings.flatMap((finding) => {
      const span = evidence.findings.findLast(({ code }) => code === finding.code);
      const held = span && (!span.endedAt || Date.parse(span.endedAt) >= Date.parse(trainwatch.asOf));
      return held ? { ...finding, since: Date.parse(span.since) } : [];
    });
  }
}
