// What a job's logs show, for the plans that tell a person about them.
import type { JobRef } from '@/lib/api/jobs';
import { Fleet } from '@/lib/fleet/fleet';
import { LogSampler } from '@/lib/fleet/samples/log-sampler';
import type { Verdict } from '@/lib/judge/judge';
import { hasFinding, progressIn } from '@/lib/judge/plans/training-notes';
import { POD_LOGS } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { LogReader } from '@/lib/sources/logs/log-reader';

/** A person waits for these few reads, so they do not share the budget of the background. */
const REQUESTS_PER_SECOND = 50;
const READ_LIMIT_MS = 5000;

const advancedAt = (verdict: Verdict): number => Date.parse(progressIn(verdict)?.at ?? '');

/** One reading is newer, and a fleet that follows the log has seen more of it. */
function isBetter(now: Verdict, known: Verdict): boolean {
  if (hasFinding(known, 'training-stalled')) return advancedAt(now) > advancedAt(known);
  if (known.diagnosis) return known.diagnosis.logsPending === true && now.diagnosis?.fromLogs === true;
  const [fresh, old] = [now, known].map(progressIn);
  return fresh !== undefined && (fresh.lastSave !== undefined || old?.lastSave === undefined);
}

export class LogSight {
  /** A server has a fleet that follows the logs. A command has none. */
  constructor(
    private readonly client: HttpsClient,
    private readonly followed?: Fleet,
  ) {}

  /** `readFleet` reads the job's objects, for a command. */
  async of(ref: JobRef, hidden: readonly string[], readFleet: () => Promise<Fleet>): Promise<Verdict | undefined> {
    const { followed } = this;
    if (!followed) {
      const fleet = await readFleet();
      const subject = fleet.subjectOf(ref);
      return subject && this.readNow(fleet, subject);
    }
    const known = followed.verdictOf(ref);
    if (!known) return undefined;
    const seen = hidden.length > 0 ? followed.without(known, hidden) : known;
    const logs = hidden.includes(POD_LOGS) ? undefined : known.reading?.context.signals?.logs;
    if (!logs || !(known.reading?.live || known.diagnosis?.logsPending)) return seen;
    // The last reading may be minutes old, and a job that trains again must not be restarted as hung.
    const now = await this.readNow(followed, known.subject, hidden);
    return isBetter(now, seen) ? now : seen;
  }

  private async readNow({ source, graceMs }: Fleet, subject: Subject, hidden?: readonly string[]): Promise<Verdict> {
    const fleet = new Fleet(source, { graceMs });
    const reader = new LogReader(this.client, { requestsPerSecond: REQUESTS_PER_SECOND });
    const sampler = new LogSampler(fleet, reader);
    try {
      await sampler.readOnce([subject], READ_LIMIT_MS);
      return fleet.judge(subject, { hidden });
    } finally {
      sampler.stop();
      reader.close();
    }
  }
}
