// A job's progress and GPU use, in words.
import type { GpuUse, Progress } from '@/lib/api/diagnosis';
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { JobSummary, Time } from '@/lib/api/jobs';
import { formatCount, formatDuration, formatPace, plural } from '@/lib/util/format';

/** On a large cluster, one round of log reads takes several minutes. */
const OUTDATED_MS = 10 * 60_000;

const losses = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 4 });

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function isOutdated(checkedAt: Time | undefined, now: number): boolean {
  return now - Date.parse(checkedAt ?? '') > OUTDATED_MS;
}

export const isHang = (code: FindingCode): boolean => FINDINGS[code].restsOn === 'logs' && FINDINGS[code].wastesGpus === true;

/** It runs, and its training has hung, diverged or not started. */
export function isHungOrDiverged({ findings }: JobSummary): boolean {
  return findings.some(({ code }) => isHang(code));
}

export function formatShare(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** A bar's first draw says nothing of how far the job has come. */
export const isFirstDraw = ({ step = 0, epoch, isLowerBound }: Progress): boolean => isLowerBound === true && !epoch && step <= 1;

/** From 0 to 1. Steps within one epoch say nothing of the whole run. */
export function shareDone({ step, total, percent, epoch, isLowerBound }: Progress): number | undefined {
  if (percent !== undefined) return percent / 100;
  if (isLowerBound && (step ?? 0) <= 1) return undefined;
  return step !== undefined && total && epoch === undefined ? Math.min(1, step / total) : undefined;
}

function describeStep(progress: Progress): string {
  const { step, total, percent, epoch, isLowerBound } = progress;
  if (isFirstDraw(progress)) return 'step not known';
  if (isLowerBound && epoch !== undefined && step === total) return `past epoch ${epoch}`;
  const steps = step === undefined ? undefined : `step ${formatCount(step)}${total ? ` of ${formatCount(total)}` : ''}`;
  const words = [epoch !== undefined && `epoch ${epoch}`, steps ?? (percent !== undefined && `${Math.floor(percent)}% done`)];
  return `${isLowerBound ? 'at least ' : ''}${words.filter(Boolean).join(', ')}`;
}

function describeLoss({ loss, lossNotFinite }: Progress): string | undefined {
  if (lossNotFinite) return `loss ${lossNotFinite}`;
  if (loss === undefined) return undefined;
  const isExtreme = Math.abs(loss) >= 1e6 || (loss !== 0 && Math.abs(loss) < 1e-4);
  return `loss ${isExtreme ? loss.toExponential(2) : losses.format(loss)}`;
}

/** `Step 417 of 3,600 · 2 h left · loss 1.23`. The time left is given only while the job is known to advance. */
export function describeProgress(job: JobSummary, now: number): string | undefined {
  const { progress } = job;
  if (!progress) return undefined;
  const isOnItsWay = job.state === 'Running' && !isHungOrDiverged(job) && !isOutdated(progress.checkedAt, now);
  const left = isOnItsWay && progress.secondsLeft && `${formatDuration(progress.secondsLeft * 1000)} left`;
  return [capitalised(describeStep(progress)), left, describeLoss(progress)].filter(Boolean).join(' · ') || undefined;
}

/** `No step for 2 min, usually 3 s` */
export function describePause({ seconds, usualSeconds, for: work }: NonNullable<Progress['pause']>): string {
  const length = formatDuration(seconds * 1000);
  if (work) return `${work === 'save' ? 'Saving a checkpoint' : 'Evaluating'}: no step for ${length}`;
  return `No step for ${length}, usually ${formatPace(usualSeconds * 1000)}`;
}

/** `93% in use at 640 W; 1 GPU is idle` */
export function describeGpuUse({ mean, idle, watts, restingSince }: GpuUse): string {
  const use = `${formatShare(mean)} in use${watts === undefined ? '' : ` at ${formatCount(watts)} W`}`;
  return `${restingSince ? 'Not computing: ' : ''}${use}${idle > 0 ? `; ${plural(idle, 'GPU is', 'GPUs are')} idle` : ''}`;
}

const AFTER_RESTART = {
  advancing: 'steps advance again',
  stalled: 'stalled again',
  none: 'no step yet',
  unknown: 'progress not known',
};

/** `Restarted 2 min ago: no step yet`. A job that has paused since, or whose log has not been read for long, is not said to advance. */
export function describeRestart({ restarted, progress }: JobSummary, now: number): string | undefined {
  if (!restarted) return undefined;
  const isPast = restarted.steps === 'advancing' && (progress?.pause || isOutdated(progress?.checkedAt, now));
  return isPast
    ? undefined
    : `Restarted ${formatDuration(now - Date.parse(restarted.at))} ago: ${AFTER_RESTART[restarted.steps]}`;
}
