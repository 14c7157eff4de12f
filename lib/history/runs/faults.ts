// Why each attempt ended. A job that goes on after a failure has no diagnosis of its own, so one is made here.
import type { Diagnosis, DiagnosisSummary } from '@/lib/api/diagnosis';
import type { FindingCode } from '@/lib/api/findings';
import type { Trouble } from '@/lib/api/runs';
import { bestDiagnosis } from '@/lib/judge/diagnosis/best';
import { diagnoseInterruption, hasFailure } from '@/lib/judge/diagnosis/diagnose';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { Verdict } from '@/lib/judge/judge';
import type { SampledReading } from '@/lib/judge/reading';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Fault, RecordedAttempt, Run } from '@/lib/sources/dumps/recorded-run';

/** Pods go on failing after the first, and their logs are read later still. */
const EXPLAINED_WITHIN = 2 * MINUTE;
const LOGS_COME_WITHIN = 10 * SECOND;

interface Inquiry {
  attempt: RecordedAttempt;
  openedAt: Ms;
  /** As things were when a pod last stopped. */
  reading: SampledReading;
  /** By the pod's uid. */
  tails: Map<string, PodLog>;
  best?: Diagnosis;
}

/** These stop a run, with or without a diagnosis. */
export const FAULT_FINDINGS: readonly FindingCode[] = ['training-stalled', 'loss-not-finite', 'training-not-started'];

export const isFault = ({ cause, finding }: Trouble): boolean =>
  cause !== undefined || (finding !== undefined && FAULT_FINDINGS.includes(finding));

export function faultIn(diagnosis: DiagnosisSummary, at: Ms): Fault {
  const { cause, pod, node, blamesNode, message, fromLogs, certainty } = diagnosis;
  return { at, cause, pod, node, blamesNode, message, fromLogs: certainty === 'certain' ? undefined : fromLogs };
}

const stopOf = ({ interruptedAt, endedAt }: RecordedAttempt): Ms | undefined => interruptedAt ?? endedAt;

/** The next attempt can begin within the same second. */
function stoppedAround(attempts: readonly RecordedAttempt[], at: Ms): RecordedAttempt | undefined {
  const place = attempts.findLastIndex(({ startedAt }) => startedAt <= at);
  const [before, attempt] = [attempts[place - 1], attempts[place]];
  if (attempt && stopOf(attempt) !== undefined) return attempt;
  return attempt?.startedAt === at ? before : undefined;
}

export class Faults {
  private inquiry?: Inquiry;
  private areLogsPending = false;

  constructor(private readonly run: Run) {}

  /** The logs of failed containers would help. */
  get needsLogs(): boolean {
    return this.inquiry !== undefined;
  }

  /** The cause of the last one may still change. */
  isPending(now: Ms): boolean {
    const { openedAt = -Infinity, tails } = this.inquiry ?? {};
    return this.areLogsPending || (tails?.size === 0 && now < openedAt + LOGS_COME_WITHIN);
  }

  /** `stoppedAt` is the last stop that the changed pods tell of. */
  see({ diagnosis, findings }: Verdict, reading: SampledReading, stoppedAt: Ms | undefined, now: Ms): void {
    const failure = diagnosis && hasFailure(reading, findings) ? diagnosis : undefined;
    const last = this.run.attempts.at(-1);
    this.areLogsPending = failure?.logsPending === true;
    const hasSucceeded = reading.model.state === 'Succeeded';
    if (failure || hasSucceeded || now > (this.inquiry?.openedAt ?? now) + EXPLAINED_WITHIN) this.inquiry = undefined;
    if (failure) this.noteFailure(failure, now);
    else if (hasSucceeded) delete last?.fault;
    else if (stoppedAt !== undefined) this.inquire(stoppedAround(this.run.attempts, stoppedAt), reading, now);
  }

  addLogs(logs: readonly PodLog[]): void {
    for (const log of logs) this.inquiry?.tails.set(log.pod.uid, log);
    if (this.inquiry && logs.length > 0) explain(this.inquiry);
  }

  private noteFailure(failure: Diagnosis, now: Ms): void {
    const { run } = this;
    const failedAt = Math.min(Date.parse(failure.at ?? '') || now, now);
    const attempt = run.endedAt === undefined ? stoppedAround(run.attempts, failedAt) : run.attempts.at(-1);
    if (run.attempts.length === 0) run.fault = faultIn(failure, run.fault?.at ?? failedAt);
    // The pods that showed the cause may have gone since, and their logs are not read at once after a restart of the server.
    const isWorse = (failure.cause === 'unknown' || failure.logsPending) && attempt?.fault?.fromLogs;
    if (attempt && !isWorse && (failure.cause !== 'unknown' || (attempt.fault?.cause ?? 'unknown') === 'unknown'))
      attempt.fault = faultIn(failure, stopOf(attempt) ?? failedAt);
  }

  /** Once a job is told to stop, its pods fail for the loss of their peers. */
  private inquire(attempt: RecordedAttempt | undefined, reading: SampledReading, now: Ms): void {
    if (attempt && this.inquiry?.attempt === attempt) this.inquiry.reading = reading;
    else if (attempt && !attempt.fault && !attempt.stoppedBy)
      this.inquiry = { attempt, reading, openedAt: now, tails: new Map() };
    else return;
    explain(this.inquiry);
  }
}

function explain(inquiry: Inquiry): void {
  const { attempt, reading, tails } = inquiry;
  const at = attempt.interruptedAt;
  const found = at === undefined ? undefined : diagnoseInterruption(reading, at, [...tails.values()]);
  // A container's status still shows the failure that ended the attempt before.
  const isEarlier = Date.parse(found?.at ?? '') <= attempt.startedAt && at !== attempt.startedAt;
  inquiry.best = bestDiagnosis(isEarlier ? undefined : found, inquiry.best);
  if (inquiry.best && at !== undefined) attempt.fault = faultIn(inquiry.best, at);
}
