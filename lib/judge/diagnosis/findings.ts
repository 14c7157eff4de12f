// The findings that rest on logs and GPU samples. Each needs a fresh sample to begin: a read that failed or was not made does not count as a pause.
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { FindingCode } from '@/lib/api/findings';
import { formatDuration } from '@/lib/util/format';
import type { Candidate, DatedFinding } from '../findings/candidate';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { isActive, isRunning, trainingContainer } from '@/lib/model/pods';
import { freshValue } from '../signals';
import { latest } from '@/lib/model/time';
import { counted, kubectl } from '@/lib/util/words';
import { gpuUseByPod, holdsGpus, IDLE_USE } from './gpu-use';
import { IDLE_FOR } from '@/lib/model/samples';
import { membersOf } from './members';
import { leadingLog, LEAST_ADVANCES, LEAST_PAUSE, pauseOf, reportedProgress, stallAfterOf } from './progress';
import { rootsIn } from './roots';
import type { JobLogs, PodLog } from './samples';
import { statementsOf } from './statements';
import type { SampledReading } from '../reading';

const LEAST_BAD_LOSSES = 5;

type Shown = DatedFinding & Required<Pick<Candidate, 'sample'>>;

interface SampledRule {
  code: FindingCode;
  find(reading: SampledReading): Omit<Candidate, 'code'> | undefined;
  /** Whether something shows the end of what it found before. */
  hasEnded(reading: SampledReading, shown: Shown): boolean;
}

/** The job should be training now: it is live, and its pods have not decided its outcome. */
export function isTraining({ live, seesPods, model, subject }: SampledReading): boolean {
  return live && seesPods && !model.outcome && subject.pods.some((pod) => isRunning(pod) && isActive(pod));
}

/** The runs of these pods' containers, or of one of them. A restart ends a run. */
export function runsOf(pods: readonly Pod[], only?: string): string[] {
  return pods.filter(isActive).flatMap(({ uid, containers, containerNames }) =>
    containers.flatMap(({ name, state, restarts }) => {
      const isMeant = only === undefined ? containerNames.includes(name) : name === only;
      return isMeant && state === 'running' ? `${uid}/${name}/${restarts}` : [];
    }),
  );
}

const sampleOf = ({ pod, container, readAt }: PodLog): Candidate['sample'] => ({ at: readAt, runs: runsOf([pod], container) });

/** The leading log, if it is fresh and its container still runs. */
function liveLog(reading: SampledReading): { logs: JobLogs; log: PodLog } | undefined {
  const { context, subject } = reading;
  const logs = context.signals?.logs && isTraining(reading) ? freshValue(context.signals.logs, context.clock) : undefined;
  const log = logs && leadingLog(logs);
  const pod = log && subject.pods.find(({ uid }) => uid === log.pod.uid);
  const container = pod && isActive(pod) ? trainingContainer(pod, log.container) : undefined;
  // A dump's log can be older than the container's last restart.
  const isThisRun = (log?.track.all.at ?? Infinity) >= (container?.startedAt ?? 0);
  return logs && log && container?.state === 'running' && isThisRun ? { logs, log } : undefined;
}

const tailCommand = ({ pod, container }: PodLog): string =>
  kubectl(pod.namespace, 'logs', pod.name, '-c', container, '--tail=50');

/** When a rank whose pod still runs logged an error that ended it. */
function fatalErrorAt(reading: SampledReading, { tails }: JobLogs): Ms | undefined {
  const members = membersOf(reading, tails);
  const { clear } = rootsIn({ members, statements: statementsOf(members, reading) });
  const [line] = clear?.shownBy ?? [];
  return line?.isFatal && isRunning(line.source.pod) ? line.at : undefined;
}

function hasAdvanced({ context, subject }: SampledReading, { since, sample }: Shown): boolean {
  const { followed = [], tails = [] } = context.signals?.logs?.value ?? {};
  const reportedAt = Date.parse(reportedProgress(subject.job)?.at ?? '');
  return reportedAt > sample.at || [...followed, ...tails].some(({ track }) => (track.all.at ?? 0) > since);
}

const trainingStalled: SampledRule = {
  code: 'training-stalled',
  find(reading) {
    const { logs, log } = liveLog(reading) ?? {};
    const { job, pods } = reading.subject;
    const pause = logs && pauseOf(logs, job);
    if (!logs || !log || !pause) return undefined;
    // Another pod's log may show progress, so only a reading of them all can show that there is none.
    const quietUntil = Math.min(logs.tailsAt ?? 0, reading.context.clock.now);
    const reportedAt = Date.parse(reportedProgress(job)?.at ?? '') || 0;
    if (quietUntil < Math.min(pause.suspectAt, pause.dueAt) || reportedAt > quietUntil - (stallAfterOf(job) ?? LEAST_PAUSE))
      return undefined;
    const isOverdue = pause.advances >= LEAST_ADVANCES && quietUntil >= pause.dueAt;
    const errorAt = isOverdue ? undefined : fatalErrorAt(reading, logs);
    const hasDeadRank = errorAt !== undefined && errorAt >= pause.since - LEAST_PAUSE && log.readAt >= errorAt + LEAST_PAUSE;
    if (!isOverdue && !hasDeadRank) return undefined;
    const { step, total, quote } = log.track;
    const where = step === undefined ? '' : ` at step ${step}${total === undefined ? '' : ` of ${total}`}`;
    const given = job?.labels[ANNOTATIONS.stallAfter];
    const isIgnored = given !== undefined && stallAfterOf(job) === undefined;
    return {
      message: `The training stopped advancing${where}, and its pods still run.`,
      since: pause.since,
      evidence: [
        `The last progress in ${log.pod.name}: ${quote?.text}`,
        `Its longest earlier pause was ${formatDuration(pause.longestBefore)}. ${counted(logs.tails.length, 'log')} showed nothing newer.`,
        ...(isIgnored
          ? [`The annotation ${ANNOTATIONS.stallAfter} is ignored: it must be a duration such as 45m, or never.`]
          : []),
      ],
      rule: isOverdue
        ? `A job is stalled after ${stallAfterOf(job) ? `${given} with no progress, as its annotation says` : 'ten minutes with no progress, or three times its longest earlier pause if that is more'}.`
        : 'A job is stalled when a rank has logged a fatal error, and ten minutes pass with no progress.',
      nextStep: `Read the diagnosis, then restart the job from its last checkpoint. If the pause is expected, set the annotation ${ANNOTATIONS.stallAfter}.`,
      command: tailCommand(log),
      sample: sampleOf(log),
      idle: pods,
    };
  },
  // Its owner may also have allowed a longer pause.
  hasEnded: (reading, shown) =>
    hasAdvanced(reading, shown) || shown.since + (stallAfterOf(reading.subject.job) ?? 0) > shown.sample.at,
};

const lossNotFinite: SampledRule = {
  code: 'loss-not-finite',
  find(reading) {
    const log = liveLog(reading)?.log;
    const bad = log?.track.notFinite;
    if (!log || !bad || bad.count < LEAST_BAD_LOSSES) return undefined;
    return {
      message: `The loss is ${Number.isNaN(log.track.loss) ? 'NaN' : 'infinite'}, and the job still runs.`,
      since: bad.since,
      evidence: [`The first of these losses in ${log.pod.name}: ${bad.quote.text}`],
      rule: 'The last five losses or more are NaN or infinite. A run does not recover from that.',
      nextStep: 'Stop the job. Resume from a checkpoint from before this time, with a lower learning rate or gradient clipping.',
      command: tailCommand(log),
      sample: sampleOf(log),
      idle: reading.subject.pods,
    };
  },
  hasEnded({ context }, { sample }) {
    const log = context.signals?.logs && leadingLog(context.signals.logs.value);
    return log !== undefined && log.readAt > sample.at && Number.isFinite(log.track.loss);
  },
};

const gpusIdle: SampledRule = {
  code: 'gpus-idle',
  find(reading) {
    const { context, subject } = reading;
    const { gpuUse, logs: logSignal } = context.signals ?? {};
    if (!gpuUse || !isTraining(reading)) return undefined;
    const pods = subject.pods.filter(holdsGpus);
    const uses = gpuUseByPod(reading);
    const since = gpuUse.checkedAt - IDLE_FOR;
    const isIdle = pods.every((pod) => (uses.get(pod)?.peak ?? 1) <= IDLE_USE && (pod.startedAt ?? Infinity) <= since);
    if (pods.length === 0 || !isIdle) return undefined;
    const logs = freshValue(logSignal, context.clock);
    const advancedAt = latest([...(logs?.followed ?? []), ...(logs?.tails ?? [])].map(({ track }) => track.all.at)) ?? 0;
    if ((logSignal && !logs) || advancedAt > since) return undefined;
    return {
      message: `None of its ${counted(pods.flatMap((pod) => uses.get(pod)?.now ?? []).length, 'GPU')} has been used for 30 minutes.`,
      // The samples do not say when it began, only that it is at least this old.
      since: undefined,
      undatedWaitMs: -IDLE_FOR,
      evidence: [
        'Prometheus shows no use above 2% in the last 30 minutes.',
        logs ? 'Its log shows no progress in that time.' : 'Its log was not read.',
      ],
      rule: 'A running job is idle when none of its GPUs passes 2% use in 30 minutes, and its log shows no progress.',
      nextStep: 'Check what the job waits for, or stop it to free its GPUs.',
      sample: { at: gpuUse.checkedAt, runs: runsOf(pods.slice(0, 1)) },
      idle: pods,
    };
  },
  hasEnded: (reading, shown) =>
    hasAdvanced(reading, shown) ||
    [...gpuUseByPod(reading).values()].some(({ now, peak = 0 }) => Math.max(peak, ...now) > IDLE_USE),
};

export const SAMPLED_NOTICES: SampledRule[] = [trainingStalled, lossNotFinite, gpusIdle];
