// Makes and writes records: for the server as jobs end, before an action destroys logs, and for a ticket.
import pLimit from 'p-limit';
import type { SavedLogs } from '@/lib/api/actions';
import type { PastAction } from '@/lib/api/history';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { idOf } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import type { JobRecord, RecordedLog } from '@/lib/sources/dumps/record';
import type { LogReader } from '@/lib/sources/logs/log-reader';
import { messageOf } from '@/lib/util/errors';
import { assemble, withAdditions, type RecordSettings } from './assemble';
import { ABSENT } from './atomic-files';
import { conclude } from './conclude';
import { JobNotes } from './job-notes';
import type { NamespaceUids } from './namespace-uids';
import type { RecordFolder } from './record-folder';
import { uidFor } from './record-uid';
import { FollowedRun } from './runs/followed-run';
import { readLastLines } from './runs/last-lines';
import { withRun } from './runs/recorded';
import { logsOf, logsThatMatter, readTails, runOf } from './tails';

/** What records are made from. */
export interface RecordSources {
  settings: RecordSettings;
  logs: LogReader;
  namespaceUids: NamespaceUids;
  /** What a server has seen, by the id of the row. A command has seen nothing. */
  notes?: ReadonlyMap<string, JobNotes>;
  /** Called when the saved logs have added to a row's run. */
  onRunChange?(id: string): void;
}

function knownNotes(verdict: Verdict, sources: RecordSources): JobNotes | undefined {
  const { job, pods } = verdict.subject;
  const notes = sources.notes?.get(idOf(verdict.subject));
  // The watches may be behind what an action has read.
  const known = new Set(notes?.subject.pods.map(({ uid }) => uid));
  return notes?.subject.job?.uid === job?.uid && pods.every(({ uid }) => known.has(uid)) ? notes : undefined;
}

async function recordFrom(
  uid: string,
  notes: JobNotes,
  earlier: JobRecord | undefined,
  settings: RecordSettings,
): Promise<JobRecord> {
  const isOfTheirJob = !notes.subject.job && earlier?.trainwatch.job.state !== 'Deleted';
  // Delete ends after the job has gone, with notes that do not know it.
  const isLate = earlier?.trainwatch.goneAt && notes.goneAt === undefined && notes.actions.length > 0;
  if (earlier && (isOfTheirJob || isLate)) return withAdditions(earlier, notes);
  return conclude(await assemble(uid, notes, earlier, settings), notes, settings);
}

/** The job's record as of now, with the last lines of the logs that matter. Nothing is stored. */
export async function recordNow(
  verdict: Verdict,
  sources: RecordSources,
  { folder, readsLogs = true }: { folder?: RecordFolder; readsLogs?: boolean },
): Promise<{ record: JobRecord; problem?: string }> {
  const { subject } = verdict;
  const notes = knownNotes(verdict, sources)?.copy() ?? new JobNotes(verdict);
  const [{ logs, problem }, namespaceUid, uid] = await Promise.all([
    readTails(sources.logs, verdict, readsLogs ? logsThatMatter(verdict) : [], sources.settings.now),
    sources.namespaceUids(subject.namespace),
    uidFor(subject, folder),
  ]);
  notes.namespaceUid = namespaceUid;
  notes.logs = [...notes.logs, ...logs];
  const earlier = await folder?.read(folder.fileNameOf({ uid, job: subject })).catch(() => undefined);
  return { record: await recordFrom(uid, notes, earlier, sources.settings), problem };
}

export class RecordWriter {
  /** Each write starts from the one before. */
  private readonly inTurn = pLimit(1);
  /** An action saves twice for one verdict, and the job may be gone by the second time. */
  private readonly byVerdict = new WeakMap<Verdict, JobNotes>();

  constructor(
    readonly folder: RecordFolder,
    readonly sources: RecordSources,
  ) {}

  /** Adds the notes to the job's record. The logs and actions that were written are taken out of them. */
  async save(notes: JobNotes): Promise<JobRecord> {
    const { folder, sources } = this;
    if (notes.goneAt === undefined) notes.namespaceUid ??= await sources.namespaceUids(notes.subject.namespace);
    await notes.run?.ready;
    return this.inTurn(async () => {
      const taken = notes.copy();
      const pods = [...taken.gone.flatMap(({ member }) => (member.is === 'pod' ? member : [])), ...taken.subject.pods];
      if (taken.run?.followed && (await readLastLines(taken.run.followed, taken.logs, pods)))
        sources.onRunChange?.(taken.summary.id);
      const uid = await uidFor(taken.subject, folder);
      const fileName = folder.fileNameOf({ uid, job: taken.subject });
      const record = await folder.update(fileName, (earlier) => recordFrom(uid, taken, earlier, sources.settings));
      notes.logs = notes.logs.filter((log) => !taken.logs.includes(log));
      notes.actions = notes.actions.slice(taken.actions.length);
      return record;
    });
  }

  /** For a deleted job with no record yet, which exists nowhere else. It waits for no other write, and `save` should follow. */
  async saveQuickly(uid: string, notes: JobNotes): Promise<void> {
    const record = await assemble(uid, notes.copy(), undefined, this.sources.settings);
    await this.folder.write(record, { replaces: ABSENT, flush: false });
  }

  /** Saves the job's record now, with the last lines of these pods' logs. For an action that is about to delete them. Never rejects. */
  async saveNow(verdict: Verdict, pods: readonly Pod[]): Promise<SavedLogs> {
    const { now } = this.sources.settings;
    const targets = pods.flatMap(logsOf);
    const wanted = [...new Set(targets.map(({ pod }) => pod.name))];
    try {
      const notes = this.notesForAction(verdict);
      const startedAt = iso(now());
      const { logs, problem } = await readTails(this.sources.logs, verdict, targets, now);
      notes.logs = [...notes.logs, ...logs];
      const { evidence } = await this.save(notes);
      // An older reading of a run that continued lacks its last lines.
      const isLast = ({ ended, readAt, text }: RecordedLog): boolean => (ended && text !== '') || readAt >= startedAt;
      const saved = new Set(evidence.logs.filter(isLast).map(({ podUid, container, run }) => `${podUid}/${container}/${run}`));
      const lost = targets.filter((target) => !saved.has(`${target.pod.uid}/${target.container}/${runOf(target)}`));
      const missing = [...new Set(lost.map(({ pod }) => pod.name))];
      const detail = missing.length > 0 ? (problem ?? 'They did not fit in the record.') : undefined;
      return { saved: wanted.length - missing.length, missing, detail };
    } catch (error) {
      return { saved: 0, missing: wanted, noRecord: true, detail: messageOf(error) };
    }
  }

  /** Never rejects: the folder reports its own problems. */
  async noteAction(verdict: Verdict, action: PastAction): Promise<void> {
    const notes = this.notesForAction(verdict);
    notes.actions = [...notes.actions, action];
    await this.save(notes).catch(() => {});
  }

  /** For a job that was deleted while no server watched. */
  async markGone(fileName: string): Promise<void> {
    const goneAt = iso(this.sources.settings.now());
    await this.folder.update(fileName, (record) => {
      if (!record || record.trainwatch.goneAt) return undefined;
      const findings = record.evidence.findings.map((span) => ({ ...span, endedAt: span.endedAt ?? goneAt }));
      const followed = record.evidence.run && new FollowedRun(record.evidence.run);
      followed?.end(followed.run.seenUntil);
      const gone = withRun(
        { ...record, trainwatch: { ...record.trainwatch, goneAt }, evidence: { ...record.evidence, findings } },
        followed?.run,
      );
      return record.evidence.diagnosis?.logsPending ? conclude(gone, { tails: [] }, this.sources.settings) : gone;
    });
  }

  private notesForAction(verdict: Verdict): JobNotes {
    const notes = knownNotes(verdict, this.sources) ?? this.byVerdict.get(verdict) ?? new JobNotes(verdict);
    this.byVerdict.set(verdict, notes);
    return notes;
  }
}
