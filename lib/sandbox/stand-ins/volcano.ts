import { eventOn, hasEnded, isDriven, type KubeObject, MARKS, type Pod } from '../objects';
import { inParallel } from '../waiting';
import {
  actionFor,
  COUNTS,
  countsOf,
  entering,
  hasTaskCompleted,
  isStale,
  phaseOf,
  podsFor,
  statusWith,
  type VolcanoJob,
} from './volcano-job';
import type { World } from './world';

interface Command extends KubeObject {
  action: string;
  target: { name: string };
}

const JOBS = 'jobs.batch.volcano.sh';

const FROM_LIVE = { CompleteJob: 'Completing', TerminateJob: 'Terminating', AbortJob: 'Aborting', RestartJob: 'Restarting' };
/** By phase and action, the next phase. Any other action has no effect. */
const NEXT_PHASE: Record<string, Record<string, string>> = {
  Pending: FROM_LIVE,
  Running: FROM_LIVE,
  Aborting: { ResumeJob: 'Restarting' },
  Aborted: { ResumeJob: 'Restarting' },
};
const ONCE_PODS_ARE_GONE: Record<string, string> = { Completing: 'Completed', Terminating: 'Terminated', Aborting: 'Aborted' };

const ownerOf = (pod: Pod): string | undefined => pod.metadata.ownerReferences?.[0]?.uid;
const isTerminating = (pod: Pod): boolean => Boolean(pod.metadata.deletionTimestamp);

/**
 * Stands in for Volcano's job controller, v1.15. It answers Commands and finishes temporary phases for every job. It makes pods and
 * applies policies only for the jobs that are driven or that it restarted. As in the real one, a policy fires only on a
 * change that it sees happen.
 */
export function startVolcano(world: World): void {
  const restarted = new Set<string | undefined>();
  /** By job uid: the action that a pod's change has called for. */
  const due = new Map<string | undefined, string>();
  const jobs = world.mirror<VolcanoJob>('/apis/batch.volcano.sh/v1alpha1/jobs');
  const commands = world.mirror<Command>('/apis/bus.volcano.sh/v1alpha1/commands');
  const isOurs = (job: VolcanoJob): boolean => restarted.has(job.metadata.uid) || isDriven(job);
  const commandFor = ({ metadata }: VolcanoJob): Command | undefined =>
    commands.all().find((command) => command.metadata.namespace === metadata.namespace && command.target.name === metadata.name);

  world.onPodChange((now, before) => {
    const job = before && jobs.get(ownerOf(before));
    if (!job || !isOurs(job) || !['Pending', 'Running'].includes(phaseOf(job))) return;
    const event = now ? eventOfEnding(world, job, now, before) : 'PodEvicted';
    const action = event && actionFor(job, now ?? before, event);
    if (action && !due.has(job.metadata.uid)) due.set(job.metadata.uid, action);
  });

  world.reconcile(
    () => jobs.all().filter((job) => !job.metadata.deletionTimestamp),
    async (job) => {
      const { uid } = job.metadata;
      const [command, action, phase] = [commandFor(job), due.get(uid), phaseOf(job)];
      if (command) return obey(world, job, command);
      if (action) return carryOut(world, job, action).then(() => due.delete(uid));
      if (phase === 'Restarting') restarted.add(uid);
      if (!['', 'Pending', 'Running'].includes(phase)) return windDown(world, job);
      if (isOurs(job)) return run(world, job);
    },
  );
}

function eventOfEnding(world: World, job: VolcanoJob, now: Pod, before: Pod): string | undefined {
  if (hasEnded(before) || !hasEnded(now)) return undefined;
  if (now.status?.phase === 'Failed') return 'PodFailed';
  return hasTaskCompleted(job, now, world.podsOf(job)) ? 'TaskCompleted' : undefined;
}

async function obey(world: World, job: VolcanoJob, command: Command): Promise<void> {
  const { namespace, name, uid } = command.metadata;
  // As the real controller does, it deletes the Command first. That fails for one that has been obeyed or withdrawn.
  await world.admin.send('DELETE', `/apis/bus.volcano.sh/v1alpha1/namespaces/${namespace}/commands/${name}`, {
    body: { preconditions: { uid } },
  });
  await carryOut(world, job, command.action);
}

async function carryOut(world: World, { metadata: { namespace, name } }: VolcanoJob, action: string): Promise<void> {
  const { admin } = world;
  const job = await admin.get<VolcanoJob>(JOBS, namespace, name);
  if (!job) return;
  const next = NEXT_PHASE[phaseOf(job)]?.[action];
  if (next) {
    const { retryCount = 0, version = 0 } = job.status ?? {};
    const status = { ...entering(job, next), version: version + 1, ...(next === 'Restarting' && { retryCount: retryCount + 1 }) };
    await admin.patch(JOBS, namespace, `${name}/status`, { status });
    // A restart takes the ended pods too, unless it is the last. A resume keeps them, and nothing replaces them.
    const isLast = retryCount + 1 >= (job.spec.maxRetry ?? 0);
    if (action === 'RestartJob')
      await kill(
        world,
        job,
        world.podsOf(job).filter((pod) => !isLast || !hasEnded(pod)),
      );
  }
  const message = `Start to execute action ${action} `;
  await admin.create(eventOn(job, { reason: 'ExecuteAction', message, source: 'vc-controller-manager' }));
}

async function kill(world: World, job: VolcanoJob, pods: Pod[]): Promise<void> {
  // The fault of v1.4.0: a job with no maxRetry is out of retries from the start, and none of its pods is ever deleted.
  if (job.spec.maxRetry === undefined || job.metadata.annotations?.[MARKS.noMaxRetry]) return;
  await inParallel(
    pods.filter((pod) => !isTerminating(pod)),
    (pod) => world.admin.remove(pod),
  );
}

async function windDown(world: World, job: VolcanoJob): Promise<unknown> {
  const phase = phaseOf(job);
  const pods = world.podsOf(job);
  const outOfRetries = (job.status?.retryCount ?? 0) >= (job.spec.maxRetry ?? 0);
  if (phase === 'Restarting' && outOfRetries) return record(world, job, pods, 'Failed');

  const doomed = pods.filter((pod) => isTerminating(pod) || (!hasEnded(pod) && (phase !== 'Restarting' || isStale(job, pod))));
  await kill(world, job, doomed);

  const next = phase === 'Restarting' ? 'Pending' : ONCE_PODS_ARE_GONE[phase];
  if (!next || doomed.length > 0) return;
  // The copy of the pods may be behind that of the job.
  const fresh = await world.admin.list<Pod>('pods', job.metadata.namespace, `volcano.sh/job-name=${job.metadata.name}`);
  const own = fresh.filter((pod) => ownerOf(pod) === job.metadata.uid);
  if (own.length === pods.length && !own.some(isTerminating)) return record(world, job, pods, next);
}

async function run(world: World, job: VolcanoJob): Promise<unknown> {
  const pods = world.podsOf(job);
  const wanted = podsFor(job);
  const { running = 0, succeeded = 0, failed = 0 } = countsOf(pods);
  const { minAvailable = 0 } = job.spec;

  let phase = phaseOf(job) || 'Pending';
  if (phase === 'Pending' && pods.length > 0 && running + succeeded + failed >= minAvailable) phase = 'Running';
  else if (phase === 'Running' && succeeded + failed === wanted.length)
    phase = succeeded >= minAvailable ? 'Completed' : 'Failed';
  const counts = countsOf(pods);
  if (phase !== phaseOf(job) || COUNTS.some((count) => counts[count] !== job.status?.[count]))
    return record(world, job, pods, phase);

  const missing = wanted.filter(({ metadata }) => !pods.some((pod) => pod.metadata.name === metadata.name));
  if (missing.length === 0) return;
  const fresh = await world.admin.get(JOBS, job.metadata.namespace, job.metadata.name);
  if (fresh?.metadata.resourceVersion === job.metadata.resourceVersion)
    await inParallel(missing, (pod) => world.admin.create(pod));
}

function record(world: World, job: VolcanoJob, pods: Pod[], phase: string): Promise<unknown> {
  return world.admin.writeStatus(job, statusWith(job, pods, phase));
}
