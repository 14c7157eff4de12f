// What the kinds' translations have in common.
import { joinLists } from '@/lib/util/collections';
import type { JobState, PolicyLine } from '@/lib/api/jobs';
import type { Context, JobModel, Members, Observation, Outcome, Replica, RestartWay, Writes } from '../job';
import { sinceOf, trueCondition, type Condition } from '../objects/schema';
import type { KubeObject, Ms, Pod } from '../objects/types';
import { COMPLETED_REASON, patchSpec, type Consequences, type Step } from '../steps';
import { endsOf, hasEnded, hasSucceeded, isActive, isRunning, newestTimeOn, startObstacleOf } from '../pods';
import { after, iso, latest } from '../time';
import { joined, podsThat, span } from '@/lib/util/words';

export const DEFAULT_SHUTDOWN_SECONDS = 30;

/** The state of the first condition in `order` that is True. */
export function stateByConditions(
  conditions: readonly Condition[],
  order: readonly (readonly [type: string, state: JobState])[],
): { state: JobState; stateSince?: Ms } | undefined {
  for (const [type, state] of order) {
    const found = trueCondition(conditions, type);
    if (found) return { state, stateSince: sinceOf(found) };
  }
  return undefined;
}

export function conflictIn(conditions: readonly Condition[], successType: string): Observation | undefined {
  const both = [trueCondition(conditions, successType), trueCondition(conditions, 'Failed')].flatMap((found) => found ?? []);
  if (both.length < 2) return undefined;
  return {
    what: `${successType} and Failed are both true`,
    since: latest(both.map(sinceOf)),
    evidence: both.map(describeCondition),
  };
}

export function describeCondition({ type, status, reason, message }: Condition): string {
  return `${type} is ${status}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : '.'}`;
}

export function completedCondition(type: string, { clock, user }: Context): Condition {
  const message = `Completed by ${user} with Trainwatch.`;
  return { type, status: 'True', reason: COMPLETED_REASON, message, lastTransitionTime: iso(clock.now) };
}

export function withCondition(conditions: readonly Condition[], added: Condition): Condition[] {
  return [...conditions.filter(({ type }) => type !== added.type), added];
}

export function foreignManager(managedBy: string | undefined, own: string): string | undefined {
  return managedBy && managedBy !== own ? managedBy : undefined;
}

export function deadlineOutcome(start: Ms | undefined, seconds: number | undefined, { clock }: Context): Outcome | undefined {
  const deadline = after(start, seconds);
  if (deadline === undefined || seconds === undefined || !clock.hasPassed(deadline)) return undefined;
  const evidence = [`It is allowed ${seconds} s from its start, and has run longer than that.`];
  return { result: 'failure', what: `Its deadline of ${span(seconds)} has passed`, since: deadline, evidence };
}

export function firstOutcome(outcomes: readonly (Outcome | undefined)[]): Outcome | undefined {
  return outcomes.flatMap((outcome) => outcome ?? []).sort((a, b) => (a.since ?? Infinity) - (b.since ?? Infinity))[0];
}

export function absentReplicas(replicas: readonly Replica[]): Observation | undefined {
  const short = replicas.filter(({ absent }) => absent > 0);
  if (short.length === 0) return undefined;
  const verb = short.length === 1 && short[0]?.absent === 1 ? 'pod is' : 'pods are';
  return {
    what: `${joined(short.map(({ absent, type }) => `${absent} ${type}`))} ${verb} missing`,
    since: undefined,
    evidence: short.map(({ type, absent, wanted }) => `${type}: ${absent} of the ${wanted} that it needs have no pod.`),
  };
}

export function noPodRuns({ pods, events }: Members): Observation | undefined {
  if (pods.some(isRunning)) return undefined;
  const since = latest([...pods.map(newestTimeOn), ...endsOf(pods.filter(hasEnded), events)]);
  return { what: 'none of its pods runs', since, pods };
}

/** For a kind that says Running before any pod runs: it is normal that none runs while they start on their nodes. */
export function noPodStarts(members: Members): Observation | undefined {
  const isHeldUp = (pod: Pod): boolean => pod.node === undefined || pod.containers.some(startObstacleOf);
  return members.pods.filter(isActive).some(isHeldUp) ? noPodRuns(members) : undefined;
}

export function allPodsRun(replicas: readonly Replica[]): Observation | undefined {
  const running = replicas.map(({ pods }) => pods.filter((pod) => isRunning(pod) && isActive(pod)));
  const pods = joinLists(running);
  if (pods.length === 0 || replicas.some(({ wanted }, index) => (running[index]?.length ?? 0) < wanted)) return undefined;
  return { what: 'All its pods run', since: latest(pods.map(newestTimeOn)), pods };
}

export function ruleLines({ successRule, failureRule }: Pick<JobModel, 'successRule' | 'failureRule'>): PolicyLine[] {
  return [
    { topic: 'Succeeds when', text: successRule },
    { topic: 'Fails when', text: failureRule },
  ];
}

export function deadlineLine(seconds: number | undefined): PolicyLine {
  if (seconds === undefined) return { topic: 'Deadline', text: 'None.', isDefault: true };
  return { topic: 'Deadline', text: `It fails ${span(seconds)} after its start.` };
}

export function ttlLine(seconds: number | undefined, deleted = 'The job, its pods and their logs are deleted'): PolicyLine {
  if (seconds === undefined) return { topic: 'Afterwards', text: 'The job stays until someone deletes it.', isDefault: true };
  return { topic: 'Afterwards', text: `${deleted} ${span(seconds)} after the finish.` };
}

/** What follows from a finish, where the TTL deletes the job itself. */
export function ttlConsequences(seconds: number | undefined, pods: Pod[]): Consequences {
  if (seconds === undefined) return { warnings: [] };
  const when = seconds === 0 ? 'at once' : `after ${span(seconds)}`;
  return {
    warnings: [`This starts the TTL: the job, all its pods and their logs are deleted ${when}.`],
    podsToFollow: seconds === 0 ? pods : undefined,
  };
}

/** Suspend and Resume, for a kind that has a flag for them in its spec. `deleted` are the pods that a suspension deletes. */
export function suspendWrites(
  job: KubeObject,
  specWith: (suspend: boolean) => Record<string, unknown>,
  deleted: Pod[],
): Pick<Writes, 'suspend' | 'resume'> {
  const steps = (suspend: boolean): Step[] => [
    patchSpec(job, specWith(suspend), `Set suspend to ${suspend} on ${job.kind} ${job.name}`),
  ];
  return {
    suspend: () => ({
      steps: steps(true),
      warnings: [],
      podsToFollow: deleted,
      reaches: ['Suspended'],
      otherwise: 'suspend is set, but the job does not say Suspended. Its operator may be down.',
    }),
    resume: () => ({
      steps: steps(false),
      warnings: [],
      reaches: ['Unknown', 'Pending', 'Running', 'Restarting'],
      otherwise: 'suspend is cleared, but the job still says Suspended. Its operator may be down.',
    }),
  };
}

/** For a kind whose suspension deletes ended pods too. */
export function restartRunningAll(pods: readonly Pod[]): RestartWay {
  const done = pods.filter(hasSucceeded);
  return {
    by: 'suspension',
    warnings: done.length > 0 ? [`${podsThat(done, 'has', 'have')} succeeded, and will run again.`] : [],
  };
}

export const tooOldToRestart = (operator: string, since: string): RestartWay => ({
  refusal: `Its pods come from ${operator} older than ${since}, which cannot suspend a job. Use Run Again.`,
});

/** A deleted pod leaves no timestamp, and it may have used its whole shutdown period. */
export function noPodLeft(since: Ms | undefined, templates: readonly { terminationGracePeriodSeconds?: number }[]): Observation {
  const seconds = Math.max(0, ...templates.map((template) => template.terminationGracePeriodSeconds ?? DEFAULT_SHUTDOWN_SECONDS));
  return { what: 'it has no pod left to wait for', since: undefined, notBefore: since, mayLastUntil: after(since, seconds) };
}

/** Leaves out the pods that a scale-down has put beyond the replica count. They decide nothing. */
export function withinCount(pods: readonly Pod[], count: number, indexOf: (pod: Pod) => number | undefined): Pod[] {
  return pods.filter((pod) => (indexOf(pod) ?? 0) < count);
}
