// Takes one confirmed plan through its run: compare, save the logs, write, read back, record. All contact with the cluster is passed in.
import { ACTIONS, type ActionResult, type Plan, type SavedLogs, type StepOutcome } from '@/lib/api/actions';
import type { JobState } from '@/lib/api/jobs';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import type { Step } from '@/lib/model/steps';
import { counted } from '@/lib/util/words';
import type { Log } from '@/lib/util/log';
import { logEnd, logStart, type ActionRecord, type Actor, type Outcome } from './audit';
import { awaitDeparture } from './departure';
import { missingEffect, podsMadeAgain, showsInJobAlone, type Expected } from './effect';
import type { Remains } from './fresh-read';
import type { Planned } from './plan';
import { awaitNewPods, resumeOnceStopped, STAYS, type RestartPorts } from './restarting';
import { NOT_BESIDE, NOT_TRIED, runSteps } from './steps';
import { CONTROLLER_WAIT_MS, type Waiter } from './waiter';
import type { StepResult } from './write';

const TRIES = 3;
/** If saving the logs took longer, the plan is no longer fresh, and is made again. */
const FRESH_FOR_MS = 500;
/** How long a controller gets to make a step unnecessary. */
const SKIP_WAIT_MS = 3000;

export interface FreshPlan extends Planned {
  /** The job as it is now, or undefined if nothing is left of it. */
  readAgain(part: 'job' | 'all'): Promise<Verdict | undefined>;
  remains(): Promise<Remains>;
}

export interface RunPorts {
  user: string;
  actor?: Actor;
  log: Log;
  waiter: Waiter;
  plan(): Promise<FreshPlan>;
  /** Comes before the first write of a plan that destroys these pods' logs, or the job. It never rejects, and does not stop the action. */
  saveLogs?(verdict: Verdict, pods: Pod[]): Promise<SavedLogs>;
  write(step: Step): Promise<StepResult>;
  /** Leaves the Event, and adds what a finished run tells beside its outcome. */
  finish(record: ActionRecord, outcome: Outcome, before: Verdict): Promise<ActionResult>;
}

export type Conclusion =
  /** `isRepeat`: this is the result of an earlier request with the same confirmation. */
  | { is: 'ran'; result: ActionResult; isRepeat?: boolean }
  /** Nothing was written. */
  | { is: 'changed' | 'not-offered' | 'denied'; plan: Plan };

function sayNothingWritten(error: unknown): never {
  const isRefusal = error instanceof TrainwatchError && (error.status === 503 || error.status === 403);
  throw isRefusal ? new TrainwatchError(error.code, `${error.message} Nothing was written.`, error.status) : error;
}

function hasLostRace(results: StepResult[]): boolean {
  const mayHaveWritten = results.some(({ outcome }) => outcome === 'done' || outcome === 'unconfirmed');
  return !mayHaveWritten && results.some(({ isConflict }) => isConflict);
}

async function jobReaches({ readAgain }: FreshPlan, states: JobState[], limitMs: number, waiter: Waiter): Promise<boolean> {
  const problem = await waiter.until(limitMs, async () => {
    const after = await readAgain('job');
    return !after || states.some((state) => state === after.reading?.model.state) ? undefined : 'not yet';
  });
  return problem === undefined;
}

async function readBack(
  expected: Expected,
  { readAgain }: FreshPlan,
  ports: RestartPorts,
): Promise<{ problem?: string; effect?: string }> {
  const { action, decision } = expected;
  if (action === 'restart' && decision.recipe.replacesPods)
    return awaitNewPods(ports, [...decision.pods, ...decision.podsToFollow]);
  let after: Verdict | undefined;
  const missing = await ports.waiter.until(CONTROLLER_WAIT_MS, async () => {
    after = await readAgain(showsInJobAlone(expected) ? 'job' : 'all');
    return missingEffect(expected, after);
  });
  return { problem: missing ?? podsMadeAgain(expected, after) };
}

async function outcomeOf(results: StepResult[], expected: Expected, fresh: FreshPlan, ports: RestartPorts): Promise<Outcome> {
  const { label } = ACTIONS[expected.action];
  const steps = results.map(({ description, outcome, detail }): StepOutcome => ({ description, outcome, detail }));
  const changed = (target: StepOutcome | undefined, change: Partial<StepOutcome>): StepOutcome[] =>
    steps.map((step) => (step === target ? { ...step, ...change } : step));
  const planned = expected.decision.recipe.steps;
  const isCreation = (step: StepOutcome): boolean => planned[steps.indexOf(step)]?.op === 'create';
  const created = planned.find(({ op }) => op === 'create')?.target;
  const hasDeleted = steps.some(({ outcome }, index) => outcome === 'done' && planned[index]?.op === 'delete');
  const withoutCopy =
    created && hasDeleted ? ` The old job is deleted. If ${created.name} does not exist, create it from its manifest.` : '';
  const stoppedAt = (step: StepOutcome, outcome: Outcome['outcome']): Outcome => ({
    outcome,
    message: `${label} stopped at: ${step.description}. ${step.detail}${step.detail?.endsWith(NOT_BESIDE) ? '' : withoutCopy}`,
    steps,
  });
  const failed = steps.find(({ outcome }) => outcome === 'failed');
  if (failed) return stoppedAt(failed, 'failed');
  const [unsure, ...moreUnsure] = steps.filter(({ outcome }) => outcome === 'unconfirmed');
  // Reading the job back says nothing about its copy.
  const isCopyInDoubt = unsure && isCreation(unsure);
  if (
    unsure &&
    (isCopyInDoubt || unsure.detail?.endsWith(STAYS) || moreUnsure.length > 0 || steps.some(({ detail }) => detail === NOT_TRIED))
  )
    return stoppedAt(unsure, 'unconfirmed');

  const { problem, effect } = await readBack(expected, fresh, ports);
  if (problem && unsure) return stoppedAt(unsure, 'unconfirmed');
  if (problem) {
    const lastWrite = steps.findLast((step) => step.outcome === 'done' && !isCreation(step));
    const message = created ? `${created.name} was created. ${problem}` : problem;
    return { outcome: 'unconfirmed', message, steps: changed(lastWrite, { outcome: 'unconfirmed', detail: problem }) };
  }
  const { pods } = expected.decision;
  const effects = [
    ...(pods.length > 0 ? [`${counted(pods.length, 'pod')} deleted`] : []),
    ...(created ? [`${created.name} created`] : []),
    ...(effect ? [effect] : []),
  ];
  return {
    outcome: 'done',
    message: `${label} is done${effects.length > 0 ? `: ${effects.join(', ')}` : ''}.`,
    steps: changed(unsure, { outcome: 'done', detail: 'The reply was lost, but the job shows the effect.' }),
  };
}

/** Runs the plan if a fresh one has the same id. Each `action-started` line that it logs is followed by one `action` line. */
export async function runConfirmed(planId: string, ports: RunPorts): Promise<Conclusion> {
  const { user, actor, log, waiter, write } = ports;
  let open: ActionRecord | undefined;
  let logs: SavedLogs | undefined;
  let ending: Outcome = {
    outcome: 'failed',
    message: 'The plan changed before its first write. Nothing was written.',
    steps: [],
  };
  try {
    for (let tries = 0; ;) {
      const fresh = await ports.plan().catch(sayNothingWritten);
      const { plan, decision, verdict } = fresh;
      if (plan.denied) {
        ending.message = `${plan.denied} Nothing was written.`;
        return { is: 'denied', plan };
      }
      if (plan.id !== planId) return { is: 'changed', plan };
      if (!decision.offered || !verdict.reading) return { is: 'not-offered', plan };

      const lost = [...decision.pods, ...decision.podsToFollow];
      const deletesJob = decision.recipe.steps.some(
        ({ op, target }) => op === 'delete' && target.uid === verdict.subject.job?.uid,
      );
      if (!logs && ports.saveLogs && (lost.length > 0 || deletesJob)) {
        const plannedAt = performance.now();
        logs = await ports.saveLogs(verdict, lost);
        if (performance.now() - plannedAt > FRESH_FOR_MS) continue;
      }

      const record = { user, actor, plan, subject: verdict.subject };
      if (!open) logStart(log, record);
      open = record;
      const restarting = {
        before: verdict.reading,
        readAgain: () => fresh.readAgain('all'),
        remains: fresh.remains,
        write,
        waiter,
      };
      const results = await runSteps(decision.recipe.steps, {
        write,
        jobReaches: (state) => jobReaches(fresh, [state], SKIP_WAIT_MS, waiter),
        jobIs: (states) => jobReaches(fresh, states, CONTROLLER_WAIT_MS, waiter),
        whatStays: () => awaitDeparture(fresh.remains, waiter),
        endRestart: (step) => resumeOnceStopped(step, restarting),
      });
      if (hasLostRace(results) && ++tries < TRIES) continue;

      ending = await outcomeOf(results, { action: plan.action, decision, before: verdict }, fresh, restarting);
      logEnd(log, record, ending);
      open = undefined;
      const result = await ports.finish(record, ending, verdict);
      return { is: 'ran', result: logs && (deletesJob || logs.saved + logs.missing.length > 0) ? { ...result, logs } : result };
    }
  } catch (error) {
    // A TrainwatchError is thrown only while planning.
    ending = { outcome: error instanceof TrainwatchError ? 'failed' : 'unconfirmed', message: messageOf(error), steps: [] };
    throw error;
  } finally {
    if (open) logEnd(log, open, ending);
  }
}
