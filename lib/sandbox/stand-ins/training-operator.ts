import {
  jobCondition,
  KUBEFLOW_KINDS,
  type KubeflowJob,
  type KubeflowStatus,
  ofType,
  podsFor,
  replicaSpecsOf,
  restartPolicyOf,
} from '../kubeflow-jobs';
import { type Condition, eventOn, hasEnded, isDriven, isTrue, type Pod, timestamp } from '../objects';
import { inParallel } from '../waiting';
import type { World } from './world';

const isFinished = ({ status }: KubeflowJob): boolean =>
  isTrue(status?.conditions, 'Succeeded') || isTrue(status?.conditions, 'Failed');

/** As in the real operator from v1.7, a terminating pod counts as failed unless it has succeeded. */
const phaseOf = ({ status, metadata }: Pod): string | undefined =>
  metadata.deletionTimestamp && status?.phase !== 'Succeeded' ? 'Failed' : status?.phase;

const inPhase = (pods: Pod[], phase: string): Pod[] => pods.filter((pod) => phaseOf(pod) === phase);

/** Stands in for Kubeflow's Training Operator v1.9, for the jobs that are driven and for those that someone revives. */
export function startTrainingOperator(world: World): void {
  const revived = new Set<string | undefined>();
  const mirrors = Object.keys(KUBEFLOW_KINDS).map((kind) =>
    world.mirror<KubeflowJob>(`/apis/kubeflow.org/v1/${kind.toLowerCase()}s`, (now, before) => {
      if (now && isTrue(before?.status?.conditions, 'Failed') && !isFinished(now)) revived.add(now.metadata.uid);
    }),
  );
  const isOurs = (job: KubeflowJob): boolean =>
    !job.metadata.deletionTimestamp && (revived.has(job.metadata.uid) || isDriven(job));
  world.reconcile(
    () => mirrors.flatMap((mirror) => mirror.all()).filter(isOurs),
    (job) => sync(world, job),
  );
}

async function sync(world: World, job: KubeflowJob): Promise<void> {
  const { admin } = world;
  const pods = world.podsOf(job);
  const tell = (reason: string, message: string): Promise<unknown> =>
    admin.create(eventOn(job, { reason, message, source: `${job.kind.toLowerCase()}-controller` }));
  const remove = (doomed: Pod[]): Promise<void> =>
    inParallel(
      doomed.filter((pod) => !pod.metadata.deletionTimestamp),
      (pod) => admin.remove(pod),
    );

  if (isFinished(job)) {
    const policy = job.spec.runPolicy?.cleanPodPolicy ?? 'None';
    return remove(policy === 'None' ? [] : pods.filter((pod) => policy !== 'Running' || !hasEnded(pod)));
  }

  const status = nextStatus(job, pods);
  if (JSON.stringify(status, sortedKeys) !== JSON.stringify(job.status, sortedKeys)) {
    const written = await admin.writeStatus(job, status);
    const outcome = status.conditions?.at(-1);
    if (isFinished(written)) await tell(outcome?.reason ?? '', outcome?.message ?? '');
    return;
  }
  if (job.spec.runPolicy?.suspend) return remove(pods);

  await remove(inPhase(pods, 'Failed'));
  const present = new Set(pods.map((pod) => pod.metadata.name));
  const missing = podsFor(job).filter((pod) => !present.has(pod.metadata.name));
  if (missing.length === 0) return;
  // The copy may be behind: a job that has just been completed must not get its pods back.
  const fresh = await admin.get(`${job.kind.toLowerCase()}s`, job.metadata.namespace, job.metadata.name);
  if (fresh?.metadata.resourceVersion !== job.metadata.resourceVersion) return;
  await inParallel(missing, async (pod) => {
    await admin.create(pod);
    await tell('SuccessfulCreatePod', `Created pod: ${pod.metadata.name}`);
  });
}

function sortedKeys(_key: string, value: unknown): unknown {
  const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isRecord ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b))) : value;
}

function nextStatus(job: KubeflowJob, pods: Pod[]): KubeflowStatus {
  const now = Date.now();
  const specs = replicaSpecsOf(job);
  let conditions = job.status?.conditions ?? [jobCondition(job, 'Created', now)];
  const set = (type: string, what: string | undefined, removes: string[], falsifies: string[] = []): void => {
    if (isTrue(conditions, type)) return;
    const kept = conditions.filter((condition) => ![type, ...removes].includes(condition.type));
    const lowered = kept.map((condition): Condition =>
      falsifies.includes(condition.type) ? { ...condition, status: 'False' } : condition,
    );
    conditions = [...lowered, jobCondition(job, type, now, what)];
  };

  const [leader, leaderSpec] = specs.find(([type]) => ['Master', 'Chief'].includes(type)) ??
    specs.find(([type]) => type === 'Worker') ?? [''];
  const broken = specs.find(([type, spec]) =>
    inPhase(ofType(pods, type), 'Failed').some((pod) => !isRetried(job, restartPolicyOf(job, spec), pod)),
  );
  const succeeded = inPhase(ofType(pods, leader), 'Succeeded').length >= (leaderSpec?.replicas ?? 1);
  const suspended = job.spec.runPolicy?.suspend;

  const isResuming = !suspended && isTrue(conditions, 'Suspended');
  const resumed = { ...jobCondition(job, 'Suspended', now, 'is resumed'), status: 'False', reason: `${job.kind}Resumed` };
  if (isResuming) conditions = conditions.map((condition) => (condition.type === 'Suspended' ? resumed : condition));
  if (suspended) set('Suspended', undefined, ['Restarting'], ['Running']);
  else if (broken)
    set(
      'Failed',
      `is failed because ${inPhase(ofType(pods, broken[0]), 'Failed').length} ${broken[0]} replica(s) failed`,
      [],
      ['Running'],
    );
  else if (succeeded) set('Succeeded', 'is successfully completed', [], ['Running']);
  else if (pods.some((pod) => pod.metadata.deletionTimestamp || pod.status?.phase === 'Failed'))
    set('Restarting', undefined, ['Running']);
  else if (inPhase(ofType(pods, leader), 'Running').length > 0) set('Running', undefined, ['Restarting']);

  const counts = specs.map(([type]) => {
    const count = (phase: string): number | undefined => inPhase(ofType(pods, type), phase).length || undefined;
    return [type, { active: count('Running'), succeeded: count('Succeeded'), failed: count('Failed') }] as const;
  });
  return {
    conditions,
    replicaStatuses: Object.fromEntries(counts),
    startTime: (!isResuming && job.status?.startTime) || timestamp(now),
    completionTime: !suspended && (broken || succeeded) ? timestamp(now) : undefined,
  };
}

function isRetried({ kind }: KubeflowJob, restartPolicy: string, pod: Pod): boolean {
  // The real operator fails these kinds for any terminating pod, whatever the restart policy.
  if (pod.metadata.deletionTimestamp && ['TFJob', 'XGBoostJob', 'JAXJob'].includes(kind)) return false;
  const exitCode = pod.status?.containerStatuses?.[0]?.state?.terminated?.exitCode ?? 137;
  return restartPolicy === 'ExitCode' ? exitCode >= 128 : restartPolicy !== 'Never';
}
