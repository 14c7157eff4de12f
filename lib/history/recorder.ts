// Follows the board, and has a job's record written when it finishes, hangs, loses pods or is deleted.
import type { Verdict } from '@/lib/judge/judge';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import { listedAs } from '@/lib/model/kinds/catalog';
import type { Batch } from '@/lib/fleet/board/board';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import type { Transition } from '@/lib/fleet/board/transitions';
import type { RecordWriter } from './record-writer';
import { LogCatcher } from './log-catcher';
import type { Losses } from './losses';
import { RecordedDiagnoses } from './recorded-diagnoses';
import { JobNotes } from './job-notes';
import { Checkpoints } from './checkpoints';
import type { RunTracker } from './runs/run-tracker';
import { WriteQueue } from './write-queue';

/** Each write is of the whole record. One for every log of a large job would hold up the reading of the rest. */
const GATHER_LOGS_MS = SECOND;
const TIDY_MS = 10 * MINUTE;
const LAST_CHECKPOINTS_MS = SECOND;

export interface RecorderOptions {
  /** The names that this cluster's records may have. Undefined if the folder has no other cluster's. */
  names?: readonly string[];
  log: Log;
  losses: Losses;
  /** It must have subscribed to the fleet first. */
  runs: RunTracker;
  onLoss(): void;
}

export class Recorder {
  private readonly queue: WriteQueue;
  private readonly diagnoses: RecordedDiagnoses;
  private readonly checkpoints: Checkpoints;
  private readonly catcher?: LogCatcher;
  private readonly tidying = setInterval(() => void this.tidy(), TIDY_MS).unref();
  private readonly unsubscribe: () => void;
  private readonly logTimers = new Map<JobNotes, NodeJS.Timeout>();
  private isClosed = false;
  private hasCaughtUp = false;

  constructor(
    private readonly fleet: WatchedFleet,
    private readonly writer: RecordWriter,
    /** It fills this, by the id of each row. */
    private readonly notes: Map<string, JobNotes>,
    private readonly options: RecorderOptions,
  ) {
    const { store } = fleet;
    this.diagnoses = new RecordedDiagnoses(fleet, writer.folder);
    if (fleet.samplesLogs)
      this.catcher = new LogCatcher(
        fleet,
        (pod) => this.notes.get(store.graph.keysTouchedBy(pod)[0] ?? ''),
        (notes) => this.saveOnceLogsAreIn(notes),
      );
    this.queue = new WriteQueue({
      ...options,
      writer,
      beforeWrite: (notes) => this.catcher?.handOver(notes),
      // An open job then reads its record again.
      afterWrite: (notes) => notes.gone.length > 0 && fleet.judgeAgain(notes.summary.id),
    });
    this.checkpoints = new Checkpoints(notes, writer);
    options.runs.listeners.add({ onNews: (run) => void run.ready.then(() => this.noticeRun(run.summary.id)) });
    this.unsubscribe = fleet.subscribe((batch) => this.notice(batch));
  }

  /** Resolves when all that has been seen so far is written, or has failed to be. */
  async flush(): Promise<void> {
    for (const notes of this.logTimers.keys()) this.queue.add(notes);
    await this.queue.flush();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.unsubscribe();
    clearInterval(this.tidying);
    for (const notes of this.logTimers.keys()) this.queue.add(notes);
    await this.queue.close();
    await this.checkpoints.close(LAST_CHECKPOINTS_MS);
  }

  private notice({ transitions, verdicts, isFirst }: Batch): void {
    for (const transition of transitions) if (transition.gone) this.noticeGone(transition);
    this.queue.hurry();
    for (const [id, verdict] of verdicts) this.noticeJudged(id, verdict, isFirst);
    if (isFirst && this.fleet.isReady) void this.tidy();
  }

  private noticeGone({ id }: Transition): void {
    const notes = this.notes.get(id);
    this.notes.delete(id);
    if (!notes) return;
    this.diagnoses.forget(notes);
    const { subject } = notes;
    if (!this.fleet.isDeleted(subject.job?.uid, notes.summary)) return;
    notes.end(this.fleet.now());
    // Its pods outlive it by their shutdown period.
    if (subject.job) this.catcher?.notice(notes, () => this.fleet.judge(subject));
    if (
      subject.job ||
      this.writer.folder.entries.has(`orphans-${subject.pods[0]?.uid}`) ||
      notes.gone.length > 0 ||
      notes.summary.gpusHeld > 0
    )
      this.queue.add(notes);
  }

  private noticeRun(id: string): void {
    const notes = this.notes.get(id);
    if (notes?.subject.job) this.queue.add(notes);
  }

  private noticeJudged(id: string, verdict: Verdict, isFirst: boolean): void {
    const row = this.fleet.rows.get(id);
    if (!row) return;
    const known = this.notes.get(id);
    const notes = known ?? this.startNotes(id, new JobNotes(verdict, row.summary, row.restsOn));
    const { isNews = true, hasEndings = true } = known?.see(verdict, row.summary, row.restsOn, this.fleet.now()) ?? {};
    if (!verdict.subject.job) return;
    if (hasEndings) this.catcher?.notice(notes, () => verdict, isFirst);
    if (notes.isOver) void this.diagnoses.notice(notes);
    else if (isNews) this.diagnoses.forget(notes);
    if (isFirst || !isNews) return;
    const restsOnLogs = verdict.findings.some(({ sample }) => sample) || this.catcher?.hasLinesOfGonePod(notes);
    if (notes.isOver || restsOnLogs || notes.logs.length > 0 || this.writer.folder.entries.has(row.uid ?? ''))
      this.queue.add(notes);
  }

  private startNotes(id: string, notes: JobNotes): JobNotes {
    this.notes.set(id, notes);
    notes.run = this.options.runs.runs.get(id);
    // Now, because the namespace may be gone when the job is.
    void this.writer.sources.namespaceUids(notes.subject.namespace).then((uid) => (notes.namespaceUid ??= uid));
    return notes;
  }

  private saveOnceLogsAreIn(notes: JobNotes): void {
    clearTimeout(this.logTimers.get(notes));
    const save = (): void => {
      this.logTimers.delete(notes);
      this.queue.add(notes);
    };
    this.logTimers.set(notes, setTimeout(save, GATHER_LOGS_MS).unref());
  }

  /** A hang does not end because the server was restarted. */
  private async restoreSampled({ subject, isOver }: JobNotes): Promise<void> {
    const { folder } = this.writer;
    const entry = isOver ? undefined : folder.entries.get(subject.job?.uid ?? '');
    if (!entry?.head.job.findings.length) return;
    const sampled = (await folder.read(entry.fileName).catch(() => undefined))?.evidence.sampled;
    if (!sampled) return;
    const findings = sampled.map((one) => ({ ...one, idle: subject.pods.filter(({ uid }) => one.idle.includes(uid)) }));
    this.fleet.restoreSampled(subject, findings);
  }

  /** Prunes, and catches up with what happened while no server watched. */
  private async tidy(): Promise<void> {
    const { folder } = this.writer;
    const { names } = this.options;
    await folder.load();
    await folder.prune();
    for (const notes of [...this.notes.values()]) await this.diagnoses.notice(notes);
    for (const { head, fileName } of [...folder.entries.values()]) {
      const { id, resource, namespace, state } = head.job;
      const notes = this.notes.get(id);
      const isHere = notes && (state === 'Deleted' || notes.subject.job?.uid === head.uid);
      if (this.isClosed || head.goneAt || isHere || (names && !names.includes(head.cluster))) continue;
      if (this.fleet.source.isListed(listedAs(resource), namespace) && this.fleet.isDeleted(head.uid, head.job))
        await this.writer.markGone(fileName).catch(() => {});
    }
    if (this.hasCaughtUp) return;
    this.hasCaughtUp = true;
    if (this.fleet.samplesLogs) for (const notes of [...this.notes.values()]) await this.restoreSampled(notes);
    this.queue.backlog = [...this.notes.values()].filter(
      ({ isOver, subject: { job }, summary }) => isOver && job && folder.entries.get(job.uid)?.head.job.state !== summary.state,
    );
    this.queue.writeSoon();
  }
}
