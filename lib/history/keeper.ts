// Writes records: for the server as jobs end, before an action destroys logs, and when a person asks.
import pLimit from 'p-limit';
import type { SavedLogs } from '@/lib/api/actions';
import type { PastAction } from '@/lib/api/history';
import type { KubeClient } from '@/lib/cluster/client';
import { pathOf } from '@/lib/cluster/paths';
import type { LogTarget } from '@/lib/diagnosis/samples';
import { messageOf } from '@/lib/errors';
import type { Verdict } from '@/lib/jobs/judge';
import { fields, type Fields } from '@/lib/jobs/objects/loose';
import { EVENTS } from '@/lib/jobs/objects/resources';
import type { Pod } from '@/lib/jobs/objects/types';
import type { Subject } from '@/lib/jobs/subject';
import { iso, SECOND } from '@/lib/jobs/time';
import { logReader } from '@/lib/signals/read-log';
import { recordFileName, type JobRecord, type RecordedLog } from '@/lib/snapshot/record';
import type { Archive } from './archive';
import { assemble, mergeActions, mergeLogs, uidIn, type Notes, type Setting } from './assemble';
import { Run } from './run';
import { logsOf, logsThatMatter, readTails, runOf, type Tails } from './tails';

const GET_TIMEOUT_MS = 3 * SECOND;

function withAdditions({ trainwatch, evidence, ...record }: JobRecord, { logs, actions }: Notes): JobRecord {
  const restsOn = [...new Set([...trainwatch.restsOn, ...(actions.length > 0 ? [EVENTS.resource] : [])])];
  return {
    trainwatch: { ...trainwatch, restsOn },
    ...record,
    evidence: {
      ...evidence,
      logs: mergeLogs([...evidence.logs, ...logs]),
      actions: mergeActions([...evidence.actions, ...actions]),
    },
  };
}

export class Keeper {
  /** What a server has seen of the run. A command has seen nothing. */
  runOf: (subject: Subject) => Run | undefined = () => undefined;

  /** Each write starts from the one before. */
  private readonly inTurn = pLimit(1);
  /** An action writes twice, and its row may have gone by the second time. */
  private readonly byVerdict = new WeakMap<Verdict, Run>();
  /** The runs whose record has been written, and so has the job's whole spec if that could be read. */
  private readonly haveSpec = new WeakSet<Notes>();

  constructor(
    readonly archive: Archive,
    private readonly client: KubeClient,
    private readonly setting: Setting,
  ) {}

  /** Adds the notes to the run's record. The logs and actions that were written are taken out of them. */
  async save(notes: Notes): Promise<JobRecord> {
    // The watch brings the whole job when it is deleted, but a record on disk must not count on a server being there then.
    if (this.archive.isLasting && notes.goneAt === undefined && !this.haveSpec.has(notes))
      notes.wholeJob ??= await this.wholeJob(notes);
    return this.inTurn(async () => {
      const taken = { ...notes, gone: [...notes.gone], logs: [...notes.logs], actions: [...notes.actions] };
      const record = await this.recordFrom(taken);
      await this.archive.write(record);
      this.haveSpec.add(notes);
      if (notes.wholeJob === taken.wholeJob) notes.wholeJob = undefined;
      notes.logs = notes.logs.filter((log) => !taken.logs.includes(log));
      notes.actions = notes.actions.slice(taken.actions.length);
      return record;
    });
  }

  /** The job's record as of now, with its whole spec and the last lines of the logs that matter. Nothing is stored. */
  async recordNow(verdict: Verdict, { readsLogs = true } = {}): Promise<{ record: JobRecord; problem?: string }> {
    const notes = this.notesOn(verdict);
    const [wholeJob, { logs, problem }] = await Promise.all([
      this.wholeJob(notes),
      this.tails(verdict, readsLogs ? logsThatMatter(verdict) : []),
    ]);
    return { record: await this.recordFrom({ ...notes, wholeJob, logs: [...notes.logs, ...logs] }), problem };
  }

  /** Saves the job's record now, with the last lines of these pods' logs. For an action that is about to delete them. Never rejects. */
  async saveNow(verdict: Verdict, pods: readonly Pod[]): Promise<SavedLogs> {
    const targets = pods.flatMap(logsOf);
    const wanted = [...new Set(targets.map(({ pod }) => pod.name))];
    try {
      const notes = this.notesOn(verdict);
      const { logs, problem } = await this.tails(verdict, targets);
      notes.logs.push(...logs);
      const { evidence } = await this.save(notes);
      // An older reading of a run that continued lacks its last lines.
      const isLast = (log: RecordedLog): boolean => log.ended || logs.includes(log);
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
    const notes = this.notesOn(verdict);
    notes.actions.push(action);
    await this.save(notes).catch(() => {});
  }

  /** For a job that was deleted while no server watched. */
  markGone(fileName: string): Promise<void> {
    return this.inTurn(async () => {
      const record = await this.archive.read(fileName);
      if (!record || record.trainwatch.goneAt) return;
      const goneAt = iso(this.setting.now());
      const findings = record.evidence.findings.map((span) => ({ ...span, endedAt: span.endedAt ?? goneAt }));
      await this.archive.write({
        ...record,
        trainwatch: { ...record.trainwatch, goneAt },
        evidence: { ...record.evidence, findings },
      });
    });
  }

  private notesOn(verdict: Verdict): Notes {
    const run = this.runOf(verdict.subject) ?? this.byVerdict.get(verdict) ?? new Run(verdict);
    this.byVerdict.set(verdict, run);
    return run;
  }

  private tails(verdict: Verdict, targets: LogTarget[]): Promise<Tails> {
    return readTails(logReader(this.client), verdict, targets, () => this.setting.now());
  }

  private async wholeJob({ subject: { job } }: Notes): Promise<Fields | undefined> {
    if (!job) return undefined;
    return this.client.json({ path: pathOf(job, job.name), idleMs: GET_TIMEOUT_MS }).then(fields, () => undefined);
  }

  private async earlierRecord(uid: string, { namespace, name }: Subject): Promise<JobRecord | undefined> {
    const fileName = this.archive.entries.get(uid)?.fileName ?? recordFileName({ uid, job: { namespace, name } });
    return this.archive.readToReplace(fileName);
  }

  private async recordFrom(notes: Notes): Promise<JobRecord> {
    const { subject } = notes;
    const ofTheirJob = subject.job ? undefined : await this.recordWithPods(subject);
    if (ofTheirJob && ofTheirJob.trainwatch.job.state !== 'Deleted') return withAdditions(ofTheirJob, notes);
    const uid = subject.job?.uid ?? ofTheirJob?.trainwatch.uid ?? `orphans-${subject.pods[0]?.uid}`;
    const earlier = ofTheirJob ?? (await this.earlierRecord(uid, subject));
    // Delete ends after the job has gone, with notes that do not know it.
    const isLate = earlier?.trainwatch.goneAt && notes.goneAt === undefined && notes.actions.length > 0;
    return isLate ? withAdditions(earlier, notes) : assemble(uid, notes, earlier, this.setting);
  }

  /** Orphans go into the record of the job that left them, if there is one. */
  private async recordWithPods({ namespace, kind, name, pods }: Subject): Promise<JobRecord | undefined> {
    const uids = new Set(pods.map(({ uid }) => uid));
    const namesakes = [...this.archive.entries.values()].filter(
      ({ head: { job } }) => job.namespace === namespace && job.resource === kind.resource && job.name === name,
    );
    for (const { fileName } of namesakes.sort((a, b) => b.head.savedAt.localeCompare(a.head.savedAt))) {
      const record = await this.archive.read(fileName).catch(() => undefined);
      if (record?.items.some((raw) => uids.has(uidIn(raw)))) return record;
    }
    return undefined;
  }
}
