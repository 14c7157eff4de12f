// Why a running job's log could not show a hang, and the setting that cures it. docs/diagnosis.md says what each was tried on.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { MINUTE } from '@/lib/model/time';
import type { SampledReading } from '../reading';
import { gpuWorkOf } from './gpu-use';
import { currentLogs, type LiveLog } from './live-logs';
import { LEAST_ADVANCES } from './log/track';
import { LEAST_PAUSE, stallAfterOf, type Pause } from './pause';

const TOLERATED_DELAY = 3 * MINUTE;

/** A log that says new things after this may be giving its steps. */
const START_UP = 5 * MINUTE;

const HELD = 'A hang may not show: its progress bar does not reach the log as it is drawn.';
const MORE_OFTEN = 'Log them more often, or set TQDM_POSITION=-1 if it draws a bar.';
const CURES = {
  tqdm: 'Set TQDM_POSITION=-1.',
  lightning: "Give Lightning's Trainer the callback TQDMProgressBar(process_position=1).",
  keras: 'Give fit() the callback LambdaCallback(on_train_batch_end=lambda *_: print(flush=True)).',
};

function whyNot({ logs, log: { track, lastLine }, startedAt }: LiveLog): string {
  const drawnBy = currentLogs(logs).find((log) => log.track.drawnBy)?.track.drawnBy;
  if (lastLine && !lastLine.stamp)
    return 'A hang would not show: its log has no timestamps. Save it with kubectl logs --timestamps.';
  if (track.bar || (drawnBy && track.all.count === 0)) return `${HELD} ${CURES[drawnBy ?? 'tqdm']}`;
  if (track.lines.count >= LEAST_ADVANCES) return `A hang would show late: its steps are logged minutes apart. ${MORE_OFTEN}`;
  if (track.all.count >= LEAST_ADVANCES) return 'A hang may not show: its steps reach the log in bursts. Set PYTHONUNBUFFERED=1.';
  if (track.all.count > 0) return `A hang would not show yet: its log has fewer than three steps. ${MORE_OFTEN}`;
  if ((track.waits?.newsAt ?? 0) > startedAt + START_UP)
    return `A hang would not show: no line of its log is recognised as a step. If one is, set the annotation ${ANNOTATIONS.progressPattern}.`;
  return 'A hang would not show: its log has no steps. Set TQDM_POSITION=-1 if it draws a bar, or PYTHONUNBUFFERED=1 if it prints them.';
}

export function cannotTellOf(reading: SampledReading, live: LiveLog, pause: Pause | undefined): string | undefined {
  const isExempt = live.log.readAt < live.startedAt + LEAST_PAUSE || stallAfterOf(reading.subject.job) === Infinity;
  if (isExempt || (pause?.delayMs ?? Infinity) <= TOLERATED_DELAY) return undefined;
  return gpuWorkOf(reading)?.state === 'working' ? undefined : whyNot(live);
}
