// What the server remembers about one run of a job between two writes of its record.
import type { Diagnosis } from '@/lib/api/diagnosis';
import type { FindingSpan, PastAction } from '@/lib/api/history';
import type { JobSummary } from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import { bestDiagnosis } from '@/lib/judge/diagnosis/best';
import { resourcesBehind } from '@/lib/model/catalog';
import type { Verdict } from '@/lib/judge/judge';
import { isFinished } from '@/lib/model/job';
import type { Fields } from '@/lib/model/objects/loose';
import type { Member, Ms } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import { summaryOf } from '@/lib/judge/views/summary';
import type { RecordedLog, SampledFinding } from '@/lib/sources/dumps/record';
import { resourcesIn } from '@/lib/fleet/verdicts';
import { WENT_WITH_JOB_MS, type Gone, type Notes } from './assemble';

const MAX_SPANS = 200;

const areSame = (old: readonly Member[], members: readonly Member[]): boolean =>
  old.length === members.length &&
  old.every(({ uid, deletionAt }, index) => uid === members[index]?.uid && deletionAt === members[index].deletionAt);

const lackingIn = ({ subject: { kind }, reading }: Verdict): string[] =>
  resourcesBehind(kind).filter((resource) => resource !== kind.resource && (reading?.context.lacks(resource) ?? true));

function sampledIn({ findings }: Verdict): SampledFinding[] | undefined {
  const sampled = findings.flatMap(({ code, since, message, evidence = [], rule, nextStep, command, sample, idle = [] }) =>
    sample ? { code, since, message, evidence, rule, nextStep, command, sample, idle: idle.map(({ uid }) => uid) } : [],
  );
  return sampled.length > 0 ? sampled : undefined;
}

export class Run implements Notes {
  subject: Subject;
  lacking: readonly string[];
  diagnosis?: Diagnosis;
  gone: Gone[] = [];
  findings: FindingSpan[];
  sampled?: SampledFinding[];
  actions: PastAction[] = [];
  logs: RecordedLog[] = [];
  wholeJob?: Fields;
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
    this.lacking = lackingIn(verdict);
    this.diagnosis = verdict.diagnosis;
    this.findings = summary.findings.map((finding) => ({ ...finding }));
  }

  get isOver(): boolean {
    return isFinished(this.summary.state) || this.goneAt !== undefined || this.subject.job?.deletionAt !== undefined;
  }

  /** Returns whether one of its pods or children has gone. */
  see(verdict: Verdict, summary: JobSummary, restsOn: readonly string[], now: Ms): boolean {
    const { subject, diagnosis } = verdict;
    const before = this.subject;
    this.noteFindings(summary, now);
    this.sampled = sampledIn(verdict);
    // The progress of a job that has ended is no longer followed.
    this.summary = summary.progress || !this.summary.progress ? summary : { ...summary, progress: this.summary.progress };
    this.subject = subject;
    this.lacking = lackingIn(verdict);
    if (restsOn.some((resource) => !this.restsOn.includes(resource))) this.restsOn = [...new Set([...this.restsOn, ...restsOn])];
    this.diagnosis = this.isOver ? bestDiagnosis(diagnosis, this.diagnosis) : diagnosis;
    if (!this.isOver && this.gone.length > 0) this.gone = this.gone.filter(({ at }) => now - at <= WENT_WITH_JOB_MS);
    return !(areSame(before.pods, subject.pods) && areSame(before.children, subject.children)) && this.noteDeletions(before, now);
  }

  end(now: Ms): void {
    this.goneAt = now;
    this.noteFindings({ findings: [] }, now);
  }

  private noteFindings({ findings }: Pick<JobSummary, 'findings'>, now: Ms): void {
    if (findings.length + this.findings.length === 0) return;
    // A span keeps its first message. The last would count only the pods that were left as it ended.
    const updated = this.findings.map((span) =>
      span.endedAt || findings.some(({ code }) => code === span.code) ? span : { ...span, endedAt: iso(now) },
    );
    const begun = findings.filter(({ code }) => !updated.some((span) => span.code === code && !span.endedAt));
    this.findings = [...updated, ...begun].slice(-MAX_SPANS);
  }

  private noteDeletions(before: Subject, now: Ms): boolean {
    const present = new Map([...this.subject.children, ...this.subject.pods].map((member) => [member.uid, member]));
    const events = groupBy(before.events, ({ about }) => about.uid);
    const count = this.gone.length;
    for (const old of [...before.children, ...before.pods]) {
      const member = present.get(old.uid);
      if (member?.deletionAt !== undefined && old.deletionAt === undefined) (this.beforeDeletion ??= new Map()).set(old.uid, old);
      if (member) continue;
      this.gone.push({ member: this.beforeDeletion?.get(old.uid) ?? old, at: now, events: events.get(old.uid) ?? [] });
      this.beforeDeletion?.delete(old.uid);
    }
    return this.gone.length > count;
  }
}
