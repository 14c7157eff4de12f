// What is known about one run of a job, and is perhaps not in its record yet.
import type { Diagnosis } from '@/lib/api/diagnosis';
import type { FindingSpan, PastAction } from '@/lib/api/history';
import type { JobSummary } from '@/lib/api/jobs';
import { resourcesIn } from '@/lib/fleet/verdicts';
import { bestDiagnosis } from '@/lib/judge/diagnosis/best';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import { hasOnlyEndedPods } from '@/lib/judge/triage/groups';
import { summaryOf } from '@/lib/judge/views/summary';
import { isFinished } from '@/lib/model/job';
import type { ClusterEvent, Member, Ms } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import { iso, MINUTE } from '@/lib/model/time';
import type { RecordedLog } from '@/lib/sources/dumps/record';
import { groupBy } from '@/lib/util/collections';
import { changesBetween, type Change } from './changes';
import type { TrackedRun } from './runs/tracked-run';

/** A pod that was deleted within this time before the end counts as deleted with the job. */
export const WENT_WITH_JOB_MS = MINUTE;
export const MAX_SPANS = 200;

const NONE: readonly never[] = [];

interface Gone {
  member: Member;
  at: Ms;
  events: ClusterEvent[];
}

const mayHaveEndedALog = ({ fresh }: Change): boolean =>
  !fresh ||
  (fresh.is === 'pod' && (fresh.deletionAt !== undefined || fresh.containers.some((one) => one.exit ?? one.previousExit)));

export class JobNotes {
  subject: Subject;
  /** Whether a resource could not be listed. */
  lacks?: (resource: string) => boolean;
  diagnosis?: Diagnosis;
  /** The logs that the diagnosis rests on. */
  tails: readonly PodLog[] = NONE;
  gone: readonly Gone[] = NONE;
  findings: readonly FindingSpan[];
  /** The findings from logs and GPU samples that it has now. */
  sampled: readonly DatedFinding[] = NONE;
  actions: readonly PastAction[] = NONE;
  logs: readonly RecordedLog[] = NONE;
  /** Only a server follows it. */
  run?: TrackedRun;
  goneAt?: Ms;
  namespaceUid?: string;
  /** The keys of the logs that were asked for. */
  asked?: Set<string>;
  /** It changes when there may be more logs to ask for. */
  endings = '';

  /** By uid. Deletion kills a pod's containers, which says nothing about the job. */
  private beforeDeletion?: Map<string, Member>;

  constructor(
    verdict: Verdict,
    public summary: JobSummary = summaryOf(verdict),
    public restsOn: readonly string[] = resourcesIn(verdict.subject),
  ) {
    this.subject = verdict.subject;
    this.lacks = verdict.reading?.context.lacks;
    this.diagnosis = verdict.diagnosis;
    this.findings = summary.findings;
  }

  get isOver(): boolean {
    const hasEnded = isFinished(this.summary.state) || hasOnlyEndedPods(this.summary);
    return hasEnded || this.goneAt !== undefined || this.subject.job?.deletionAt !== undefined;
  }

  /** It runs for every change of every job. `isNews`: its record would now tell another story. */
  see(verdict: Verdict, summary: JobSummary, restsOn: readonly string[], now: Ms): { isNews: boolean; hasEndings: boolean } {
    const { subject: before, isOver: wasOver, summary: oldRow, diagnosis: oldDiagnosis } = this;
    const { subject, diagnosis, findings, reading } = verdict;
    this.subject = subject;
    this.lacks = reading?.context.lacks;
    this.sampled = findings.length > 0 ? findings.filter(({ sample }) => sample) : NONE;
    // The progress of a job that has ended is no longer followed.
    this.summary = summary.progress || !oldRow.progress ? summary : { ...summary, progress: oldRow.progress };
    if (restsOn.some((resource) => !this.restsOn.includes(resource))) this.restsOn = [...new Set([...this.restsOn, ...restsOn])];
    const { isOver } = this;
    this.diagnosis = isOver ? bestDiagnosis(diagnosis, oldDiagnosis) : diagnosis;
    if (this.diagnosis === diagnosis) this.tails = reading?.context.signals?.logs?.value.tails ?? NONE;
    if (!isOver && this.gone.length > 0) this.gone = this.gone.filter(({ at }) => now - at <= WENT_WITH_JOB_MS);

    const changes = [...changesBetween(before.children, subject.children), ...changesBetween(before.pods, subject.pods)];
    const hasLostMembers = this.noteDeletions(changes, before, now);
    const hasOtherFindings = this.noteFindings(summary.findings, now);
    const hasOtherDiagnosis =
      this.diagnosis?.cause !== oldDiagnosis?.cause || this.diagnosis?.logsPending !== oldDiagnosis?.logsPending;
    return {
      isNews: hasLostMembers || hasOtherFindings || hasOtherDiagnosis || isOver !== wasOver || summary.state !== oldRow.state,
      hasEndings: isOver !== wasOver || changes.some(mayHaveEndedALog),
    };
  }

  /** For a write, which takes time. No field is changed in place. */
  copy(): JobNotes {
    return Object.assign(Object.create(JobNotes.prototype) as JobNotes, this);
  }

  end(now: Ms): void {
    this.goneAt = now;
    this.noteFindings(NONE, now);
  }

  /** Returns whether one has begun or ended. A span keeps its first message: the last would count only the pods that were left. */
  private noteFindings(findings: readonly FindingSpan[], now: Ms): boolean {
    const hasEnded = ({ code, endedAt }: FindingSpan): boolean => !endedAt && !findings.some((one) => one.code === code);
    const begun = findings.filter(({ code }) => !this.findings.some((span) => span.code === code && !span.endedAt));
    if (begun.length === 0 && !this.findings.some(hasEnded)) return false;
    const spans = this.findings.map((span) => (hasEnded(span) ? { ...span, endedAt: iso(now) } : span));
    this.findings = [...spans, ...begun].slice(-MAX_SPANS);
    return true;
  }

  /** Returns whether a pod or a child has gone. */
  private noteDeletions(changes: readonly Change[], before: Subject, now: Ms): boolean {
    const lost: Member[] = [];
    for (const { old, fresh } of changes) {
      if (old && !fresh) {
        lost.push(this.beforeDeletion?.get(old.uid) ?? old);
        this.beforeDeletion?.delete(old.uid);
      } else if (old && old.deletionAt === undefined && fresh?.deletionAt !== undefined)
        (this.beforeDeletion ??= new Map()).set(old.uid, old);
    }
    if (lost.length === 0) return false;
    const events = groupBy(before.events, ({ about }) => about.uid);
    this.gone = [...this.gone, ...lost.map((member) => ({ member, at: now, events: events.get(member.uid) ?? [] }))];
    return true;
  }
}
