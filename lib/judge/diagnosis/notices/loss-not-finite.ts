import { formatExact } from '@/lib/util/format';
import { hasNanGradient } from '../../programs/numbers';
import { hasSkippedSteps } from '../../programs/progress/megatron';
import { leadingLog, liveLog } from '../live-logs';
import type { GoodLoss } from '../log/losses';
import { shownBy, stepInWords, type SampledRule } from './rule';

export const LEAST_BAD_LOSSES = 5;

/** `at step 20`, or as near to that as the log shows. */
function whenOf({ step, epoch, at, isLowerBound }: GoodLoss): string | undefined {
  if (step !== undefined && !isLowerBound) return `at ${stepInWords({ step, epoch })}`;
  const bound = step ? `after ${stepInWords({ step, epoch })}` : undefined;
  return at === undefined ? bound : [`at ${formatExact(at)}`, bound].filter(Boolean).join(', ');
}

/** The Trainer logs such a loss as 0, and Megatron-LM leaves it out. */
function whatIsShownBy(line: string, loss: number | undefined): string {
  const isPrinted = /loss\W{1,8}(?:nan|inf)|nan iterations: +[1-9]/i.test(line);
  if (!isPrinted && hasNanGradient(line)) return 'The gradient norm is NaN, the loss is 0 or missing';
  if (!isPrinted && hasSkippedSteps(line)) return 'Every step is skipped, as its gradients are NaN or infinite';
  return `The loss is ${Number.isNaN(loss) ? 'NaN' : 'infinite'}`;
}

export const lossNotFinite: SampledRule = {
  code: 'loss-not-finite',
  find(reading) {
    const log = liveLog(reading)?.log;
    const { notFinite: bad, lastGood, loss } = log?.track ?? {};
    if (!log || !bad || bad.count < LEAST_BAD_LOSSES) return undefined;
    const when = lastGood && whenOf(lastGood);
    const isFromStart = !lastGood && bad.step !== undefined && bad.step <= 1;
    const resume = `Restart the job from a checkpoint from before ${when ? 'the last good loss' : 'it began'}: the newest may already hold the NaN. If it happens again, use a lower learning rate or gradient clipping.`;
    return {
      message: `${whatIsShownBy(bad.quote.text, loss)}, and the job still runs.${when ? ` It was last good ${when}.` : ''}`,
      since: bad.since,
      evidence: lastGood
        ? [`The loss was then ${lastGood.loss}.`, `After it, in ${log.pod.name}: ${bad.quote.text}`]
        : [
            isFromStart
              ? 'It has been so from the first step.'
              : 'The lines that were read have no good loss, so it may have begun earlier.',
            `In ${log.pod.name}: ${bad.quote.text}`,
          ],
      rule: 'The last five losses or more are NaN or infinite, or are 0 or left out beside a NaN gradient norm. A run does not recover from that.',
      nextStep: isFromStart ? 'Stop the job. Check its data, its initial weights and its precision.' : resume,
      ...shownBy(log),
      idle: reading.subject.pods,
    };
  },
  hasEnded({ context }, { sample }) {
    const log = context.signals?.logs && leadingLog(context.signals.logs.value);
    return log !== undefined && log.readAt > sample.at && Number.isFinite(log.track.loss);
  },
};
