// What stops automatic clean-up until a restart: repeated failures, or recreated pods.
import type { ActionName, ActionResult } from '@/lib/api/actions';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import { isActive } from '@/lib/model/pods';
import { HOUR } from '@/lib/model/time';
import { WITHDRAWN } from '../write';

const MAX_FAILURES = 3;

interface PastCleanUp {
  at: Ms;
  /** The uids of the pods that the job had then. */
  pods: ReadonlySet<string>;
}

/** A controller that is down is why a completion is not recorded. That says nothing against the clean-up of other jobs. */
export function waitsForController(action: ActionName, { outcome, steps }: ActionResult, now: Verdict | undefined): boolean {
  const isFinishing = outcome === 'unconfirmed' && now?.reading?.model.state === 'Finishing';
  return action === 'complete' && (isFinishing || steps.some(({ detail }) => detail === WITHDRAWN));
}

export class Brake {
  /** It names no job, because every viewer is told. */
  stoppedBecause?: string;
  /** By the job's uid. */
  private readonly runs = new Map<string, PastCleanUp>();
  private failures = 0;

  hasRunOn(uid: string | undefined): boolean {
    return this.runs.has(uid ?? '');
  }

  noteRun({ subject: { job, pods } }: Verdict, now: Ms): void {
    for (const [uid, { at }] of this.runs) if (at <= now - HOUR) this.runs.delete(uid);
    if (job) this.runs.set(job.uid, { at: now, pods: new Set(pods.map(({ uid }) => uid)) });
  }

  noteResult(isDone: boolean): void {
    this.failures = isDone ? 0 : this.failures + 1;
    if (this.failures >= MAX_FAILURES) this.stoppedBecause ??= `${MAX_FAILURES} runs in a row did not succeed`;
  }

  /** New pods are normal in a job that a person has resumed or revived. */
  notePods({ subject: { job, pods }, reading }: Verdict): void {
    const run = this.runs.get(job?.uid ?? '');
    if (!run || !job) return;
    const hasNewPods = pods.some((pod) => isActive(pod) && !run.pods.has(pod.uid));
    if (hasNewPods && reading?.live) this.runs.set(job.uid, { ...run, pods: new Set(pods.map(({ uid }) => uid)) });
    else if (hasNewPods && reading?.model.state !== 'Suspended')
      this.stoppedBecause ??= 'pods were recreated after it deleted them';
  }
}
