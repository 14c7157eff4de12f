// Keeps one job's run up to date with its verdicts. The cost of a change is that of the pods that changed.
import type { FindingCode } from '@/lib/api/findings';
import { leadingLog } from '@/lib/judge/diagnosis/live-logs';
import { reportedProgress } from '@/lib/judge/diagnosis/reported-progress';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import { workEndedAt } from '@/lib/judge/findings/waste-date';
import type { Verdict } from '@/lib/judge/judge';
import type { SampledReading } from '@/lib/judge/reading';
import { isFinished } from '@/lib/model/job';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { gpusHeldBy, hasSucceeded, isActive, occupiesNode, wasStopped } from '@/lib/model/pods';
import type { Subject } from '@/lib/model/subject';
import { earliest, latest, MINUTE, SECOND } from '@/lib/model/time';
import type { Run } from '@/lib/sources/dumps/recorded-run';
import { changesBetween, type Change } from '../changes';
import { endAttempt, momentsOf, noteMoments, noteRestartEvent } from './attempts';
import { Faults } from './faults';
import { addHeld, heldNow, leftAt, noteHeld, placedAt } from './held';
import { addMark, noteLog } from './steps';
import { noteWastes } from './wastes';

interface Times {
  now: Ms;
  /** Of the pods that no longer exist. */
  goneAt: Ms;
  isUnseen: boolean;
}

export const newRun = (): Run => ({ seenUntil: 0, pods: 0, held: [], watched: [], attempts: [], wastes: [] });

export class FollowedRun {
  /** As last seen. */
  subject?: Subject;
  /** It rises whenever the run may have changed. */
  version = 0;
  readonly faults: Faults;
  /** The last reading of the log that shows the steps. */
  stepsIn?: { podUid: string; readAt: Ms };

  constructor(readonly run: Run = newRun()) {
    this.faults = new Faults(run);
  }

  /**
   * `shown` are the findings of its row. What has gone while the data was stale is dated `lastLiveAt`.
   * Returns whether there is news that its pods could not tell again.
   */
  see(verdict: Verdict, shown: readonly { code: FindingCode }[], now: Ms, lastLiveAt = now): boolean {
    const { run } = this;
    const { subject, reading, error } = verdict;
    if (!reading || error !== undefined) return false;
    const story = this.story();
    const changes = this.subject ? changesBetween(this.subject.pods, subject.pods) : this.catchUp(subject);
    this.subject = subject;
    this.version += 1;
    // A pod's deletion can be seen after the start of the pod that replaces it.
    const placings = changes.map(({ old, fresh }) => (fresh?.node && !old?.node ? placedAt(fresh) : undefined));
    const goneAt = earliest([lastLiveAt, ...placings.filter((at) => at !== undefined && at >= run.seenUntil - MINUTE)]) ?? now;
    noteHeld(run.held, changes, subject.pods, now, goneAt);
    if (subject.job) this.noteAttempts(changes, verdict, reading, { now, goneAt, isUnseen: lastLiveAt < now });
    else this.endWork(now);
    this.noteSteps(reading);
    const hasOtherWastes = noteWastes(run, verdict, shown, now, lastLiveAt);
    run.seenUntil = Math.max(run.seenUntil, lastLiveAt);
    return hasOtherWastes || story !== this.story();
  }

  /** The job is gone. Pods that outlive it go on with this run, as orphans. */
  end(at: Ms): void {
    const { run } = this;
    const now = Math.max(at, run.seenUntil, run.held.at(-1)?.[0] ?? 0);
    addHeld(run.held, now, -heldNow(run.held));
    for (const waste of run.wastes) waste.to ??= now;
    this.endWork(now);
    run.seenUntil = now;
    this.version += 1;
  }

  /** It shares its parts with the run, and so changes with it. */
  asOf(now: Ms): Run {
    const { run, subject } = this;
    return subject ? { ...run, seenUntil: Math.max(now, run.seenUntil), pods: subject.pods.filter(occupiesNode).length } : run;
  }

  /** For the last lines of logs that are read for the record, and not by the sampler. */
  addLastLines(withSteps: readonly PodLog[], failed: readonly PodLog[]): void {
    const leading = leadingLog({ followed: withSteps.map((log) => ({ ...log, previous: false })), tails: [] });
    for (const log of withSteps) if (log.pod.uid === leading?.pod.uid) noteLog(this.run, log);
    this.faults.addLogs(failed);
    this.version += 1;
  }

  private story(): string {
    const { attempts, endedAt: workEnd } = this.run;
    const { startedBy, startedAt, endedAt, fault, marks } = attempts.at(-1) ?? {};
    const isPlain = attempts.length <= 1 && !fault && (endedAt === undefined || workEnd !== undefined);
    return isPlain
      ? ''
      : `${startedBy} ${startedAt} ${endedAt} ${fault?.message} ${attempts.at(-2)?.fault?.message} ${marks?.length === 0}`;
  }

  /** Takes up a run from its record, or a new one. A pod that has gone since then counts until it was last seen. */
  private catchUp({ pods }: Subject): Change<Pod>[] {
    const { run } = this;
    const seenUntil = run.seenUntil - (run.seenUntil % SECOND);
    const asThen = (pod: Pod): Pod | undefined => {
      if (pod.node === undefined || (placedAt(pod) ?? Infinity) > seenUntil) return undefined;
      return (leftAt(pod) ?? Infinity) <= seenUntil ? pod : { ...pod, phase: 'Running' };
    };
    const changes = pods.map((fresh) => ({ old: asThen(fresh), fresh }));
    const then = changes.flatMap(({ old }) => (old && occupiesNode(old) ? old : []));
    addHeld(run.held, run.seenUntil, gpusHeldBy(then) - heldNow(run.held));
    for (const waste of run.wastes) waste.to ??= run.seenUntil;
    const last = run.attempts.at(-1);
    const stillThere = changes.filter(({ old }) => old && (occupiesNode(old) || leftAt(old) === seenUntil));
    if (last && (last.interruptedAt ?? last.endedAt) === undefined && stillThere.length < run.pods)
      Object.assign(last, { interruptedAt: seenUntil, isEndUnseen: true });
    return changes;
  }

  private noteAttempts(
    changes: readonly Change<Pod>[],
    verdict: Verdict,
    reading: SampledReading,
    { now, goneAt, isUnseen }: Times,
  ): void {
    const { run } = this;
    const { model, subject, workload } = reading;
    const moments = changes.flatMap(({ old, fresh }) => {
      const pod = fresh ?? old;
      return pod ? momentsOf(pod, reading, fresh ? undefined : goneAt - (goneAt % SECOND)) : [];
    });
    const open = run.attempts.at(-1);
    if (open && isUnseen && open.interruptedAt === undefined && changes.some(({ fresh }) => !fresh)) open.isEndUnseen = true;
    if (
      open &&
      changes.some(({ fresh }) => fresh?.uid === this.stepsIn?.podUid && fresh && hasSucceeded(fresh) && !wasStopped(fresh))
    )
      open.isCountOver = true;
    noteMoments(run, moments, reading);
    const hasEnded = isFinished(model.state) || model.state === 'Finishing' || model.isDormant;
    if (hasEnded || subject.job?.deletionAt !== undefined)
      this.endWork(earliest([hasEnded ? workEndedAt(reading) : undefined, subject.job?.deletionAt, now]) ?? now);
    else run.endedAt = undefined;
    const last = run.attempts.at(-1);
    if (last) noteRestartEvent(last, reading, now);
    if (last?.interruptedAt !== undefined) {
      if (model.suspendAsked || model.state === 'Suspended') last.stoppedBy ??= workload?.active ? 'queue' : 'person';
      if (last.stoppedBy === 'queue')
        last.fault ??= { at: last.interruptedAt, cause: 'evicted', message: 'Its queue evicted it.' };
      if (!subject.pods.some((pod) => isActive(pod) && pod.node !== undefined)) endAttempt(last, now);
    }
    this.faults.see(verdict, reading, latest(moments.map(({ is, at }) => (is === 'stopped' ? at : undefined))), now);
  }

  private endWork(at: Ms): void {
    const { run } = this;
    const last = run.attempts.at(-1);
    run.endedAt = Math.max(Math.min(run.endedAt ?? at, at), last?.startedAt ?? 0);
    if (last) endAttempt(last, run.endedAt);
  }

  private noteSteps({ context, subject }: SampledReading): void {
    const { run } = this;
    const last = run.attempts.at(-1);
    const reported = reportedProgress(subject.job);
    const reportedAt = Date.parse(reported?.at ?? '');
    if (last && reportedAt > (last.marks.at(-1)?.at ?? last.startedAt)) {
      const wasAwaited = run.seenUntil > last.startedAt - MINUTE && reportedAt > context.clock.now - MINUTE;
      if (last.marks.length === 0 && wasAwaited) last.startingUntil = reportedAt;
      addMark(run, last, { at: reportedAt, step: reported?.step, total: reported?.total });
    }
    const logs = reported ? undefined : context.signals?.logs?.value;
    // With no step in any, it is known only that none had one when the first of them was read.
    const leading = logs && (leadingLog(logs) ?? logs.followed.toSorted((a, b) => a.readAt - b.readAt)[0]);
    if (!leading || (leading.readAt === this.stepsIn?.readAt && leading.pod.uid === this.stepsIn.podUid)) return;
    noteLog(run, leading);
    this.stepsIn = { podUid: leading.pod.uid, readAt: leading.readAt };
  }
}
