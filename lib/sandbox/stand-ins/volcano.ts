import { controlledBy, eventOn, hasEnded, type KubeObject, MARKS, type Pod, type PodTemplate, timestamp } from '../objects';
import { inParallel } from '../waiting';
import type { World } from './world';

interface VolcanoStatus {
  state?: { phase?: string; lastTransitionTime?: string };
  conditions?: { status: string; lastTransitionTime: string }[];
  retryCount?: number;
  version?: number;
  [count: string]: unknown;
}

interface VolcanoJob extends KubeObject {
  spec: {
    maxRetry?: number;
    minAvailable?: number;
    queue?: string;
    tasks: { name: string; replicas: number; template: PodTemplate }[];
  };
  status?: VolcanoStatus;
}

interface Command extends KubeObject {
  action: string;
  target: { name: string };
}

const JOBS = 'jobs.batch.volcano.sh';
const TASK_LABEL = 'volcano.sh/task-spec';
const COUNTS = ['pending', 'running', 'succeeded', 'failed', 'terminating'];

const FROM_LIVE = { CompleteJob: 'Completing', TerminateJob: 'Terminating', AbortJob: 'Aborting', RestartJob: 'Restarting' };
/** By phase and action, the next phase. Any other command is consumed without effect. */
const COMMANDED: Record<string, Record<string, string>> = {
  Pending: FROM_LIVE,
  Running: FROM_LIVE,
  Aborting: { ResumeJob: 'Restarting' },
  Aborted: { ResumeJob: 'Restarting' },
};
const ONCE_PODS_ARE_GONE: Record<string, string> = { Completing: 'Completed', Terminating: 'Terminated', Aborting: 'Aborted' };

const phaseOf = (job: VolcanoJob): string => job.status?.state?.phase ?? '';

/**
 * Stands in for Volcano's job controller. It answers Commands and finishes passing phases for every job, but runs only the jobs that
 * are marked as driven or that it restarted, and applies no policies: a recorded job that missed its event stays as it is.
 */
export function startVolcano(world: World): void {
  const restarted = new Set<string | undefined>();
  const jobs = world.mirror<VolcanoJob>('/apis/batch.volcano.sh/v1alpha1/jobs');
  const commands = world.mirror<Command>('/apis/bus.volcano.sh/v1alpha1/commands');
  world.reconcile(
    () => commands.all(),
    (command) => obey(world, command),
  );
  world.reconcile(
    () => jobs.all().filter((job) => !job.metadata.deletionTimestamp),
    async (job) => {
      const phase = phaseOf(job);
      if (phase === 'Restarting') restarted.add(job.metadata.uid);
      if (!['', 'Pending', 'Running'].includes(phase)) return windDown(world, job);
      if (restarted.has(job.metadata.uid) || job.metadata.annotations?.[MARKS.driven]) return run(world, job);
    },
  );
}

async function obey(world: World, command: Command): Promise<void> {
  const { admin } = world;
  const { namespace, name, uid } = command.metadata;
  // As the real controller does, it deletes the Command first. That fails for one that has been obeyed or withdrawn.
  await admin.send('DELETE', `/apis/bus.volcano.sh/v1alpha1/namespaces/${namespace}/commands/${name}`, {
    body: { preconditions: { uid } },
  });
  const job = await admin.get<VolcanoJob>(JOBS, namespace, command.target.name);
  if (!job) return;
  const next = COMMANDED[phaseOf(job)]?.[command.action];
  if (next) {
    const { retryCount = 0, version = 0 } = job.status ?? {};
    const status = { ...entering(job, next), version: version + 1, ...(next === 'Restarting' && { retryCount: retryCount + 1 }) };
    await admin.patch(JOBS, namespace, `${job.metadata.name}/status`, { status });
  }
  const message = `Start to execute action ${command.action} `;
  await admin.create(eventOn(job, { reason: 'ExecuteAction', message, source: 'vc-controller-manager' }));
}

async function windDown(world: World, job: VolcanoJob): Promise<unknown> {
  const phase = phaseOf(job);
  const pods = world.podsOf(job);
  const outOfRetries = (job.status?.retryCount ?? 0) >= (job.spec.maxRetry ?? 0);
  if (phase === 'Restarting' && outOfRetries) return record(world, job, pods, 'Failed');

  const doomed = phase === 'Restarting' ? pods : pods.filter((pod) => !hasEnded(pod) || pod.metadata.deletionTimestamp);
  // The fault of v1.4.0: a job with no maxRetry is out of retries from the start, and none of its pods is ever deleted.
  const killsNothing = job.spec.maxRetry === undefined || job.metadata.annotations?.[MARKS.noMaxRetry];
  const toDelete = killsNothing ? [] : doomed.filter((pod) => !pod.metadata.deletionTimestamp);
  await inParallel(toDelete, (pod) => world.admin.remove(pod));

  const next = phase === 'Restarting' ? 'Pending' : ONCE_PODS_ARE_GONE[phase];
  if (!next || doomed.length > 0) return;
  // The copy of the pods may be behind that of the job.
  const fresh = await world.admin.list<Pod>('pods', job.metadata.namespace, `volcano.sh/job-name=${job.metadata.name}`);
  const own = fresh.filter((pod) => pod.metadata.ownerReferences?.[0]?.uid === job.metadata.uid);
  if (own.length === pods.length && own.every(hasEnded)) return record(world, job, pods, next);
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

function entering(job: VolcanoJob, phase: string): VolcanoStatus {
  if (phase === phaseOf(job)) return {};
  const lastTransitionTime = timestamp();
  return {
    state: { phase, lastTransitionTime },
    conditions: [...(job.status?.conditions ?? []), { status: phase, lastTransitionTime }],
  };
}

function tally(words: string[]): Record<string, number | undefined> {
  const counts: Record<string, number> = {};
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}

const countsOf = (pods: Pod[]): Record<string, number | undefined> =>
  tally(pods.map((pod) => (pod.metadata.deletionTimestamp ? 'terminating' : (pod.status?.phase ?? 'Pending').toLowerCase())));

function record(world: World, job: VolcanoJob, pods: Pod[], phase: string): Promise<unknown> {
  const counts = countsOf(pods);
  const byTask = job.spec.tasks.map(({ name }) => {
    const own = pods.filter(({ metadata }) => metadata.labels?.[TASK_LABEL] === name && !metadata.deletionTimestamp);
    return [name, { phase: tally(own.map((pod) => pod.status?.phase ?? 'Pending')) }] as const;
  });
  return world.admin.writeStatus(job, {
    ...job.status,
    ...entering(job, phase),
    ...Object.fromEntries(COUNTS.map((count) => [count, counts[count]])),
    minAvailable: job.spec.minAvailable,
    taskStatusCount: Object.fromEntries(byTask),
  });
}

function podsFor(job: VolcanoJob): Pod[] {
  const { name, namespace = '' } = job.metadata;
  return job.spec.tasks.flatMap((task) =>
    Array.from({ length: task.replicas }, (_, index): Pod => {
      const marks = {
        'volcano.sh/job-name': name,
        'volcano.sh/queue-name': job.spec.queue ?? 'default',
        [TASK_LABEL]: task.name,
      };
      const metadata = {
        name: `${name}-${task.name}-${index}`,
        namespace,
        labels: { ...task.template.metadata?.labels, ...marks, 'volcano.sh/job-namespace': namespace },
        annotations: {
          ...task.template.metadata?.annotations,
          ...marks,
          'volcano.sh/job-version': String(job.status?.version ?? 0),
        },
        ownerReferences: controlledBy(job),
      };
      return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { restartPolicy: 'Never', ...task.template.spec } };
    }),
  );
}
