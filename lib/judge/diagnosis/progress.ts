// How far a job has come, and how long it may pause.
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { Progress } from '@/lib/api/diagnosis';
import { count, fields, list, text, time } from '@/lib/model/objects/loose';
import type { KubeObject, Ms } from '@/lib/model/objects/types';
import { iso, latest, MINUTE, parseDuration } from '@/lib/model/time';
import { byName } from '@/lib/util/words';
import { numberOf } from '../programs/numbers';
import type { JobLogs, PodLog } from './samples';
import type { SampledReading } from '../reading';

export const LEAST_PAUSE = 10 * MINUTE;
const PAUSE_FACTOR = 3;
export const LEAST_ADVANCES = 3;
/** Logs whose last advances are this close report the same step. */
const SAME_TIME = 2 * MINUTE;

const currentLogs = ({ followed, tails }: JobLogs): PodLog[] => [...followed, ...tails].filter(({ previous }) => !previous);

/** The log that says most about the training as it is now. */
export function leadingLog(logs: JobLogs): PodLog | undefined {
  const training = currentLogs(logs).filter(({ track }) => track.all.count > 0 || track.step !== undefined);
  const newest = latest(training.map(({ track }) => track.all.at)) ?? 0;
  const detail = ({ track }: PodLog): number => 2 * Number(track.loss !== undefined) + Number(track.step !== undefined);
  return training
    .filter(({ track }) => (track.all.at ?? newest) >= newest - SAME_TIME)
    .sort(
      (a, b) => detail(b) - detail(a) || b.readAt - a.readAt || (b.track.step ?? 0) - (a.track.step ?? 0) || byName(a.pod, b.pod),
    )[0];
}

/** Infinity for `never`. Undefined if the job does not say, or says something else than a duration. */
export function stallAfterOf(job: KubeObject | undefined): number | undefined {
  const value = job?.labels[ANNOTATIONS.stallAfter]?.trim().toLowerCase();
  return value === 'never' ? Infinity : (value && parseDuration(value)) || undefined;
}

interface Pause {
  /** The last advance in any log. */
  since: Ms;
  /** How often the training has advanced. */
  advances: number;
  longestBefore: number;
  /** After this it is a stall. */
  dueAt: Ms;
  /** After this it is a stall if a rank has logged a fatal error. */
  suspectAt: Ms;
}

/** Undefined if the job has shown no progress, or none with a time. */
export function pauseOf(logs: JobLogs, job: KubeObject | undefined): Pause | undefined {
  const all = currentLogs(logs);
  const training = all.filter(({ track }) => track.all.count > 0);
  const since = latest(all.map(({ track }) => track.all.at));
  if (training.length === 0 || since === undefined) return undefined;
  const given = stallAfterOf(job);
  const limit = (longest: number): number => given ?? Math.max(LEAST_PAUSE, PAUSE_FACTOR * longest);
  const longestBefore = latest(training.map(({ track }) => track.all.longestPause)) ?? 0;
  const quietSince = latest([since, ...all.map(({ wholeSince }) => wholeSince)]) ?? since;
  const allowances = training.map(({ track: { lines, heldBackMs } }) => {
    const byBar = limit(longestBefore) + heldBackMs;
    // Lines of their own are not held back, so a job that prints them need not be waited for as long as its bar.
    return lines.count >= LEAST_ADVANCES ? Math.min(byBar, limit(Math.max(longestBefore, lines.longestPause))) : byBar;
  });
  return {
    since,
    advances: latest(training.map(({ track }) => track.all.count)) ?? 0,
    longestBefore,
    dueAt: quietSince + (latest(allowances) ?? Infinity),
    suspectAt: quietSince + (given ?? LEAST_PAUSE),
  };
}

function lossFields(loss: number | undefined): Pick<Progress, 'loss' | 'lossNotFinite'> {
  if (loss === undefined || Number.isFinite(loss)) return { loss };
  return { lossNotFinite: Number.isNaN(loss) ? 'NaN' : loss > 0 ? 'Infinity' : '-Infinity' };
}

/** Kubeflow Trainer's own report. */
export function reportedProgress(job: KubeObject | undefined): Progress | undefined {
  const status = fields(fields(job?.status).trainerStatus);
  const metrics = new Map(list(status.metrics).map(({ name, value }) => [text(name), numberOf(text(value))]));
  const metric = (...names: string[]): number | undefined =>
    names.map((name) => metrics.get(name)).find((one) => one !== undefined);
  const progress = {
    percent: count(status.progressPercentage),
    secondsLeft: count(status.estimatedRemainingSeconds),
    step: count(metric('current_step', 'currentStep', 'global_step', 'step')),
    total: count(metric('total_steps', 'totalSteps', 'max_steps')),
    ...lossFields(metric('loss', 'train_loss')),
  };
  return Object.values(progress).some((value) => value !== undefined)
    ? { ...progress, at: iso(time(status.lastUpdatedTime)) }
    : undefined;
}

export function progressOf({ subject, context }: SampledReading): Progress | undefined {
  const reported = reportedProgress(subject.job);
  const logs = context.signals?.logs?.value;
  const log = logs && leadingLog(logs);
  if (reported || !log) return reported;
  const { step, total, epoch, loss, secondsLeft, all } = log.track;
  // A count that starts again each epoch says nothing about the end of the training.
  const left = epoch === undefined && secondsLeft !== undefined ? Math.round(secondsLeft) : undefined;
  return {
    step,
    total,
    epoch,
    secondsLeft: left,
    ...lossFields(loss),
    at: iso(all.at),
    checkedAt: iso(log.readAt),
    pod: log.pod.name,
  };
}
