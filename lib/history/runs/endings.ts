// When and why an attempt ended, from all that is known of it now.
import type { FindingCode } from '@/lib/api/findings';
import type { Use } from '@/lib/api/runs';
import type { Ms } from '@/lib/model/objects/types';
import { earliest, MINUTE, SECOND } from '@/lib/model/time';
import type { Fault, Interval, RecordedAttempt, Run, Waste } from '@/lib/sources/dumps/recorded-run';

export interface Ending {
  at: Ms;
  fault?: Fault;
  /** The findings that lasted until then. */
  wastes: Waste[];
  /** The log shows no step in this time before a fault. */
  quiet?: Interval;
}

/** Any other finding that wastes GPUs is a stall while the job is live. */
export const USE_OF: Partial<Record<FindingCode, Use>> = {
  'training-not-started': 'starting',
  'partial-gang': 'starting',
  'stuck-initializing': 'starting',
  'start-stalled': 'starting',
  'completion-not-recorded': 'afterEnd',
  'failure-not-recorded': 'afterEnd',
  'sidecar-blocks-completion': 'afterEnd',
  'orphaned-pods': 'afterEnd',
};

/** Times from a bar or a pod are in whole seconds. */
export const SLACK = 5 * SECOND;
/** With no step to go by, a finding that began this soon before the end led to it. */
const LEADS_TO_END_WITHIN = 30 * MINUTE;
const QUIET_FACTOR = 3;

/** A hang that ends in a timeout began as a stall, and the failure's logs may say more about it. */
function faultOf(
  { fault }: RecordedAttempt,
  end: Ms,
  waste: Waste | undefined,
  next: RecordedAttempt | undefined,
): Fault | undefined {
  // The kubelet restarts only a container that has stopped by itself.
  if (!waste) return fault ?? (next?.startedBy === 'kubelet' ? { at: end, cause: 'unknown' } : undefined);
  const known = [fault, waste.fault].find((one) => one && one.cause !== 'unknown') ?? fault ?? waste.fault;
  // The pause of a crash loop is found to be a stall only later.
  const finding = fault && (waste.raisedAt ?? 0) > end + SLACK ? undefined : waste.code;
  return { ...known, at: Math.min(waste.from, fault?.at ?? Infinity), finding };
}

export function endingOf(attempt: RecordedAttempt, next: RecordedAttempt | undefined, run: Run): Ending | undefined {
  const { startedAt, endedAt, quietUntil = 0, marks } = attempt;
  if (endedAt === undefined) return undefined;
  const last = marks.at(-1);
  // A pod trains on during its shutdown period.
  const at = Math.min(Math.max(endedAt, last?.at ?? 0), next?.startedAt ?? Infinity);
  const lastsToEnd = ({ code, from, to = Infinity }: Waste): boolean =>
    code === 'loss-not-finite'
      ? to >= (last?.at ?? at) - SLACK
      : to >= at || from >= (last?.at ?? at - LEADS_TO_END_WITHIN) - SLACK;
  const wastes = run.wastes
    .filter(({ code, gpus, from }) => gpus === undefined && USE_OF[code] !== 'afterEnd' && from >= startedAt - SLACK && from < at)
    .filter(lastsToEnd);
  const fault = faultOf(attempt, at, wastes[0], next);
  const quietEnd = Math.min(at, quietUntil);
  const isQuiet = fault && last && quietEnd - last.at > Math.max(SLACK, QUIET_FACTOR * (last.gap ?? Infinity));
  if (!isQuiet) return { at, fault, wastes };
  return { at, fault: { ...fault, at: earliest([fault.at, last.at]) ?? at }, wastes, quiet: [last.at, quietEnd] };
}
