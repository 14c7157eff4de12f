// Restart: the same job object, with new pods.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { deployerOf } from '@/lib/model/objects/deployers';
import { POD_GROUPS } from '@/lib/model/objects/resources';
import type { Pod } from '@/lib/model/objects/types';
import { hasNotEnded, nodeLossOf, trainingContainer } from '@/lib/model/pods';
import { whyNotOnWorker } from '@/lib/model/queues/multikueue';
import { markFor, switchOf } from '@/lib/model/restart';
import { annotating, type PatchStep, type Recipe, type Refusal } from '@/lib/model/steps';
import type { Reading } from '@/lib/model/subject';
import { podsThat } from '@/lib/util/words';
import { offer, refuse, untried, whyNotLive, whyNotStartable, type Decider } from './decision';
import { applyPolicy, deleteNeverReplaced, endingRestart, switchWrite } from './stop-and-start';

const LOSES_ADMISSION = 'Kueue admitted this job. A restart gives up its quota: it queues again, and may wait for a long time.';
const MAY_STAY_SUSPENDED =
  'If Trainwatch stops half-way, or an old pod does not stop, the job stays suspended until you resume it.';

/** A sidecar can keep such a pod Running, and the job with it. */
function hasTrainingExited({ model: { deciders, replicas } }: Reading): boolean {
  const hasExited = (pod: Pod): boolean => {
    const container = replicas.find(({ pods }) => pods.includes(pod))?.container;
    return pod.restartPolicy !== 'Always' && trainingContainer(pod, container)?.exit?.code === 0;
  };
  return deciders.every(hasExited) && deciders.some(hasNotEnded);
}

function whyNoRestart(reading: Reading): string | undefined {
  const { model, subject, workload } = reading;
  const { job, kind, ownerKind, pods } = subject;
  const obstacle = whyNotLive(reading) ?? whyNotOnWorker(subject);
  if (obstacle) return obstacle;
  if (job?.owner && ownerKind?.childTypes.some(({ resource }) => resource === kind.resource))
    return `This is a part of ${job.owner.kind} ${job.owner.name}. Restart that instead.`;
  if (model.outcome) return `Its pods have already decided its outcome. ${model.outcome.what}.`;
  if (model.unknownOutcome)
    return `It may have finished, and a restart would run the training again. ${model.unknownOutcome.what}.`;
  if (hasTrainingExited(reading))
    return 'Its training has exited with 0, and only a sidecar still runs. A restart would run it again.';
  if (model.state === 'Unknown') return `It has no status, so ${model.operator} may not be acting on it.`;
  if (workload?.stopping) return `It is being stopped: ${workload.stopping.what}.`;
  if (!pods.some(hasNotEnded)) return 'It has no pod to restart.';
  const stranded = pods.filter(nodeLossOf);
  return stranded.length > 0
    ? `${podsThat(stranded, 'is', 'are')} on a lost node and would never stop, so the job could not start again. First bring the node back, or delete the Node.`
    : whyNotStartable(reading);
}

function switchStep(reading: Reading, active: boolean): PatchStep | Refusal {
  const written = switchWrite(reading, active)?.();
  if (written && 'refusal' in written) return written;
  return written?.steps.find((step) => step.op === 'patch') ?? { refusal: 'This job cannot be suspended.' };
}

function bySuspension(reading: Reading, warnings: string[]): Recipe | Refusal {
  const { model, subject, workload, context } = reading;
  const [stop, start, object] = [switchStep(reading, false), switchStep(reading, true), switchOf(reading)];
  if ('refusal' in stop) return stop;
  if ('refusal' in start) return start;
  const suspension = model.writes.suspend?.();
  if (!object || !suspension || 'refusal' in suspension) return { refusal: 'This job cannot be suspended.' };
  const { podsToFollow = [] } = suspension;
  const tool = subject.job && !workload ? deployerOf(subject.job)?.tool : undefined;
  return {
    steps: [
      {
        ...annotating(stop, { [ANNOTATIONS.restarting]: markFor(object, context.clock.now) }),
        description: `${stop.description}, and mark it as restarting`,
        isStrict: true,
      },
      ...deleteNeverReplaced(reading),
      {
        // Its resourceVersion is known only when the pods have gone.
        ...endingRestart({ ...start, patch: { ...start.patch, metadata: { uid: object.uid } } }, reading),
        description: `${start.description}, once the old pods have gone`,
        onceGone: podsToFollow.map(({ resource, name }) => `${resource}/${name}`),
      },
    ],
    warnings: [
      ...warnings,
      ...(tool
        ? [`${tool} manages this job. If its source sets suspend to false, it may resume the job too early, which can end it.`]
        : []),
      MAY_STAY_SUSPENDED,
    ],
    podsToFollow,
    replacesPods: true,
    overrideBecause: workload && LOSES_ADMISSION,
    queuesAgain: workload !== undefined || subject.children.some(({ resource }) => resource === POD_GROUPS.resource),
  };
}

function aboutQueue({ queuesAgain }: Recipe, { workload }: Reading): string {
  if (queuesAgain) return `It queues again in ${workload ? 'Kueue' : 'Volcano'}, and may have to wait.`;
  return workload
    ? 'It keeps its quota in Kueue, and does not queue again.'
    : 'It does not queue again, but other pods may take its GPUs meanwhile.';
}

export const restart: Decider = (reading, override) => {
  const { model, workload } = reading;
  if (model.policyDue && model.writes.restart) return applyPolicy('restart')(reading, override);
  const obstacle = whyNoRestart(reading);
  if (obstacle) return refuse(obstacle);
  const way = model.writes.restartWay?.(workload?.admitted !== undefined);
  if (!way) return untried('restart');
  const recipe = 'refusal' in way || way.by === 'operator' ? way : bySuspension(reading, way.warnings);
  if ('refusal' in recipe) return refuse(recipe.refusal);
  const risk = recipe.overrideBecause;
  if (risk && !override) return refuse(risk);
  const reason = `This stops the job's pods, and starts new ones under the same job. ${aboutQueue(recipe, reading)}`;
  return offer(reading, recipe, reason, { isOverride: risk !== undefined, isGrave: true, warnings: risk ? [risk] : [] });
};
