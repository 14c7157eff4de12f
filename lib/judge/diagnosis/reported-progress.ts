// The progress that a job reports in its own status.
import type { Progress } from '@/lib/api/diagnosis';
import { count, fields, list, text, time } from '@/lib/model/objects/loose';
import type { KubeObject } from '@/lib/model/objects/types';
import { iso } from '@/lib/model/time';
import { numberOf } from '../programs/numbers';

export function lossFields(loss: number | undefined): Pick<Progress, 'loss' | 'lossNotFinite'> {
  if (loss === undefined || Number.isFinite(loss)) return { loss };
  return { lossNotFinite: Number.isNaN(loss) ? 'NaN' : loss > 0 ? 'Infinity' : '-Infinity' };
}

/** Kubeflow Trainer's own report. */
export function reportedProgress(job: KubeObject | undefined): Progress | undefined {
  const status = fields(fields(job?.status).trainerStatus);
  const metrics = new Map(list(status.metrics).map(({ name, value }) => [text(name), numberOf(text(value))]));
  const metric = (...names: string[]): number | undefined =>
    names.map((name) => metrics.get(name)).find((one) => one !== undefined);
  const progress = {
    percent: count(status.progressPercentage),
    secondsLeft: count(status.estimatedRemainingSeconds),
    step: count(metric('current_step', 'currentStep', 'global_step', 'step')),
    total: count(metric('total_steps', 'totalSteps', 'max_steps')),
    ...lossFields(metric('loss', 'train_loss')),
  };
  return Object.values(progress).some((value) => value !== undefined)
    ? { ...progress, at: iso(time(status.lastUpdatedTime)) }
    : undefined;
}
