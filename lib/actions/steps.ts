// Runs a plan's steps in order.
import pLimit from 'p-limit';
import type { JobState } from '@/lib/api/jobs';
import type { PatchStep, Step } from '@/lib/model/steps';
import type { StepResult } from './write';

const DELETES_AT_ONCE = 8;

export const NOT_TRIED = 'Not tried, because an earlier step did not succeed.';

export const NOT_BESIDE =
  'The copy was not created, so that two runs do not train at once. Create it from its manifest once the old pods have gone.';

const NOT_FINISHED = 'The job does not say that it has finished yet, so no pod was deleted.';

export interface StepPorts {
  write(step: Step): Promise<StepResult>;
  /** Waits a moment to see whether a controller takes the job to this state. */
  jobReaches(state: JobState): Promise<boolean>;
  /** Waits as long as a controller may take for the job to be in one of these states. */
  jobIs(states: JobState[]): Promise<boolean>;
  /** Waits for the job and its pods to go, and says what has stayed. */
  whatStays(): Promise<string | undefined>;
  /** Waits for a suspended job's pods to go, and resumes it. */
  endRestart(step: PatchStep): Promise<StepResult>;
}

/** Neighbouring deletes of one resource run together. Any other step runs alone, as later steps depend on it. */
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

/** Stops at the first step that fails or is not known to have worked. */
export async function runSteps(
  steps: Step[],
  { write, jobReaches, jobIs, whatStays, endRestart }: StepPorts,
): Promise<StepResult[]> {
  let hasStopped = false;
  const runStep = async (step: Step): Promise<StepResult> => {
    const { description } = step;
    if (hasStopped) return { description, outcome: 'skipped', detail: NOT_TRIED };
    if (step.op === 'patch' && step.unlessJobReaches && (await jobReaches(step.unlessJobReaches)))
      return { description, outcome: 'skipped', detail: 'Its controller did it.' };
    const staying = step.op === 'create' && step.onceGone ? await whatStays() : undefined;
    const result: StepResult = staying
      ? { description, outcome: 'failed', detail: `${staying} ${NOT_BESIDE}` }
      : await (step.op === 'patch' && step.onceGone ? endRestart(step) : write(step));
    hasStopped ||= result.outcome === 'failed' || result.outcome === 'unconfirmed';
    return result;
  };
  const results: StepResult[] = [];
  for (const stage of stagesOf(steps)) {
    const [first] = stage;
    if (first?.onceJobIs && !hasStopped && !(await jobIs(first.onceJobIs))) {
      hasStopped = true;
      stage.shift();
      results.push({ description: first.description, outcome: 'unconfirmed', detail: NOT_FINISHED });
    }
    results.push(...(await pLimit(DELETES_AT_ONCE).map(stage, runStep)));
  }
  return results;
}
