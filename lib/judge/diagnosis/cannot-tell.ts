// Why a running job's log could not show a hang, and the setting that cures it. docs/triage.md says what each was tried on.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { MINUTE } from '@/lib/model/time';
import type { SampledReading } from '../reading';
import { gpuWorkOf } from './gpu-use';
import { currentLogs, type LiveLog } from './live-logs';
import { isHeld, LEAST_ADVANCES } from './log/track';
import { LEAST_PAUSE, mayBeServer, stallAfterOf, type Pause } from './pause';

const TOLERATED_DELAY = 3 * MINUTE;

/** A log that says new things after this may be giving its steps. */
const START_UP = 5 * MINUTE;

const MORE_OFTEN = 'Log more steps, or set TQDM_POSITION=-1 for a bar';
const BAR_CURES = {
  tqdm: 'Set TQDM_POSITION=-1',
  lightning: 'Use the callback TQDMProgressBar(process_position=1)',
  keras: 'Use the callback LambdaCallback(on_train_batch_end=lambda *_: print(flush=True))',
};

/** The cure comes first, as a row may cut the sentence short. */
function cureAndCause({ logs, log: { track, lastLine, wholeSince = 0 }, startedAt }: LiveLog): string {
  const drawnBy = currentLogs(logs).find((log) => log.track.drawnBy)?.track.drawnBy;
  if (lastLine && !lastLine.stamp) return 'Save the log with kubectl logs --timestamps: it has no times';
  if (track.all.at && !isHeld(track) && wholeSince > track.all.at + TOLERATED_DELAY)
    return 'Print fewer lines: its log grows too fast to be read whole';
  if (track.bar || (drawnBy && track.all.count === 0))
    return `${BAR_CURES[drawnBy ?? 'tqdm']}: its progress bar does not reach the log as it is drawn`;
  if (track.lines.count >= LEAST_ADVANCES) return `${MORE_OFTEN}: its steps reach the log minutes apart`;
  if (track.all.count >= LEAST_ADVANCES) return 'Set PYTHONUNBUFFERED=1: its steps reach the log in bursts';
  if (track.all.count > 0) return `${MORE_OFTEN}: its log has fewer than three steps`;
  if ((track.waits?.newsAt ?? 0) > startedAt + START_UP)
    return `Set the annotation ${ANNOTATIONS.progressPattern} if its log has steps: no line is recognised as one`;
  return 'Set TQDM_POSITION=-1 for a bar, or PYTHONUNBUFFERED=1 for printed steps: its log has no steps';
}

export function cannotTellOf(reading: SampledReading, live: LiveLog, pause: Pause | undefined): string | undefined {
  const isExempt = live.log.readAt < live.startedAt + LEAST_PAUSE || stallAfterOf(reading.subject.job) === Infinity;
  if (isExempt || mayBeServer(reading, live.logs) || (pause?.delayMs ?? Infinity) <= TOLERATED_DELAY) return undefined;
  // Work beside the training is moving, and says nothing of how the steps are logged.
  if (!pause && (live.log.track.all.at ?? 0) > live.log.readAt - TOLERATED_DELAY) return undefined;
  return gpuWorkOf(reading)?.state === 'working' ? undefined : `A hang may not show. ${cureAndCause(live)}.`;
}
