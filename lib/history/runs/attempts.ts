// Where one attempt ends and the next begins. Each start and stop may be told more than once.
import { ACTIONS } from '@/lib/api/actions';
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { Starter } from '@/lib/api/runs';
import { replicaOf } from '@/lib/judge/diagnosis/departures';
import type { ClusterEvent, Ms, Pod } from '@/lib/model/objects/types';
import { hasFailed, hasSucceeded, trainingContainer } from '@/lib/model/pods';
import { switchOf } from '@/lib/model/restart';
import type { Reading } from '@/lib/model/subject';
import { earliest, HOUR, latest, MINUTE, SECOND } from '@/lib/model/time';
import type { RecordedAttempt, Run } from '@/lib/sources/dumps/recorded-run';
import { leftAt, placedAt } from './held';

const MAX_ATTEMPTS = 100;
/** With no step to show that an attempt got going, the rest of the gang may follow the first to restart for this long. */
const GANG_FOLLOWS_WITHIN = 10 * MINUTE;

const RESTART_TOLD_WITHIN = MINUTE;
const RESTART_EVENT = `Trainwatch${ACTIONS.restart.label}`;
const EVENT_LASTS = HOUR;

export type Moment = { at: Ms } & (
  | { is: 'placed' | 'running' }
  /** The kubelet started a container again. */
  | { is: 'rerun' }
  /** `began`: the start of the container that stopped. `isUndated`: its pod has vanished, at that time or later. */
  | { is: 'stopped'; began: Ms; isUndated?: boolean }
);

/** `goneAt` is for a pod that no longer exists. */
export function momentsOf(pod: Pod, reading: Reading, goneAt?: Ms): Moment[] {
  if (pod.node === undefined) return [];
  const { role, container } = replicaOf(pod, reading);
  const placed = placedAt(pod);
  if (role === 'support' || placed === undefined) return [];
  const { startedAt, exit, previousExit, restarts = 0, state } = trainingContainer(pod, container) ?? {};
  const began = startedAt ?? exit?.startedAt;
  const moments: Moment[] = [{ is: 'placed', at: placed }];
  const start = (at: Ms | undefined, earlierRuns: number): void => {
    if (at !== undefined && earlierRuns > 0) moments.push({ is: 'rerun', at });
    if (at !== undefined) moments.push({ is: 'running', at });
  };
  const stop = (at: Ms | undefined, since = placed, isUndated = false): void => {
    if (at !== undefined) moments.push({ is: 'stopped', at, began: since, isUndated });
  };
  // While a container waits to be restarted, its count does not include that restart yet.
  start(previousExit?.startedAt, state === 'waiting' ? restarts : restarts - 1);
  stop(previousExit?.at, previousExit?.startedAt);
  start(began, restarts);
  const isDone = hasSucceeded(pod) || exit?.code === 0;
  const failedAt = exit?.code ? exit.at : hasFailed(pod) ? leftAt(pod) : undefined;
  const deletedAt = pod.deletionAskedAt ?? goneAt;
  // A trainer may exit with 0 when it is told to stop.
  const wasStopped = deletedAt !== undefined && !(isDone && (exit?.at ?? 0) < deletedAt);
  stop(earliest([failedAt, wasStopped ? deletedAt : undefined]), began, (failedAt ?? pod.deletionAskedAt) === undefined);
  return moments;
}

function starterAfter(last: RecordedAttempt, moment: Moment, reading: Reading): Starter | undefined {
  const restartedAt = Date.parse(switchOf(reading)?.labels[ANNOTATIONS.restartedAt] ?? '');
  if (moment.is === 'rerun') return 'kubelet';
  return restartedAt > last.startedAt + SECOND && restartedAt <= moment.at + MINUTE
    ? 'person'
    : (last.stoppedBy ?? (last.isEndUnseen ? undefined : 'operator'));
}

/** Where a person has the operator restart the job, only the action's Event says so. It is written once the new pods are there. */
export function noteRestartEvent(attempt: RecordedAttempt, { subject: { events } }: Reading, now: Ms): void {
  const { startedAt, startedBy } = attempt;
  if ((startedBy ?? 'operator') !== 'operator' || now > startedAt + EVENT_LASTS) return;
  const isOfIt = ({ reason, type, lastAt = 0 }: ClusterEvent): boolean =>
    reason === RESTART_EVENT && type === 'Normal' && lastAt >= startedAt && lastAt <= startedAt + RESTART_TOLD_WITHIN;
  if (events.some(isOfIt)) attempt.startedBy = 'person';
}

export function endAttempt(attempt: RecordedAttempt, at: Ms): void {
  attempt.endedAt ??= Math.max(attempt.startedAt, Math.min(at, attempt.interruptedAt ?? at));
}

function beginNext({ attempts }: Run, last: RecordedAttempt, moment: Moment, reading: Reading): void {
  // Pods' timestamps are cut to the second, and a log's are not.
  const later = last.marks.findIndex(({ at }) => at > moment.at + SECOND);
  const marks = later < 0 ? [] : last.marks.splice(later);
  endAttempt(last, moment.at);
  attempts.push({ startedAt: moment.at, startedBy: starterAfter(last, moment, reading), marks });
  if (attempts.length > MAX_ATTEMPTS) joinShortestAttempts(attempts);
}

function joinShortestAttempts(attempts: RecordedAttempt[]): void {
  const lengths = attempts.slice(2).map(({ startedAt }, place) => startedAt - (attempts[place]?.startedAt ?? 0));
  const place = lengths.indexOf(Math.min(...lengths));
  const [first, second] = attempts.slice(place, place + 2) as [RecordedAttempt, RecordedAttempt];
  const { startedAt, startedBy, runningAt, startingUntil } = first;
  const gap = (second.marks[0]?.at ?? 0) - (first.marks.at(-1)?.at ?? 0);
  attempts.splice(place, 2, {
    ...second,
    ...{ startedAt, startedBy, runningAt, startingUntil },
    marks: [...first.marks, ...second.marks.map((mark, index) => (index === 0 ? { ...mark, gap } : mark))],
    count: (first.count ?? 1) + (second.count ?? 1),
  });
}

/** A container that began before the attempt may only be following the rest of its gang, or was told of before. */
function belongsTo({ startedAt, marks: [first] }: RecordedAttempt, began: Ms, at: Ms): boolean {
  const hasGotGoing = at > Math.min(first?.at ?? Infinity, startedAt + GANG_FOLLOWS_WITHIN);
  return began >= startedAt ? at >= startedAt : hasGotGoing;
}

const ORDER: Record<Moment['is'], number> = { stopped: 0, placed: 1, rerun: 1, running: 2 };

/** Within one second a stop comes before the start that follows it, unless it ends a container that began in that second. */
const rankOf = (moment: Moment): number => (moment.is === 'stopped' && moment.began >= moment.at ? 3 : ORDER[moment.is]);

export function noteMoments(run: Run, moments: Moment[], reading: Reading): void {
  for (const moment of moments.sort((a, b) => a.at - b.at || rankOf(a) - rankOf(b))) {
    const { at } = moment;
    const last = run.attempts.at(-1);
    if (!last) {
      if (moment.is === 'placed') run.attempts.push({ startedAt: at, marks: [] });
    } else if (moment.is === 'stopped') {
      const isOvercome = !moment.isUndated && (last.marks.at(-1)?.at ?? 0) > at + MINUTE;
      if (last.endedAt === undefined && !isOvercome && belongsTo(last, moment.began, at)) last.interruptedAt ??= at;
    } else if (moment.is === 'running') {
      if (at >= last.startedAt) last.runningAt = earliest([last.runningAt, at]);
    } else if (at > last.startedAt) {
      const stoppedAt = latest([last.interruptedAt, last.endedAt]);
      // A restart shows that a container stopped, also where nobody saw that.
      const isNext = stoppedAt === undefined ? moment.is === 'rerun' && belongsTo(last, 0, at) : at >= stoppedAt;
      if (isNext) beginNext(run, last, moment, reading);
    }
  }
}
