// Since when a job has not advanced, and when that becomes a stall.
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { KubeObject, Ms } from '@/lib/model/objects/types';
import { latest, MINUTE, parseDuration } from '@/lib/model/time';
import type { SampledReading } from '../reading';
import { gpuWorkOf, type GpuWork } from './gpu-use';
import { currentLogs, steppedAtIn } from './live-logs';
import { ROUNDING_MS } from './log/losses';
import { medianOf } from './log/pace';
import { SIDE_WORK_MAY_TAKE } from './log/stages';
import { isHeld, LEAST_ADVANCES, type Track } from './log/track';
import type { JobLogs, PodLog } from './samples';

export const LEAST_PAUSE = 10 * MINUTE;
export const PAUSE_FACTOR = 3;
/** A pause this long, and twice the usual one, is shown. It is a stall if the GPUs rest too. */
export const SHORT_PAUSE = 2 * MINUTE;
const SHORT_FACTOR = 2;

/** Infinity for `never`. Undefined if the job does not say, or says something else than a duration. */
export function stallAfterOf(job: KubeObject | undefined): number | undefined {
  const value = job?.labels[ANNOTATIONS.stallAfter]?.trim().toLowerCase();
  return value === 'never' ? Infinity : (value && parseDuration(value)) || undefined;
}

export interface Pause {
  /** The last advance in any log. Where only the GPUs show it, when they began to rest. */
  since: Ms;
  hasTrained: boolean;
  longestBefore: number;
  /** The usual time between two advances that reach the log. Absent if the logs show no rhythm. */
  usualMs?: number;
  /** After this the row shows it. */
  shownAt: Ms;
  /** After this it is a stall. Infinity if nothing could show one. */
  dueAt: Ms;
  /** What makes it one at that time. */
  dueBy: 'log' | 'logAndGpus' | 'gpus';
  /** After this it is a stall if a rank has logged a fatal error. */
  suspectAt: Ms;
  /** How much longer the logs take to show a hang than if each step came at once. Infinity if they never would. */
  delayMs: number;
  /** Announced since the last step, and not ended. */
  sideWork?: Track['sideWork'];
  gpus?: GpuWork;
}

const comesInLines = ({ lines }: Track): boolean => lines.count >= LEAST_ADVANCES;

const comesInPieces = ({ bar }: Track): boolean => (bar?.draws ?? 0) >= LEAST_ADVANCES;

/** How long this log may show no advance while the job is well. */
function allowanceOf(track: Track, longest: number, given: number | undefined): number {
  const limit = (pause: number): number => given ?? Math.max(LEAST_PAUSE, PAUSE_FACTOR * pause);
  // A bar that slows down takes longer to fill a piece, so no annotation shortens the wait for one.
  const forPiece = (fillMs: number): number => Math.max(Math.max(LEAST_PAUSE, limit(longest)) + fillMs, PAUSE_FACTOR * fillMs);
  // Other work that has split the pauses between the lines may end before the training does.
  const { longestPause, lastPauses } = track.lines;
  const byLines = comesInLines(track) ? limit(Math.max(longest, longestPause, medianOf(lastPauses) ?? 0)) : Infinity;
  const byBar = comesInPieces(track) ? forPiece(track.doneAt === undefined ? track.heldBackMs : 0) : Infinity;
  return Math.max(Math.min(byLines, byBar), track.otherHeldBackMs ? forPiece(track.otherHeldBackMs) : 0);
}

function usualOf(track: Track): number | undefined {
  const byLines = comesInLines(track) ? (medianOf(track.lines.lastPauses) ?? Infinity) : Infinity;
  const usual = Math.min(byLines, comesInPieces(track) && isHeld(track) ? track.heldBackMs : Infinity);
  return Number.isFinite(usual) ? Math.max(usual, track.otherHeldBackMs ?? 0) : undefined;
}

/** One rank may announce it, and another print the steps. */
function sideWorkIn(logs: readonly PodLog[], quietSince: Ms): Track['sideWork'] {
  const steppedAt = steppedAtIn(logs);
  const all = logs.flatMap(({ track }) => track.sideWork ?? []);
  const current = all.filter(({ at }) => at >= steppedAt - ROUNDING_MS && at <= quietSince + SIDE_WORK_MAY_TAKE);
  return current.sort((a, b) => b.at - a.at)[0];
}

/** A bar with no loss that another log has since passed was left behind at the start. */
function trainingIn(logs: readonly PodLog[]): Track[] {
  const tracks = logs.flatMap(({ track }) => (track.all.count > 0 && track.all.at !== undefined ? track : []));
  const lossAt = latest(tracks.map(({ loss, all }) => (loss === undefined ? undefined : all.at))) ?? 0;
  return tracks.filter(({ loss, all }) => loss !== undefined || (all.at ?? 0) >= lossAt - LEAST_PAUSE);
}

/** A server draws bars as it loads its model, and then has no steps. An annotation says that it trains. */
export function mayBeServer({ subject: { kind, job } }: SampledReading, logs: JobLogs): boolean {
  if (!kind.staysUp || stallAfterOf(job) || job?.labels[ANNOTATIONS.progressPattern]) return false;
  return !currentLogs(logs).some(({ track: { loss, step = Infinity, total = 0 } }) => loss !== undefined || step < total);
}

/** Undefined if neither the logs nor the GPUs have shown the job at work, with a time. */
export function pauseOf(logs: JobLogs, reading: SampledReading): Pause | undefined {
  if (mayBeServer(reading, logs)) return undefined;
  const all = currentLogs(logs);
  const tracks = trainingIn(all);
  const gpus = gpuWorkOf(reading);
  // With no step in the log, GPUs that are only idle may be waiting for work on the CPUs.
  const rest = gpus?.state === 'resting' && (tracks.length > 0 || gpus.waitsInCollective) ? gpus : undefined;
  const advancedAt = latest(all.map(({ track }) => track.all.at));
  const since = tracks.length > 0 ? advancedAt : rest && latest([rest.since, advancedAt]);
  if (since === undefined) return undefined;

  const given = stallAfterOf(reading.subject.job);
  const quietSince = latest([since, ...all.map(({ wholeSince }) => wholeSince)]) ?? since;
  const longestBefore = latest(tracks.map((track) => track.all.longestPause)) ?? 0;
  const allowance = latest(tracks.map((track) => allowanceOf(track, longestBefore, given)).filter(Number.isFinite)) ?? Infinity;
  const usualMs = latest(tracks.map(usualOf));
  const shownAt = quietSince + Math.max(SHORT_PAUSE, SHORT_FACTOR * (usualMs ?? Infinity));
  const limit = given ?? Math.max(LEAST_PAUSE, PAUSE_FACTOR * longestBefore);
  const byRareSteps = given ? 0 : PAUSE_FACTOR * (usualMs ?? 0) - LEAST_PAUSE;

  const byLog = quietSince + Math.max(allowance, gpus?.state === 'working' && !given ? SIDE_WORK_MAY_TAKE : 0);
  const byBoth = rest && !given ? Math.max(shownAt, quietSince + SHORT_FACTOR * longestBefore) : Infinity;
  const byGpus = rest ? Math.max(rest.since, since) + (given ?? LEAST_PAUSE) : Infinity;
  const soonest = Math.min(byLog, byBoth, byGpus);
  const dueBy = soonest === byLog ? 'log' : soonest === byBoth ? 'logAndGpus' : 'gpus';
  const sideWork = sideWorkIn(all, quietSince);
  const { at: begunAt = -Infinity, endedAt } = sideWork ?? {};
  return {
    // The job worked for as long as its GPUs did, whatever its log holds back.
    since: rest && dueBy === 'gpus' ? Math.max(since, rest.since) : since,
    hasTrained: tracks.length > 0,
    longestBefore,
    usualMs,
    shownAt,
    dueAt: endedAt ? soonest + Math.max(0, endedAt - quietSince) : Math.max(soonest, begunAt + SIDE_WORK_MAY_TAKE),
    dueBy,
    suspectAt: quietSince + (given ?? LEAST_PAUSE),
    delayMs: Number.isFinite(allowance) ? Math.max(allowance - limit, byRareSteps, quietSince - since) : Infinity,
    sideWork: endedAt ? undefined : sideWork,
    gpus,
  };
}
