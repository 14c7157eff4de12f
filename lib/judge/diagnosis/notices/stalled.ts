import { ANNOTATIONS } from '@/lib/api/annotations';
import type { Ms } from '@/lib/model/objects/types';
import { isRunning } from '@/lib/model/pods';
import { latest } from '@/lib/model/time';
import { formatDuration } from '@/lib/util/format';
import { counted } from '@/lib/util/words';
import type { SampledReading } from '../../reading';
import { gpuWorkOf } from '../gpu-use';
import { currentLogs, liveLog, saysDone, type LiveLog } from '../live-logs';
import { ROUNDING_MS } from '../log/losses';
import { isStepLowerBound } from '../log/track';
import { tellsOfWait } from '../log/waits';
import { membersOf } from '../members';
import { LEAST_PAUSE, pauseOf, stallAfterOf, type Pause } from '../pause';
import { reportedProgress } from '../reported-progress';
import { rootsIn } from '../roots';
import type { JobLogs } from '../samples';
import { statementsOf } from '../statements';
import { hasAdvanced, shownBy, stepInWords, type SampledRule } from './rule';

const SIDE_WORK = { save: 'a save', evaluation: 'an evaluation' };

/** When a rank whose pod still runs logged an error that ended it, and when one last gave up on a collective. */
function errorsIn(reading: SampledReading, { tails }: JobLogs): { errorAt?: Ms; timedOutAt?: Ms } {
  const members = membersOf(reading, tails);
  const statements = statementsOf(members, reading);
  const [line] = rootsIn({ members, statements }).clear?.shownBy ?? [];
  // Horovod only warns of a late rank, and waits on.
  const timeouts = statements.filter(({ role, facts }) => role === 'timeout' && !facts.lateRank);
  return {
    errorAt: line?.isFatal && isRunning(line.source.pod) ? line.at : undefined,
    timedOutAt: latest(timeouts.map(({ at }) => at)),
  };
}

/** The newest last line since the pause began, one that tells of a wait first. */
function saidSince(logs: JobLogs, since: Ms): string | undefined {
  const said = currentLogs(logs).flatMap(({ pod, lastLine, track }) => {
    const { text = '', stamp = '' } = lastLine ?? {};
    const at = Date.parse(stamp);
    return at > since + ROUNDING_MS && /\w/.test(text) && text !== track.quote?.text ? { pod, text, at } : [];
  });
  const [last] = said.sort((a, b) => Number(tellsOfWait(b.text)) - Number(tellsOfWait(a.text)) || b.at - a.at);
  return last && `A later line, in ${last.pod.name}: ${last.text}`;
}

function wordsFor({ logs, log: { track } }: LiveLog, { sideWork }: Pause): { message: string; nextStep: string } {
  const { step, total, epoch } = track;
  const isOld = isStepLowerBound(track);
  const where =
    step === undefined || (isOld && step <= 1) ? '' : ` ${isOld ? 'after' : 'at'} ${stepInWords({ step, total, epoch })}`;
  const finish = 'Check that the model was saved, then stop the job to free its GPUs.';
  if (saysDone(currentLogs(logs)))
    return {
      message: 'The training is done, as its log says, and its pods still run.',
      nextStep: `If no other stage follows, nothing needs to be trained again. ${finish}`,
    };
  const message = `The training stopped advancing${where}${sideWork ? `, in ${SIDE_WORK[sideWork.what]}` : ''}, and its pods still run.`;
  if (step !== undefined && step === total && epoch === undefined)
    return { message, nextStep: `If that was the last step, nothing needs to be trained again. ${finish}` };
  const ifExpected = `If the pause is expected, set the annotation ${ANNOTATIONS.stallAfter}.`;
  const checkpoint = track.notFinite ? 'a checkpoint with a finite loss' : 'its last checkpoint';
  return { message, nextStep: `Read the diagnosis, then restart the job from ${checkpoint}. ${ifExpected}` };
}

function ruleFor({ dueBy, sideWork }: Pause, given: string | undefined): string {
  if (sideWork) return 'A save or an evaluation that the log announces may take 30 minutes.';
  if (dueBy === 'logAndGpus')
    return 'A job is stalled after two minutes with no progress, if its GPUs have also stopped computing.';
  if (dueBy === 'gpus')
    return `A job whose log could not show a hang is stalled when its GPUs have not computed for ${given ?? 'ten minutes'}.`;
  return given
    ? `A job is stalled after ${given} with no progress, as its annotation says.`
    : 'A job is stalled after ten minutes with no progress, or three times its longest earlier pause if that is more.';
}

/** What else would look the same. */
function doubtAbout({ gpus, sideWork, delayMs }: Pause): string | undefined {
  if (gpus?.state === 'working') return 'Its GPUs still compute, so it may be in an evaluation that prints nothing.';
  if (sideWork?.what === 'save') return 'Check the storage that it saves to.';
  if (sideWork) return 'A longer evaluation would look the same, if it prints nothing or its bar is held back.';
  if (gpus) return 'A save that prints nothing would look the same.';
  return `A save or an evaluation that prints nothing would look the same${delayMs > 0 ? ', and so would much slower steps' : ''}.`;
}

export const trainingStalled: SampledRule = {
  code: 'training-stalled',
  find(reading) {
    const live = liveLog(reading);
    const pause = live && pauseOf(live.logs, reading);
    if (!live || !pause) return undefined;
    const { logs, log } = live;
    const { job, pods } = reading.subject;
    // Another pod's log may show progress, so only a reading of them all can show that there is none.
    const quietUntil = Math.min(logs.tailsAt ?? 0, reading.context.clock.now);
    const reportedAt = Date.parse(reportedProgress(job)?.at ?? '') || 0;
    if (quietUntil < Math.min(pause.suspectAt, pause.dueAt) || reportedAt > quietUntil - (stallAfterOf(job) ?? LEAST_PAUSE))
      return undefined;
    const isOverdue = quietUntil >= pause.dueAt;
    const { errorAt = -Infinity, timedOutAt = -Infinity } = errorsIn(reading, logs);
    const hasDeadRank = errorAt >= pause.since - LEAST_PAUSE;
    if (!isOverdue && !(hasDeadRank && log.readAt >= errorAt + LEAST_PAUSE)) return undefined;
    const mayBeHarmless = !hasDeadRank && timedOutAt < pause.since;
    const annotation = job?.labels[ANNOTATIONS.stallAfter];
    const given = stallAfterOf(job) ? annotation : undefined;
    const evidence = [
      pause.hasTrained ? `The last progress in ${log.pod.name}: ${log.track.quote?.text}` : 'Its logs show no steps.',
      pause.hasTrained &&
        `Its longest earlier pause was ${formatDuration(pause.longestBefore)}. ${counted(logs.tails.length, 'log')} showed no newer progress.`,
      mayBeHarmless && saidSince(logs, pause.since),
      pause.gpus?.state === 'resting' && pause.gpus.evidence,
      annotation !== given && `The annotation ${ANNOTATIONS.stallAfter} is ignored: it must be a duration such as 45m, or never.`,
    ];
    const { message, nextStep } = wordsFor(live, pause);
    return {
      message,
      // Where the pause may be harmless, that comes before any advice to restart.
      nextStep: [mayBeHarmless && doubtAbout(pause), nextStep].filter(Boolean).join(' '),
      since: pause.since,
      evidence: evidence.filter((line) => typeof line === 'string'),
      rule: isOverdue
        ? ruleFor(pause, given)
        : 'A job is stalled when a rank has logged a fatal error, and ten minutes pass with no progress.',
      ...shownBy(log),
      idle: pods,
    };
  },
  hasEnded(reading, shown) {
    const gpus = gpuWorkOf(reading);
    const worksAgain = gpus?.state === 'working' && gpus.checkedAt > shown.sample.at;
    // Its owner may also have allowed a longer pause.
    return worksAgain || hasAdvanced(reading, shown) || shown.since + (stallAfterOf(reading.subject.job) ?? 0) > shown.sample.at;
  },
};
