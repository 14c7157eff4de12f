// Follows the board, and has a job's record written when it finishes, hangs, loses pods or is deleted.
import type { Verdict } from '@/lib/judge/judge';
import { idOf } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { Batch } from '@/lib/fleet/board/board';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import type { Transition } from '@/lib/fleet/board/transitions';
import { uidIn } from './assemble';
import type { Keeper } from './keeper';
import { LogCatcher } from './log-catcher';
import type { Losses } from './losses';
import { RecordedDiagnoses } from './recorded-diagnoses';
import { Run } from './run';
import { WriteQueue } from './write-queue';

/** Each write judges the record with all its logs. One for every log of a large job would hold up the reading of the rest. */
const GATHER_LOGS_MS = SECOND;
const TIDY_MS = 10 * MINUTE;

export interface RecorderOptions {
  /** Undefined if the folder has no other cluster's records. */
  cluster?: string;
  log: Log;
  losses: Losses;
  onLoss(): void;
}

export class Recorder {
  /** By the id of their row. */
  private readonly runs = new Map<string, Run>();
  private readonly queue: WriteQueue;
  private readonly diagnoses: RecordedDiagnoses;
  private readonly catcher?: LogCatcher;
  private readonly tidying = setInterval(() => void this.tidy(), TIDY_MS).unref();
  private readonly unsubscribe: () => void;
  private readonly logTimers = new Map<Run, NodeJS.Timeout>();
  private isClosed = false;
  private hasCaughtUp = false;

  constructor(
    private readonly fleet: WatchedFleet,
    private readonly keeper: Keeper,
    private readonly options: RecorderOptions,
  ) {
    const { store } = fleet;
    this.diagnoses = new RecordedDiagnoses(fleet, keeper.archive);
    if (fleet.samplesLogs)
      this.catcher = new LogCatcher(
        fleet,
        (pod) => this.runs.get(store.graph.keysTouchedBy(pod)[0] ?? ''),
        (run) => this.saveOnceLogsAreIn(run),
      );
    this.queue = new WriteQueue({
      ...options,
      keeper,
      beforeWrite: (run) => this.catcher?.handOver(run),
      // An open job then reads its record again.
      afterWrite: (run) => run.gone.length > 0 && fleet.judgeAgain(run.summary.id),
    });
    keeper.maker.runOf = (subject) => {
      const run = this.runs.get(idOf(subject));
      // The watches may be behind what an action has read.
      const known = new Set(run?.subject.pods.map(({ uid }) => uid));
      return run?.subject.job?.uid === subject.job?.uid && subject.pods.every(({ uid }) => known.has(uid)) ? run : undefined;
    };
    store.onDeleted = (raw, object) => {
      const run = object.is === 'object' ? this.runs.get(`${object.namespace}/${object.resource}/${object.name}`) : undefined;
      if (run && run.subject.job?.uid === uidIn(raw)) run.wholeJob = raw;
    };
    this.unsubscribe = fleet.subscribe((batch) => this.notice(batch));
  }

  /** Resolves when all that has been seen so far is written, or has failed to be. */
  async flush(): Promise<void> {
    for (const run of this.logTimers.keys()) this.queue.add(run);
    await this.queue.flush();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.unsubscribe();
    clearInterval(this.tidying);
    for (const run of this.logTimers.keys()) this.queue.add(run);
    await this.queue.close();
  }

  private notice({ transitions, verdicts, isFirst }: Batch): void {
    for (const transition of transitions) if (transition.gone) this.noticeGone(transition);
    this.queue.hurry();
    for (const [id, verdict] of verdicts) this.noticeJudged(id, verdict, isFirst);
    if (isFirst && this.fleet.isReady) void this.tidy();
  }

  private noticeGone({ id }: Transition): void {
    const run = this.runs.get(id);
    this.runs.delete(id);
    if (!run) return;
    this.diagnoses.forget(run);
    const { subject } = run;
    if (!this.fleet.isDeleted(subject.job?.uid, run.summary)) return;
    run.end(this.fleet.now());
    // Its pods outlive it by their shutdown period.
    if (subject.job) this.catcher?.notice(run, () => this.fleet.judge(subject));
    if (subject.job || this.keeper.archive.entries.has(`orphans-${subject.pods[0]?.uid}`) || run.gone.length > 0)
      this.queue.add(run);
  }

  private noticeJudged(id: string, verdict: Verdict, isFirst: boolean): void {
    const row = this.fleet.rows.get(id);
    if (!row) return;
    const known = this.runs.get(id);
    const run = known ?? new Run(verdict, row.summary, row.restsOn);
    this.runs.set(id, run);
    // Now, because the namespace may be gone when the job is.
    if (!known) void this.keeper.maker.namespaceUids(run.subject.namespace).then((uid) => (run.namespaceUid ??= uid));
    const signature = (): string =>
      `${run.isOver} ${run.summary.state} ${run.diagnosis?.cause} ${run.findings.map(({ endedAt }) => endedAt ?? 'open')}`;
    const before = known && signature();
    const hasLostMembers = known?.see(verdict, row.summary, row.restsOn, this.fleet.now());
    if (!verdict.subject.job) return;
    this.catcher?.notice(run, () => verdict, isFirst);
    void this.diagnoses.notice(run);
    if (isFirst || (!hasLostMembers && before === signature())) return;
    const restsOnLogs = verdict.findings.some(({ sample }) => sample) || this.catcher?.hasLinesOfGonePod(run);
    if (run.isOver || restsOnLogs || run.logs.length > 0 || this.keeper.archive.entries.has(row.uid ?? '')) this.queue.add(run);
  }

  private saveOnceLogsAreIn(run: Run): void {
    clearTimeout(this.logTimers.get(run));
    const save = (): void => {
      this.logTimers.delete(run);
      this.queue.add(run);
    };
    this.logTimers.set(run, setTimeout(save, GATHER_LOGS_MS).unref());
  }

  /** A hang does not end because the server was restarted. */
  private async restoreSampled({ subject, isOver }: Run): Promise<void> {
    const { archive } = this.keeper;
    const entry = isOver ? undefined : archive.entries.get(subject.job?.uid ?? '');
    const sampled = entry && (await archive.read(entry.fileName).catch(() => undefined))?.evidence.sampled;
    if (!sampled) return;
    const findings = sampled.map((one) => ({ ...one, idle: subject.pods.filter(({ uid }) => one.idle.includes(uid)) }));
    this.fleet.restoreSampled(subject, findings);
  }

  /** Prunes, and catches up with what happened while no server watched. */
  private async tidy(): Promise<void> {
    const { archive } = this.keeper;
    const { cluster } = this.options;
    await archive.load();
    await archive.prune();
    for (const run of [...this.runs.values()]) await this.diagnoses.notice(run);
    for (const { head, fileName } of [...archive.entries.values()]) {
      const { id, resource, namespace, state } = head.job;
      const run = this.runs.get(id);
      const isHere = run && (state === 'Deleted' || run.subject.job?.uid === head.uid);
      if (this.isClosed || head.goneAt || isHere || (cluster ?? head.cluster) !== head.cluster) continue;
      if (this.fleet.source.isListed(resource, namespace) && this.fleet.isDeleted(head.uid, head.job))
        await this.keeper.markGone(fileName).catch(() => {});
    }
    if (this.hasCaughtUp) return;
    this.hasCaughtUp = true;
    if (this.fleet.samplesLogs) for (const run of [...this.runs.values()]) await this.restoreSampled(run);
    this.queue.backlog = [...this.runs.values()].filter(
      ({ isOver, subject: { job }, summary }) => isOver && job && archive.entries.get(job.uid)?.head.job.state !== summary.state,
    );
    this.queue.writeSoon();
  }
}
