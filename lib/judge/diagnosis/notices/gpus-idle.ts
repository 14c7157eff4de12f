import { IDLE_FOR } from '@/lib/model/samples';
import { latest } from '@/lib/model/time';
import { counted } from '@/lib/util/words';
import { freshValue } from '../../signals';
import { gpuUseByPod, holdsGpus, IDLE_USE } from '../gpu-use';
import { isTraining, runsOf } from '../live-logs';
import { mayBeServer } from '../pause';
import { hasAdvanced, type SampledRule } from './rule';

export const gpusIdle: SampledRule = {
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
    const mayRest = logs ? mayBeServer(reading, logs) : subject.kind.staysUp;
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
      nextStep: mayRest
        ? 'It may be a server at rest, so its GPUs do not count as wasted. If nobody needs it, scale it down or delete it.'
        : 'Check what the job waits for, or stop it to free its GPUs.',
      sample: { at: gpuUse.checkedAt, runs: runsOf(pods.slice(0, 1)) },
      idle: mayRest ? [] : pods,
    };
  },
  hasEnded: (reading, shown) =>
    hasAdvanced(reading, shown) ||
    [...gpuUseByPod(reading).values()].some(({ now, peak = 0 }) => Math.max(peak, ...now) > IDLE_USE),
};
