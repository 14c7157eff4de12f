// Whether one pod's GPUs compute or rest. Their use cannot tell: a rank that waits in a collective shows 100%.
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { GpuMeasure, Peaks, PodGpuUse } from '@/lib/model/samples';
import { latest, MINUTE } from '@/lib/model/time';

/** A level is held for this long, and in this many spans: one spike can fall into two. */
const HELD = { ms: 3 * MINUTE, spans: 3 };
/** A collective that waits can keep 32 SMs active, which is 30% of an A100's. */
const COMPUTING_SMS = 0.4;
/** Watts that the card draws only when it computes: well over half of its limit, or twice what it draws at rest. */
const COMPUTING_WATTS: [model: RegExp, watts: number][] = [
  [/\b(T4|L4)\b/, 55],
  [/\b(A10G?|A30)\b/, 120],
  [/\b(V100|A100|A800|A40|L40S?)\b/, 180],
  [/\bG?H(100|200|800)\b/, 280],
];
const COMPUTING_WATTS_OF_ANY = 450;
/** Between these, kernels start and end. A GPU that waits shows none or all. */
const PARTIAL_USE = { over: 0.05, under: 0.97 };

/** The most that is far under a level. A small card rests at nearly half of its limit, and a large one at a fifth. */
const REST_UNDER = {
  power: (watts: number): number => Math.min(watts / 2, 55 + watts / 5),
  smActivity: (share: number): number => (share >= 0.1 ? share / 10 : -Infinity),
};
type MeasureName = keyof typeof REST_UNDER;

export interface Rest {
  measure: MeasureName;
  level: number;
  /** Of the busiest GPU. */
  now: number;
  since: Ms;
  until: Ms;
  /** The longest rest that was followed by more work. */
  longestBefore: number;
}

const startOf = ({ endsAt, stepMs, values }: Peaks): Ms => endsAt - values.length * stepMs;

/** Only samples of every GPU, and of this run: a pod's name is used again, and a container restarts. */
function ofThisRun(pod: Pod, measure: GpuMeasure | undefined): GpuMeasure | undefined {
  const startedAt = latest([pod.startedAt, ...pod.containers.map((container) => container.startedAt)]) ?? Infinity;
  if (!measure || measure.now.length < pod.gpus || measure.sampledAt < startedAt) return undefined;
  const history = measure.history.map((peaks) => ({
    ...peaks,
    values: peaks.values.slice(Math.max(0, Math.ceil((startedAt - startOf(peaks)) / peaks.stepMs))),
  }));
  return { ...measure, history };
}

/** For each span, the least of the spans that end with it and are long enough for a level. */
function heldLevels({ stepMs, values }: Peaks): number[] {
  const spans = Math.max(HELD.spans, Math.ceil(HELD.ms / stepMs));
  return values.map((_, place) => {
    let least = Infinity;
    for (let back = 0; back < spans; back++) least = Math.min(least, values[place - back] ?? 0);
    return least || 0;
  });
}

/** What comes before the first work is the start-up, and no rest. */
function longestRestIn(peaks: Peaks, limit: number): number {
  const firstWork = heldLevels(peaks).findIndex((level) => level > limit);
  let longest = 0;
  let spans = 0;
  for (const value of firstWork < 0 ? [] : peaks.values.slice(firstWork)) {
    if (value > limit) longest = Math.max(longest, spans);
    spans = value <= limit ? spans + 1 : 0;
  }
  return longest * peaks.stepMs;
}

/** A span with no sample is a break, as work could have gone unseen. */
function restStartIn(history: readonly Peaks[], until: Ms, limit: number): Ms {
  let since = until;
  for (const peaks of history) {
    const start = startOf(peaks);
    let place = Math.ceil((since - start) / peaks.stepMs) - 1;
    for (; (peaks.values[place] ?? NaN) <= limit; place--) since = start + place * peaks.stepMs;
    if (place >= 0) break;
  }
  return since;
}

function restBy(name: MeasureName, measure: GpuMeasure | undefined): Rest | undefined {
  const until = measure?.history[0]?.endsAt;
  if (!measure || until === undefined) return undefined;
  const { history } = measure;
  const now = Math.max(...measure.now);
  // Most jobs are at work, and this spares them the search for a level.
  if (!history.some(({ values }) => values.some((value) => now <= REST_UNDER[name](value)))) return undefined;
  const level = Math.max(...history.flatMap(heldLevels));
  const limit = REST_UNDER[name](level);
  if (level === 0 || now > limit) return undefined;
  const longestBefore = Math.max(...history.map((peaks) => longestRestIn(peaks, limit)));
  return { measure: name, level, now, since: restStartIn(history, until, limit), until, longestBefore };
}

interface PodWork {
  /** Every GPU clearly computes now. */
  computes: boolean;
  /** Every GPU is far under the level that the pod held earlier in this run. */
  rest?: Rest;
}

function workIn(pod: Pod, use: PodGpuUse): PodWork {
  const [power, smActivity] = [ofThisRun(pod, use.power), ofThisRun(pod, use.smActivity)];
  const watts = COMPUTING_WATTS.find(([model]) => model.test(use.model ?? ''))?.[1] ?? COMPUTING_WATTS_OF_ANY;
  const computing = [power?.now.map((one) => one >= watts), smActivity?.now.map((share) => share >= COMPUTING_SMS)];
  const isPartlyUsed = use.now.some((share) => share > PARTIAL_USE.over && share < PARTIAL_USE.under);
  const mayRest = !isPartlyUsed && !computing.flat().includes(true);
  return {
    computes: computing.some((gpus) => gpus?.every(Boolean)),
    rest: mayRest ? (restBy('power', power) ?? restBy('smActivity', smActivity)) : undefined,
  };
}

/** A large job is judged far more often than its GPUs are read. */
const known = new WeakMap<PodGpuUse, { pod: Pod; work: PodWork }>();

export function podWorkOf(pod: Pod, use: PodGpuUse): PodWork {
  const before = known.get(use);
  if (before?.pod === pod) return before.work;
  const work = workIn(pod, use);
  known.set(use, { pod, work });
  return work;
}
