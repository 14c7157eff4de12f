// The actions that stop a run or start one: Suspend, Resume and Revive, and the Restart or Abort that a policy asks for.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { isFinished, type Write } from '@/lib/model/job';
import { KUEUE_QUEUE_LABEL } from '@/lib/model/objects/resources';
import type { KubeObject } from '@/lib/model/objects/types';
import { hasNotEnded, hasSucceeded } from '@/lib/model/pods';
import { whyNotOnWorker } from '@/lib/model/queues/multikueue';
import { hasStopped, isHeld, oldPodsOf, restartMarkOf, switchOf } from '@/lib/model/restart';
import type { Reading } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import { podsThat } from '@/lib/util/words';
import { offer, refuse, untried, whyNotLive, whyNotStartable, type Decider, type Decision } from './decision';
import { annotating, deleteEach, patchSpec, type PatchStep, type Step } from '@/lib/model/steps';

export function applyPolicy(action: 'restart' | 'abort'): Decider {
  return (reading, override) => {
    const { policyDue, writes } = reading.model;
    const write = writes[action];
    const obstacle = whyNotLive(reading);
    if (obstacle || !policyDue || !write) return refuse(obstacle ?? `Its policy asks for no ${action}.`);
    const tooEarly = action === 'restart' && whyNotStartable(reading);
    if (tooEarly) return refuse(tooEarly);
    const written = write();
    const risk = 'steps' in written ? written.overrideBecause : undefined;
    if (risk && !override) return refuse(risk);
    const queue = 'steps' in written && written.queuesAgain ? ' After the restart it queues again.' : '';
    return offer(reading, written, `${policyDue.what}.${queue}`, {
      isOverride: risk !== undefined,
      isGrave: risk !== undefined || action === 'restart',
      warnings: risk ? [risk] : [],
    });
  };
}

export const revive: Decider = (reading) => {
  const { state, retryDenied, writes } = reading.model;
  if (state !== 'Failed' || !retryDenied)
    return refuse('Only a job that failed although its policy says to retry can be revived.');
  if (!writes.revive) return untried('revive');
  const obstacle = whyNotStartable(reading);
  if (obstacle) return refuse(obstacle);
  const warnings = reading.workload ? ['Kueue has finished with this job, so it runs without quota.'] : [];
  return offer(reading, writes.revive(), `It was marked Failed, but ${retryDenied.what}.`, { warnings });
};

/** Kueue owns a queued job's `suspend` and would undo a change to it, so its Workload is switched instead. */
export function switchWrite({ workload, subject, model }: Reading, active: boolean): Write | undefined {
  if (!workload) {
    const isQueued = subject.job?.labels[KUEUE_QUEUE_LABEL] !== undefined;
    if (isQueued) return () => ({ refusal: 'Kueue holds this job, and its Workload cannot be seen.' });
    return active ? model.writes.resume : model.writes.suspend;
  }
  if (workload.isScaling)
    return () => ({
      refusal:
        'This elastic job has two Workloads while it scales up, and Kueue would go on with the other. Wait for the scale-up, or undo it.',
    });
  const refusal = workload.isFinished
    ? 'Kueue has finished with its Workload, and no longer acts on it.'
    : active && workload.whyStaysInactive;
  if (refusal) return () => ({ refusal });
  const description = `${active ? 'Activate' : 'Deactivate'} Kueue Workload ${workload.object.name}`;
  const stopsJob = !active && !workload.waiting;
  return () => ({
    steps: [patchSpec(workload.object, { active }, description)],
    warnings: ['It waits for quota again before it runs.'],
    reaches: stopsJob ? ['Suspended'] : undefined,
    otherwise: stopsJob
      ? "The Workload is deactivated, but the job does not say Suspended. Kueue or the job's operator may be down."
      : undefined,
  });
}

/** With the mark gone, a restart that is under way does not resume the job. */
function keepSuspended(reading: Reading, object: KubeObject): Decision {
  const description = `Remove the annotation ${ANNOTATIONS.restarting} from ${object.kind} ${object.name}`;
  const step = annotating(patchSpec(object, {}, description), { [ANNOTATIONS.restarting]: null });
  const reason = 'A restart has suspended the job. This ends the restart, and the job stays suspended until it is resumed.';
  return offer(reading, { steps: [step], warnings: [] }, reason);
}

export const suspend: Decider = (reading) => {
  const marked = restartMarkOf(reading) && switchOf(reading);
  return marked && !isFinished(reading.model.state) ? keepSuspended(reading, marked) : stop(reading, false);
};

const stop: Decider = (reading) => {
  const { model, workload, subject } = reading;
  const obstacle = workload?.waiting && !isFinished(model.state) ? undefined : whyNotLive(reading);
  if (obstacle || workload?.active === false) return refuse(obstacle ?? 'The job is suspended.');
  const managedElsewhere = whyNotOnWorker(subject);
  if (managedElsewhere) return refuse(managedElsewhere);
  // Where Complete is refused, Suspend is the one way left to free the GPUs of a success.
  const isLastResort = model.outcome?.result === 'success' && model.suspendKeepsProgress && 'refusal' in model.writes.complete();
  if (model.outcome && !isLastResort)
    return refuse('Its pods have already decided its outcome: resuming it would run the training again.');
  const write = switchWrite(reading, false);
  if (!write) return untried('suspend');
  // Kueue answers by setting the job's own flag, so what forbids that forbids this, and the same pods are deleted.
  const direct = model.writes.suspend?.();
  if (direct && 'refusal' in direct) return refuse(direct.refusal);
  const podsToFollow = direct?.podsToFollow ?? subject.pods.filter(hasNotEnded);
  const rerun = podsToFollow.filter(hasSucceeded);
  const warnings = [
    ...(subject.pods.some(hasNotEnded) ? ['This stops the training. It resumes only from your own checkpoints.'] : []),
    ...(rerun.length > 0 ? [`${podsThat(rerun, 'has', 'have')} succeeded, and will run again after a resume.`] : []),
  ];
  const reason = workload?.waiting
    ? 'Suspending takes it out of its queue until it is resumed.'
    : 'Suspending frees its GPUs until it is resumed.';
  return offer(reading, write(), reason, { podsToFollow, isGrave: true, warnings });
};

export const deleteNeverReplaced = ({ model }: Reading): Step[] =>
  deleteEach(model.neverReplaced ?? [], `, because ${model.operator} would not replace it`);

/** The write that resumes a job also ends a restart. */
export function endingRestart(step: PatchStep, { context }: Reading): PatchStep {
  return annotating(step, { [ANNOTATIONS.restarting]: null, [ANNOTATIONS.restartedAt]: iso(context.clock.now) });
}

function whyNotStopped(reading: Reading): string | undefined {
  const pods = oldPodsOf(reading);
  if (pods.length > 0)
    return `${podsThat(pods, 'is', 'are')} still there from the old run, and the operator could mistake that pod's end for the end of the new run.`;
  return hasStopped(reading) ? undefined : `The suspension is not complete. Check that ${reading.model.operator} is running.`;
}

export const resume: Decider = (reading) => {
  const { model, workload, subject } = reading;
  if (!subject.job || isFinished(model.state) || !isHeld(reading))
    return refuse(workload?.waiting ? 'The job waits in its queue.' : 'The job is not suspended.');
  const write = switchWrite(reading, true);
  if (!write) return untried('resume');
  const mark = restartMarkOf(reading);
  const obstacle = whyNotStartable(reading) ?? (mark && whyNotStopped(reading));
  if (obstacle) return refuse(obstacle);
  const written = write();
  if ('refusal' in written) return refuse(written.refusal);
  const isMarked = switchOf(reading)?.labels[ANNOTATIONS.restarting] !== undefined;
  const steps = written.steps.map((step) => {
    if (step.op !== 'patch' || !isMarked) return step;
    return mark ? endingRestart(step, reading) : annotating(step, { [ANNOTATIONS.restarting]: null });
  });
  const reason = mark ? 'A restart has suspended the job, and its old pods have gone.' : 'The job is suspended.';
  return offer(reading, { ...written, steps: [...deleteNeverReplaced(reading), ...steps] }, reason);
};
