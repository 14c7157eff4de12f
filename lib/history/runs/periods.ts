// What a run did at each time, as its attempts and findings show, and which incident each loss belongs to.
import type { FindingCode } from '@/lib/api/findings';
import type { Use } from '@/lib/api/runs';
import { ORDINARY_GAP, type Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Fault, RecordedAttempt, Run, RunIncident, Waste } from '@/lib/sources/dumps/recorded-run';
import { furthestIn, legsOf, markAt } from './legs';

export interface Period {
  from: Ms;
  to: Ms;
  use: Use;
  incident?: RunIncident;
  /** A finding or the job's status shows it, so it holds also where nobody watched. */
  isProven?: boolean;
  /** Absent for all that the job held. */
  gpus?: number;
}

export interface Ending {
  at?: Ms;
  fault?: Fault;
}

export interface Story {
  /** In order. Time between them is not known. */
  periods: Period[];
  /** They go before `periods`, and may overlap. */
  wastes: Period[];
  incidents: RunIncident[];
  /** One for each attempt. */
  endings: Ending[];
  stepsRedone: number;
  /** The furthest good step. */
  reached?: Mark;
}

const USE_OF: Partial<Record<FindingCode, Use>> = {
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
const SLACK = 5 * SECOND;
/** In a log that shows no steps, an attempt that ends sooner than this has not recovered from the fault before it. */
const CRASH_LOOP = 30 * MINUTE;
const QUIET_FACTOR = 3;

const incidentOf = ({ message, ...fault }: Fault): RunIncident => fault;

function endOf({ endedAt, marks }: RecordedAttempt, next: RecordedAttempt | undefined): Ms | undefined {
  return endedAt && Math.min(Math.max(endedAt, marks.at(-1)?.at ?? 0), next?.startedAt ?? Infinity);
}

/** A hang that ends in a timeout began as a stall, and the failure's logs may say more about it. */
function faultOf(
  { fault }: RecordedAttempt,
  end: Ms,
  waste: Waste | undefined,
  next: RecordedAttempt | undefined,
): Fault | undefined {
  // Only a person's restart is known to need no fault.
  if (!waste) return fault ?? (next && next.startedBy !== 'person' ? { at: end, cause: 'unknown' } : undefined);
  const known = [fault, waste.fault].find((one) => one && one.cause !== 'unknown') ?? fault ?? waste.fault;
  return { ...known, at: Math.min(waste.from, fault?.at ?? Infinity), finding: waste.code };
}

export function storyOf(run: Run, now: Ms): Story {
  const { attempts, origin, endedAt: workEnd = Infinity } = run;
  const story: Story = { periods: [], wastes: [], incidents: [], endings: [], stepsRedone: 0, reached: origin?.reached };
  const begin = (incident: RunIncident): RunIncident => (story.incidents.push(incident), incident);
  const add = (from: Ms, to: Ms, use: Use, incident?: RunIncident): void => {
    const start = Math.max(from, story.periods.at(-1)?.to ?? 0);
    if (Math.min(to, workEnd) > start) story.periods.push({ from: start, to: Math.min(to, workEnd), use, incident });
  };
  const ofWaste = new Map<Waste, RunIncident>();
  let behind = origin?.fault && begin({ ...incidentOf(origin.fault), of: origin.uid });
  let showsSteps = origin?.reached !== undefined;

  for (const [place, attempt] of attempts.entries()) {
    const { startedAt, runningAt, startingUntil = 0, quietUntil = 0, marks } = attempt;
    const next = attempts[place + 1];
    const [first, second, last] = [marks[0], marks[1], marks.at(-1)];
    const end = endOf(attempt, next);
    const until = end ?? now;
    showsSteps ||= first !== undefined;

    // With steps far apart in the log, the time before the first of them holds some training too.
    const rareSteps = second?.gap !== undefined && second.gap > ORDINARY_GAP ? second.gap : 0;
    const started = showsSteps ? Math.min(startingUntil, (first?.at ?? Infinity) - rareSteps) : 0;
    add(startedAt, Math.min(until, first?.at ?? Infinity, Math.max(runningAt ?? Infinity, started)), 'starting', behind);
    if (first && behind && startingUntil >= first.at) behind.recoveredAt ??= first.at;

    const { legs, stepsRedone, reached } = legsOf(marks, story.reached);
    for (const { from, to, use } of legs) add(from, to, use, use === 'redone' ? behind : undefined);
    story.stepsRedone += stepsRedone;

    const lastsToEnd = ({ code, from, to = Infinity, gpus }: Waste): boolean =>
      gpus === undefined &&
      USE_OF[code] !== 'afterEnd' &&
      from >= startedAt - SLACK &&
      from < Math.min(until, workEnd) &&
      (code === 'loss-not-finite'
        ? to >= (last?.at ?? until) - SLACK
        : from >= (last?.at ?? until - CRASH_LOOP) - SLACK || to >= until);
    const fatal = end === undefined ? [] : run.wastes.filter(lastsToEnd);
    const fault = end === undefined ? undefined : faultOf(attempt, end, fatal[0], next);
    const diverged = fatal.find(({ code }) => code === 'loss-not-finite');
    story.reached = diverged ? furthestIn([story.reached, markAt(marks, diverged.from)]) : reached;
    story.endings.push({ at: end, fault });
    if (end === undefined) continue;

    const isSameIncident = !first && behind !== undefined && (showsSteps || end - startedAt < CRASH_LOOP);
    const ending = fault ?? (next && { at: end });
    behind = isSameIncident ? behind : ending && begin(incidentOf(ending));
    for (const waste of fatal) if (behind) ofWaste.set(waste, behind);
    const quietEnd = Math.min(end, quietUntil);
    if (fault && last && quietEnd - last.at > Math.max(SLACK, QUIET_FACTOR * (last.gap ?? Infinity)))
      add(last.at, quietEnd, 'stalled', behind);
    if (fault ?? next ?? attempt.stoppedBy) add(end, next?.startedAt ?? now, fault ? 'stalled' : 'afterEnd', behind);
  }
  if (run.fault && attempts.length === 0) begin(incidentOf(run.fault));
  if (workEnd < now) story.periods.push({ from: workEnd, to: now, use: 'afterEnd', isProven: true });

  const marks = attempts.flatMap((attempt) => attempt.marks);
  for (const [place, waste] of run.wastes.entries()) {
    const { code, from, gpus, fault } = waste;
    const nextStep = marks.find(({ at }) => at > from + SLACK)?.at;
    const to = Math.min(waste.to ?? now, code === 'training-stalled' ? (nextStep ?? now) : now);
    // One finding has several entries if the number of its GPUs changed.
    const earlier = run.wastes.slice(0, place).find((one) => one.code === code && one.to === from);
    const isOver = waste.to !== undefined && from < workEnd && !USE_OF[code] && nextStep !== undefined;
    const recoveredAt = isOver ? Math.max(nextStep, to) : undefined;
    const incident =
      ofWaste.get(waste) ??
      (earlier && ofWaste.get(earlier)) ??
      begin({ ...(fault && incidentOf(fault)), at: from, finding: code, recoveredAt });
    ofWaste.set(waste, incident);
    const common = { incident, gpus, isProven: true };
    story.wastes.push({ from, to: Math.min(to, workEnd), use: USE_OF[code] ?? 'stalled', ...common });
    story.wastes.push({ from: Math.max(from, workEnd), to, use: 'afterEnd', ...common });
  }
  story.wastes = story.wastes.filter(({ from, to }) => to > from);
  return story;
}
