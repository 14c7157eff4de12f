// Writes records: for the server as jobs end, and before an action destroys logs.
import pLimit from 'p-limit';
import type { SavedLogs } from '@/lib/api/actions';
import type { PastAction } from '@/lib/api/history';
import { messageOf } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { iso } from '@/lib/model/time';
import type { JobRecord, RecordedLog } from '@/lib/sources/dumps/record';
import type { Archive } from './archive';
import { assembleQuickly, type Notes } from './assemble';
import { ABSENT } from './folder';
import type { RecordMaker } from './record-maker';
import { logsOf, runOf } from './tails';

export class Keeper {
  /** Each write starts from the one before. */
  private readonly inTurn = pLimit(1);
  /** The runs whose record has been written, and so has the job's spec if that could be read. */
  private readonly haveSpec = new WeakSet<Notes>();

  constructor(
    readonly archive: Archive,
    readonly maker: RecordMaker,
  ) {}

  /** Adds the notes to the run's record. The logs and actions that were written are taken out of them. */
  async save(notes: Notes): Promise<JobRecord> {
    const { archive, maker } = this;
    // The watch brings the whole job when it is deleted, but a record must not count on a server being there then.
    if (notes.goneAt === undefined) {
      if (!this.haveSpec.has(notes)) notes.wholeJob ??= await maker.wholeJob(notes);
      notes.namespaceUid ??= await maker.namespaceUids(notes.subject.namespace);
    }
    return this.inTurn(async () => {
      const taken = { ...notes, gone: [...notes.gone], logs: [...notes.logs], actions: [...notes.actions] };
      const uid = await maker.uidFor(taken.subject);
      const fileName = archive.fileNameOf({ uid, job: taken.subject });
      const record = await archive.update(fileName, (earlier) => maker.recordFrom(uid, taken, earlier));
      this.haveSpec.add(notes);
      if (notes.wholeJob === taken.wholeJob) notes.wholeJob = undefined;
      notes.logs = notes.logs.filter((log) => !taken.logs.includes(log));
      notes.actions = notes.actions.slice(taken.actions.length);
      return record;
    });
  }

  /** For a deleted job with no record yet, which exists nowhere else. It waits for no other write, and `save` should follow. */
  async saveQuickly(uid: string, notes: Notes): Promise<void> {
    await this.archive.write(assembleQuickly(uid, notes, this.maker.setting), { replaces: ABSENT, flush: false });
  }

  /** Saves the job's record now, with the last lines of these pods' logs. For an action that is about to delete them. Never rejects. */
  async saveNow(verdict: Verdict, pods: readonly Pod[]): Promise<SavedLogs> {
    const targets = pods.flatMap(logsOf);
    const wanted = [...new Set(targets.map(({ pod }) => pod.name))];
    try {
      const notes = this.maker.notesOn(verdict);
      const startedAt = iso(this.maker.setting.now());
      const { logs, problem } = await this.maker.tails(verdict, targets);
      notes.logs.push(...logs);
      const { evidence } = await this.save(notes);
      // An older reading of a run that continued lacks its last lines.
      const isLast = ({ ended, readAt }: RecordedLog): boolean => ended || readAt >= startedAt;
      const saved = new Set(evidence.logs.filter(isLast).map(({ podUid, container, run }) => `${podUid}/${container}/${run}`));
      const lost = targets.filter((target) => !saved.has(`${target.pod.uid}/${target.container}/${runOf(target)}`));
      const missing = [...new Set(lost.map(({ pod }) => pod.name))];
      const detail = missing.length > 0 ? (problem ?? 'They did not fit in the record.') : undefined;
      return { saved: wanted.length - missing.length, missing, detail };
    } catch (error) {
      return { saved: 0, missing: wanted, noRecord: true, detail: messageOf(error) };
    }
  }

  /** Never rejects: the archive reports its own problems. */
  async noteAction(verdict: Verdict, action: PastAction): Promise<void> {
    const notes = this.maker.notesOn(verdict);
    notes.actions.push(action);
    await this.save(notes).catch(() => {});
  }

  /** For a job that was deleted while no server watched. */
  async markGone(fileName: string): Promise<void> {
    const goneAt = iso(this.maker.setting.now());
    await this.archive.update(fileName, (record) => {
      if (!record || record.trainwatch.goneAt) return undefined;
      const findings = record.evidence.findings.map((span) => ({ ...span, endedAt: span.endedAt ?? goneAt }));
      return { ...record, trainwatch: { ...record.trainwatch, goneAt }, evidence: { ...record.evidence, findings } };
    });
  }
}
