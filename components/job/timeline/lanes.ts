import { type EventView, JOB_STATES, type JobDetail, type PodView } from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import { formatCount, plural } from '@/lib/util/format';
import { byIndex, groupAlike } from '@/lib/api/log-choice';
import { type Look, PHASE_LOOKS, SEVERITY_LOOKS, STATE_LOOKS } from '../../ui/marks';
import { describeSort, markedFirst, markOf, oddPods, replicaTypes, shortName, standouts } from '../pods';

export interface Bar {
  from: number;
  /** Without one, it lasts until now. */
  to?: number;
  label: string;
  look: Look;
  /** Waiting, or not recorded: drawn as an outline. */
  hollow?: boolean;
}

export interface Mark {
  at: number;
  label: string;
  look: Look;
}

export interface Lane {
  key: string;
  label: string;
  pod?: PodView;
  bars: Bar[];
  marks: Mark[];
  /** Written beside the marks, or alone in a lane that has none. */
  caption?: string;
  /** Written beside the label, on the lane of the replica at fault. */
  flag?: string;
}

const MOST_UNFOLDED = 8;
const MOST_ODD_LANES = 6;
const MOST_FOLDED_LANES = 4;
const MOST_EVENT_LANES = 6;
/** An operator takes a moment to write its first status. */
const MOMENT_MS = 3000;
const QUIET: Look = { icon: 'ring', tone: 'text-muted' };
const BLAMED: Look = { icon: 'alert', tone: 'text-danger' };
const WARNING: Look = SEVERITY_LOOKS.notice;

function timeOf(text: string | undefined): number | undefined {
  const time = Date.parse(text ?? '');
  return time > 0 ? time : undefined;
}

function sortedTimes(texts: (string | undefined)[]): number[] {
  return [...new Set(texts.flatMap((text) => timeOf(text) ?? []))].sort((a, b) => a - b);
}

/** What the job said over time. Conditions keep only their last change, so the lane claims no more than they show. */
export function jobLane(job: JobDetail): Lane {
  const said = job.conditions
    .flatMap(({ type, status, since, isEarlierPhase }) => {
      const from = timeOf(since);
      return (isEarlierPhase || status === 'True') && from !== undefined ? [{ from, type }] : [];
    })
    .sort((a, b) => a.from - b.from);
  const born = timeOf(job.createdAt) ?? sortedTimes(job.pods.map(({ createdAt }) => createdAt))[0];
  const goneSince = job.state === 'Deleted' ? timeOf(job.findings[0]?.since) : undefined;
  const since = timeOf(job.stateSince) ?? goneSince ?? said.at(-1)?.from ?? born;
  const lane = { key: 'job', label: job.kindLabel, marks: [] };
  const word = job.state === 'Unknown' ? 'No status' : (job.phase ?? job.state);
  if (since === undefined) return { ...lane, bars: [], caption: word };

  const earlier = said.filter(({ from }) => from < since);
  const stoppedRunning = timeOf(
    job.conditions.find(({ type, status, isEarlierPhase }) => type === 'Running' && status === 'False' && !isEarlierPhase)?.since,
  );
  const bars: Bar[] = earlier.map(({ from, type }, position) => {
    const to = earlier[position + 1]?.from ?? since;
    const state = JOB_STATES.find((name) => name === type);
    const ranWithin = stoppedRunning !== undefined && from < stoppedRunning && stoppedRunning <= to;
    if (ranWithin) return { from, to, label: `${type}, then Running`, look: STATE_LOOKS.Running };
    // Restarting replaces the Running condition, and leaves no trace of it.
    const nextType = earlier[position + 1]?.type ?? job.state;
    if (type === 'Created' && nextType === 'Restarting')
      return { from, to, label: 'Created, then not recorded', look: QUIET, hollow: true };
    return { from, to, label: type, look: state ? STATE_LOOKS[state] : QUIET };
  });
  const firstKnown = bars[0]?.from ?? since;
  if (born !== undefined && firstKnown - born > MOMENT_MS)
    bars.unshift({ from: born, to: firstKnown, label: 'Not recorded', look: QUIET, hollow: true });
  bars.push({
    from: since,
    label: word,
    look: STATE_LOOKS[job.state],
    hollow: job.state === 'Unknown' || job.state === 'Deleted',
  });
  return { ...lane, bars };
}

/** One pod, or several that are alike: then from the first to start until the last to end. */
function podLane(job: JobDetail, pods: PodView[], label: string, key: string): Lane[] {
  const [pod] = pods;
  if (!pod) return [];
  const [created] = sortedTimes(pods.map(({ createdAt }) => createdAt));
  const [started] = sortedTimes(pods.map(({ startedAt }) => startedAt));
  const ends = sortedTimes(pods.map(({ endedAt }) => endedAt));
  const restarts = sortedTimes(pods.map(({ lastRestartAt }) => lastRestartAt));
  const hasEnded = pod.phase === 'Succeeded' || pod.phase === 'Failed';
  const look = PHASE_LOOKS[markOf(pod)];
  const status = describeSort(pod);
  const to = hasEnded ? (ends.at(-1) ?? started ?? created) : undefined;
  const began = pod.phase === 'Pending' ? undefined : started;

  const bars: Bar[] = [];
  if (created !== undefined && (began === undefined || created < began)) {
    const isCurrent = began === undefined && !hasEnded;
    bars.push({
      from: created,
      to: began ?? to,
      label: isCurrent ? status : 'Pending',
      look: isCurrent ? look : QUIET,
      hollow: true,
    });
  }
  const isOverdue =
    !hasEnded && job.findings.some(({ code, pods }) => code === 'pod-stuck-terminating' && pods.includes(pod.name));
  const dueAt = isOverdue ? timeOf(pod.deletionAt) : undefined;
  if (began !== undefined && dueAt !== undefined) {
    bars.push(
      { from: began, to: dueAt, label: 'Ran', look: QUIET },
      { from: dueAt, label: 'Terminating', look: { ...look, tone: WARNING.tone } },
    );
  } else if (began !== undefined) {
    // A pod's present state is drawn only from when it is known to have begun.
    const changedAt = ends.at(-1) ?? restarts.at(-1);
    if (hasEnded) bars.push({ from: began, to, label: 'Ran', look: QUIET });
    else if (pod.reason === 'Running') bars.push({ from: began, label: status, look });
    else if (changedAt === undefined || changedAt <= began || pod.deletionAt)
      bars.push({ from: began, label: `Ran; now ${status}`, look: QUIET });
    else bars.push({ from: began, to: changedAt, label: 'Ran', look: QUIET }, { from: changedAt, label: status, look: WARNING });
  }
  const marks: Mark[] = restarts.map((at) => ({ at, label: 'Restarted', look: STATE_LOOKS.Restarting }));
  if (to !== undefined) marks.push(...(ends.length > 0 ? ends : [to]).map((at) => ({ at, label: status, look })));
  // The training container may have exited in a pod that a sidecar keeps Running.
  else
    marks.push(...ends.map((at) => ({ at, label: 'Training ended', look: PHASE_LOOKS[pod.exitCode ? 'Failed' : 'Succeeded'] })));
  const caption = hasEnded || bars.length === 0 ? status : undefined;
  return [{ key, label, pod: pods.length === 1 ? pod : undefined, bars, marks, caption }];
}

export function podLanes(job: JobDetail): Lane[] {
  const odd = oddPods(job);
  const { firstFailure } = job;
  const marked = standouts(job);
  const single = (pod: PodView): Lane[] =>
    podLane(job, [pod], shortName(pod.name, job.name), `pod ${pod.name}`).map((lane) => {
      const standout = marked.get(pod.name);
      if (standout?.reason !== 'blamed') return lane;
      const at = timeOf(job.diagnosis?.at);
      // The trouble may begin long before the pod ends, if it ends at all.
      const marks = at === undefined ? lane.marks : [...lane.marks, { at, label: job.diagnosis?.message ?? '', look: BLAMED }];
      return { ...lane, marks: marks.toSorted((a, b) => a.at - b.at), flag: standout.words };
    });

  const lanes = replicaTypes(job).flatMap(({ type, wanted, pods }): Lane[] => {
    const absent = wanted - pods.length;
    const caption = job.hidden.includes('pods')
      ? 'Hidden from you'
      : pods.length === 0
        ? 'No pods'
        : `${formatCount(absent)} without a pod`;
    const missing = absent > 0 ? [{ key: `absent ${type}`, label: type, bars: [], marks: [], caption }] : [];
    if (pods.length <= MOST_UNFOLDED) return [...pods.toSorted(byIndex).flatMap(single), ...missing];

    const oddOnes = pods.filter(({ name }) => odd.has(name));
    const apart = markedFirst(job, oddOnes).slice(0, MOST_ODD_LANES);
    const groups = groupAlike(pods.filter((pod) => !apart.includes(pod)));
    const unshown = groups.splice(0, Math.max(0, groups.length - MOST_FOLDED_LANES)).flat().length;
    return [
      ...apart.flatMap(single),
      ...groups.flatMap((group) =>
        podLane(job, group, `${formatCount(group.length)} × ${type}`, `${type} like ${group[0]?.name}`),
      ),
      ...(unshown > 0
        ? [{ key: `more ${type}`, label: type, bars: [], marks: [], caption: `${plural(unshown, 'more pod')}: see Replicas` }]
        : []),
      ...missing,
    ];
  });

  const failedAt = timeOf(firstFailure?.at);
  if (firstFailure?.log !== 'gone' || failedAt === undefined) return lanes;
  const label = `${firstFailure.exitCode === undefined ? 'Failed' : `Exit ${firstFailure.exitCode}`}; that pod is gone`;
  const marks = [{ at: failedAt, label, look: PHASE_LOOKS.Failed }];
  return [{ key: 'gone', label: shortName(firstFailure.pod, job.name), bars: [], marks, caption: label }, ...lanes];
}

const ROUTINE = /^(Successful(Create|Delete)|Scheduled$|Pulling$|Pulled$|Created$|Started$)/;

function eventLane(events: EventView[], label: string, caption?: string): Lane {
  const marks = new Map<number, Mark>();
  for (const { type, reason, message, firstAt, lastAt } of events) {
    for (const at of sortedTimes([firstAt, lastAt])) {
      if (type === 'Warning' || !marks.has(at))
        marks.set(at, { at, label: `${reason}: ${message}`, look: type === 'Warning' ? WARNING : QUIET });
    }
  }
  return { key: `event ${label}`, label, bars: [], marks: [...marks.values()].sort((a, b) => a.at - b.at), caption };
}

/** A lane for each reason that tells something, with its newest message. Routine Events share one. */
export function eventLanes({ events }: JobDetail): Lane[] {
  const byReason = groupBy(events, ({ reason }) => reason);
  const weight = (group: EventView[]): number => Number(group.some(({ type }) => type === 'Warning'));
  const telling = [...byReason]
    .filter(([reason]) => !ROUTINE.test(reason))
    .sort(([, a], [, b]) => weight(b) - weight(a))
    .slice(0, MOST_EVENT_LANES);
  const others = events.filter((event) => !telling.some(([reason]) => reason === event.reason));
  return [
    ...telling
      .map(([reason, group]) => eventLane(group, reason, group[0]?.message))
      .reverse()
      .sort((a, b) => (a.marks[0]?.at ?? 0) - (b.marks[0]?.at ?? 0)),
    ...(others.length > 0
      ? [eventLane(others, 'Other Events', [...new Set(others.map(({ reason }) => reason))].slice(0, 4).join(', '))]
      : []),
  ];
}

export function momentsOf(lanes: Lane[]): number[] {
  return lanes.flatMap(({ bars, marks }) => [
    ...bars.flatMap(({ from, to }) => [from, to ?? from]),
    ...marks.map(({ at }) => at),
  ]);
}
