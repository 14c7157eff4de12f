// The two waits of a restart: for the old pods to go, and for the new ones to come.
import { DEPARTURE_WAIT_MS } from '@/lib/api/actions';
import type { Verdict } from '@/lib/judge/judge';
import { decisionFor } from '@/lib/judge/plans/decide';
import { isFinished, type Replica } from '@/lib/model/job';
import type { Pod } from '@/lib/model/objects/types';
import { hasNotEnded, isActive, isRunning, isTerminating } from '@/lib/model/pods';
import { waitingPodGroup } from '@/lib/model/queues/pod-group';
import * as restart from '@/lib/model/restart';
import type { PatchStep, Step } from '@/lib/model/steps';
import type { Reading } from '@/lib/model/subject';
import { counted, named } from '@/lib/util/words';
import type { Remains } from './fresh-read';
import { CONTROLLER_WAIT_MS, type Waiter } from './waiter';
import type { StepResult } from './write';

/** The operator's writes to the status can make ours conflict. */
const TRIES = 5;
export const STAYS = 'The job stays suspended. Resume it once its old pods have gone.';
/** The suspension is not taken back: an operator that is only slow may have read it, and would then delete a live job's pods. */
const RUNS_ON =
  'The pods still run, but the suspension is stored: the operator stops them when it is back, and nothing resumes the job.';

export interface RestartPorts {
  before: Reading;
  readAgain(): Promise<Verdict | undefined>;
  remains(): Promise<Remains>;
  write(step: Step): Promise<StepResult>;
  waiter: Waiter;
}

type Ending = Omit<StepResult, 'description'>;

const failed = (detail: string): Ending => ({ outcome: 'failed', detail });

const limitFor = (before: Reading): number => DEPARTURE_WAIT_MS + restart.shutdownMsOf(before);

async function readSameJob({ before, readAgain }: RestartPorts): Promise<Reading | undefined> {
  const now = await readAgain();
  if (now?.error) throw new Error(now.error);
  const { job } = now?.subject ?? {};
  return job?.uid === before.subject.job?.uid && job?.deletionAt === undefined ? now?.reading : undefined;
}

/** Whatever someone else has done to the job meanwhile stands. */
function interferenceIn(now: Reading, before: Reading): Ending | undefined {
  const [old, present] = [before, now].map(restart.switchOf);
  if (isFinished(now.model.state))
    return failed(`The job has finished meanwhile: it says ${now.model.phase ?? now.model.state}.`);
  if (!restart.isHeld(now)) return { outcome: 'skipped', detail: 'Someone else resumed the job first.' };
  const generation = old && restart.nextGenerationOf(old);
  const isUntouched = present?.uid === old?.uid && present?.generation === generation && restart.restartMarkOf(now);
  return isUntouched
    ? undefined
    : failed('Someone has suspended or changed the job meanwhile, so it was not resumed. It stays suspended.');
}

function describeStop(now: Reading, pods: readonly Pod[]): string {
  const hint = `Check that ${now.workload ? `Kueue and ${now.model.operator} are` : `${now.model.operator} is`} running.`;
  if (pods.length === 0) return `The suspension is not complete. ${hint}`;
  return pods.every(isTerminating)
    ? `Old pods have not stopped: ${named(pods)}.`
    : `Nothing has deleted ${named(pods)} yet. ${hint} ${RUNS_ON}`;
}

/** The job once it has stopped, or why it is not to be resumed. */
async function awaitStop(ports: RestartPorts): Promise<Reading | Ending> {
  const { before, remains, waiter } = ports;
  let found: Reading | Ending | undefined;
  const problem = await waiter.until(limitFor(before), async () => {
    const now = await readSameJob(ports);
    found = now ? interferenceIn(now, before) : failed('The job was deleted meanwhile.');
    const mark = now && restart.restartMarkOf(now);
    if (found || !now || !mark) return undefined;
    const hasStopped = restart.hasStopped(now);
    // This read comes after the one that showed Suspended, and goes by uid: the pods of a deleted RayCluster have no row.
    const pods = hasStopped
      ? (await remains()).pods.filter((pod) => hasNotEnded(pod) || isTerminating(pod))
      : restart.oldPodsOf(now);
    if (hasStopped && pods.length === 0) found = now;
    else if (now.context.clock.now > restart.stopDueAt(now, mark) + restart.STOP_PATIENCE)
      found = { outcome: 'unconfirmed', detail: `${describeStop(now, pods)} ${STAYS}` };
    return found ? undefined : describeStop(now, pods);
  });
  const why = waiter.isCutShort ? 'Trainwatch is stopping.' : problem;
  return found ?? { outcome: 'unconfirmed', detail: `${why} ${STAYS}` };
}

/** The write is that of a Resume of the job as it then is, so it has the same guards. */
export async function resumeOnceStopped({ description }: PatchStep, ports: RestartPorts): Promise<StepResult> {
  for (let tries = 1; ; tries += 1) {
    const now = await awaitStop(ports);
    if ('outcome' in now) return { description, ...now };
    const decision = decisionFor('resume', { reading: now });
    const [step, ...more] = decision.offered ? decision.recipe.steps : [];
    if (!step || more.length > 0)
      return {
        description,
        ...failed(`${step ? 'Another pod has ended, and would not be replaced.' : decision.reason} ${STAYS}`),
      };
    const result = await ports.write(step);
    if (result.isConflict && tries < TRIES) continue;
    return { ...result, description, detail: result.outcome === 'failed' ? `${result.detail} ${STAYS}` : result.detail };
  }
}

interface Start {
  /** What is still missing. */
  problem?: string;
  pods: Pod[];
  /** Old pods that are still there. */
  old: Pod[];
  isFinal?: boolean;
}

/** A child Job that has not been resumed yet wants no pod, so what ran before counts too. */
function missingFrom({ type, wanted, pods, absent, startsFreely }: Replica, before: Reading): number {
  const earlier = before.model.replicas.find((replica) => replica.type === type)?.pods.filter(hasNotEnded) ?? [];
  return Math.max(absent, startsFreely ? 0 : Math.min(wanted, earlier.length) - pods.length);
}

function startIn(now: Reading | undefined, before: Reading, doomed: readonly Pod[]): Start {
  if (!now) return { problem: 'The job was deleted before its new pods could be read back.', pods: [], old: [], isFinal: true };
  const { model, subject, workload } = now;
  const [known, due] = [before.subject.pods, doomed].map((some) => new Set(some.map(({ uid }) => uid)));
  const pods = subject.pods.filter((pod) => !known?.has(pod.uid) && !isTerminating(pod));
  const old = subject.pods.filter((pod) => due?.has(pod.uid) && hasNotEnded(pod));
  const says = `The job says ${model.phase ?? model.state}.`;
  const hint = `Check that ${model.operator} is running.`;
  const absent = model.replicas.reduce((sum, replica) => sum + missingFrom(replica, before), 0);
  const queue = workload?.waiting ?? (pods.length === 0 ? waitingPodGroup(subject) : undefined);
  if (isFinished(model.state)) return { problem: `${says} It is not running again.`, pods, old, isFinal: true };
  const problem =
    (old.some(isActive) && `The write is stored, but nothing has acted on it yet. ${says} ${hint}`) ||
    (old.length > 0 && `Old pods have not stopped: ${named(old)}.`) ||
    (queue && `Its old pods have gone, and it waits in its queue. ${queue.what}`) ||
    (pods.length === 0 &&
      `Its old pods have gone, and no new pod has been created yet. ${says} Read its Events, and check that ${model.operator} is running.`) ||
    (absent > 0 && `Only ${pods.length} of ${counted(pods.length + absent, 'new pod')} could be read back.`);
  return { problem: problem || undefined, pods, old };
}

/** It waits while old pods stop and new ones come, and no longer. */
export async function awaitNewPods(ports: RestartPorts, doomed: readonly Pod[]): Promise<{ problem?: string; effect: string }> {
  const { before, waiter } = ports;
  let start: Start = { pods: [], old: doomed.filter(hasNotEnded) };
  let isShuttingDown = false;
  const look = async (): Promise<string | undefined> => {
    const now = await readSameJob(ports);
    start = startIn(now, before, doomed);
    isShuttingDown = start.old.some(
      ({ deletionAt = -Infinity }) => deletionAt + restart.STOP_PATIENCE > (now?.context.clock.now ?? 0),
    );
    return start.isFinal ? undefined : start.problem;
  };
  const progress = (): string => `${start.pods.length} ${start.old.length}`;
  let problem: string | undefined;
  for (let waitedMs = 0; waitedMs < limitFor(before); waitedMs += CONTROLLER_WAIT_MS) {
    const earlier = progress();
    problem = await waiter.until(CONTROLLER_WAIT_MS, look);
    if (!problem || waiter.isCutShort || (progress() === earlier && !isShuttingDown)) break;
  }
  const running = start.pods.filter(isRunning).length;
  return {
    problem: problem ?? start.problem,
    effect: `${counted(start.pods.length, 'new pod')}${running > 0 ? `, ${running} running` : ''}`,
  };
}
