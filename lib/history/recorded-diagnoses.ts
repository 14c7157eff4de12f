// Gives a finished job the diagnosis in its record, once the pod that showed it has gone and a restart has forgotten its log.
import type { Signals } from '@/lib/judge/signals';
import type { Fleet } from '@/lib/fleet/fleet';
import type { RecordFolder } from './record-folder';
import type { JobNotes } from './job-notes';

export class RecordedDiagnoses {
  /** By the job's uid. It is empty while the record is read. */
  private readonly known = new Map<string, Signals>();

  constructor(
    private readonly fleet: Fleet,
    private readonly folder: RecordFolder,
  ) {
    fleet.addSignalSource(({ job }) => job && this.known.get(job.uid));
  }

  /** Never rejects. */
  async notice({ subject: { job, pods }, summary, isOver }: JobNotes): Promise<void> {
    const entry = job && isOver && !this.known.has(job.uid) ? this.folder.entries.get(job.uid) : undefined;
    const { diagnosis: brief, state, stateSince } = entry?.head.job ?? {};
    const isSameEnd = state === summary.state && stateSince === summary.stateSince;
    if (!entry || !brief || !isSameEnd || pods.some(({ name }) => name === brief.pod)) return;
    const { uid, savedAt } = entry.head;
    this.known.set(uid, {});
    const diagnosis = (await this.folder.read(entry.fileName).catch(() => undefined))?.evidence.diagnosis;
    if (!diagnosis || !this.known.has(uid)) return;
    this.known.set(uid, { recorded: { value: { diagnosis, stateSince }, checkedAt: Date.parse(savedAt), freshUntil: Infinity } });
    this.fleet.judgeAgain(summary.id);
  }

  forget({ subject: { job } }: JobNotes): void {
    if (job) this.known.delete(job.uid);
  }
}
