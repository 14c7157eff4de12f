// Runs a plan's steps, and reads back what came of them.
import type { ActionResult, StepOutcome } from '@/lib/api/actions';
import type { JobRef, JobState } from '@/lib/api/jobs';
import type { KubeClient } from '@/lib/cluster/client';
import { mapConcurrently } from '@/lib/concurrency';
import { TrainwatchError } from '@/lib/errors';
import type { Decision } from '@/lib/jobs/plans/decide';
import type { Step } from '@/lib/jobs/plans/steps';
import { isActive, isNotTerminating } from '@/lib/jobs/pods';
import type { Subject } from '@/lib/jobs/subject';
import { counted, named } from '@/lib/jobs/words';
import { judgeIn, type World } from '@/lib/store/verdicts';
import type { FreshReader } from './fresh-read';
import { CONTROLLER_PATIENCE_MS, eventually, write, type Attempt } from './write';

const DELETES_AT_ONCE = 8;
const COPY_PATIENCE_MS = 3000;

export interface Run {
  client: KubeClient;
  reader: FreshReader;
  ref: JobRef;
  subject: Subject;
  world: World;
  decision: Decision & { offered: true };
  /** Ends the waiting, not the writing. */
  signal: AbortSignal;
}

/** A job that has gone meanwhile, as by a TTL of 0, got where it was going. */
function jobReaches({ reader, subject, world, signal }: Run, states: JobState[], patienceMs: number): Promise<boolean> {
  return eventually(patienceMs, signal, async () => {
    const job = await reader.job(subject.kind, subject.namespace, subject.name);
    if (!job || job.uid !== subject.job?.uid) return true;
    const state = judgeIn({ ...subject, job }, { world, graceMs: 0 }).reading?.model.state;
    return job.resourceVersion !== subject.job.resourceVersion && state !== undefined && states.includes(state);
  });
}

/** Neighbouring deletes of one resource run together. Any other step runs alone, as those after it rest on it. */
function stagesOf(steps: Step[]): Step[][] {
  const stages: Step[][] = [];
  for (const step of steps) {
    const stage = stages.at(-1);
    if (step.op === 'delete' && stage?.[0]?.op === 'delete' && stage[0].target.resource === step.target.resource)
      stage.push(step);
    else stages.push([step]);
  }
  return stages;
}

export async function runSteps(run: Run): Promise<Attempt[]> {
  let hasFailed = false;
  const attempt = async (step: Step): Promise<Attempt> => {
    const { description } = step;
    if (hasFailed) return { description, outcome: 'skipped', detail: 'Not tried, as an earlier step failed.' };
    if (step.op === 'patch' && step.unlessJobReaches && (await jobReaches(run, [step.unlessJobReaches], COPY_PATIENCE_MS))) {
      return { description, outcome: 'skipped', detail: 'Its controller did it.' };
    }
    const result = await write(run.client, step, run.signal);
    hasFailed ||= result.outcome === 'failed';
    return result;
  };
  const attempts: Attempt[] = [];
  for (const stage of stagesOf(run.decision.recipe.steps))
    attempts.push(...(await mapConcurrently(stage, DELETES_AT_ONCE, attempt)));
  return attempts;
}

/** What is wrong with the pods after the steps, if anything. */
async function doubtAboutPods({ reader, ref, subject, decision, signal }: Run): Promise<string | undefined> {
  const planned = new Set(decision.pods.map(({ uid }) => uid));
  const known = new Set(subject.pods.map(({ uid }) => uid));
  const isForced = decision.recipe.steps.some((step) => step.op === 'delete' && step.force);
  let doubt: string | undefined = 'The pods could not be read back.';
  await eventually(CONTROLLER_PATIENCE_MS, signal, async () => {
    const pods = await reader.read({ ...ref, orphans: !subject.job }).then(
      ({ after }) => after.subject.pods,
      (error: unknown) => (error instanceof TrainwatchError && error.code === 'not-found' ? [] : Promise.reject(error)),
    );
    const left = pods.filter((pod) => planned.has(pod.uid) && (isForced || isNotTerminating(pod)));
    // A forced pod is meant to be replaced.
    const back = isForced ? [] : pods.filter((pod) => !known.has(pod.uid) && isActive(pod));
    doubt = back.length > 0 ? `The operator has made ${named(back)} again. Clean Up once more.` : undefined;
    if (left.length > 0) doubt = `Still there: ${named(left)}. The controller that should remove them may be down.`;
    return left.length === 0;
  });
  return doubt;
}

export async function verify(
  run: Run,
  attempts: Attempt[],
  label: string,
): Promise<Pick<ActionResult, 'outcome' | 'message' | 'steps'>> {
  const steps = attempts.map(({ description, outcome, detail }): StepOutcome => ({ description, outcome, detail }));
  const failed = steps.find(({ outcome }) => outcome === 'failed');
  if (failed) return { outcome: 'failed', message: `${label} stopped at: ${failed.description}. ${failed.detail}`, steps };

  const { recipe, pods } = run.decision;
  const hasArrived = !recipe.reaches || (await jobReaches(run, recipe.reaches, CONTROLLER_PATIENCE_MS));
  const otherwise = recipe.otherwise ?? 'Reading the job back does not show the change.';
  const doubt = hasArrived ? (pods.length > 0 ? await doubtAboutPods(run) : undefined) : otherwise;
  if (!doubt)
    return {
      outcome: 'done',
      message: `${label} is done${pods.length > 0 ? `: ${counted(pods.length, 'pod')} deleted` : ''}.`,
      steps,
    };
  const last = steps.findLast(({ outcome }) => outcome === 'done');
  return {
    outcome: 'unconfirmed',
    message: doubt,
    steps: steps.map((step) => (step === last ? { ...step, outcome: 'unconfirmed', detail: doubt } : step)),
  };
}
