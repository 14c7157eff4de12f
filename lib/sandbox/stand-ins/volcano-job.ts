// A Volcano Job's shape, its pods and its counts, for the stand-in controller.
import { controlledBy, GPU, gpusOf, type KubeObject, type Pod, type PodTemplate, timestamp } from '../objects';

interface Policy {
  action: string;
  event?: string;
  events?: string[];
  exitCode?: number;
  timeout?: string;
}

interface VolcanoStatus {
  state?: { phase?: string; lastTransitionTime?: string };
  conditions?: { status: string; lastTransitionTime: string }[];
  retryCount?: number;
  version?: number;
  [count: string]: unknown;
}

export interface VolcanoJob extends KubeObject {
  spec: {
    maxRetry?: number;
    minAvailable?: number;
    queue?: string;
    policies?: Policy[];
    tasks: { name: string; replicas: number; template: PodTemplate; policies?: Policy[] }[];
  };
  status?: VolcanoStatus;
}

const TASK_LABEL = 'volcano.sh/task-spec';
const VERSION = 'volcano.sh/job-version';
export const COUNTS = ['pending', 'running', 'succeeded', 'failed', 'terminating'];

export const phaseOf = (job: VolcanoJob): string => job.status?.state?.phase ?? '';

/** It was made before the job's pods were last killed. */
export const isStale = (job: VolcanoJob, pod: Pod): boolean =>
  Number(pod.metadata.annotations?.[VERSION] ?? 0) < (job.status?.version ?? 0);

/** The task's policies come before the job's. One with a timeout is not carried out here. */
export function actionFor(job: VolcanoJob, pod: Pod, event: string): string | undefined {
  const task = job.spec.tasks.find(({ name }) => name === pod.metadata.labels?.[TASK_LABEL]);
  const exitCode = event === 'PodFailed' ? pod.status?.containerStatuses?.[0]?.state?.terminated?.exitCode : undefined;
  const policy = [...(task?.policies ?? []), ...(job.spec.policies ?? [])].find(
    (one) =>
      [one.event, ...(one.events ?? [])].some((name) => name === event || name === '*') ||
      (exitCode !== undefined && one.exitCode === exitCode),
  );
  return policy?.timeout || isStale(job, pod) ? undefined : policy?.action;
}

export function hasTaskCompleted(job: VolcanoJob, pod: Pod, pods: Pod[]): boolean {
  const name = pod.metadata.labels?.[TASK_LABEL];
  const succeeded = pods.filter(
    ({ metadata, status }) => metadata.labels?.[TASK_LABEL] === name && status?.phase === 'Succeeded',
  );
  return succeeded.length === job.spec.tasks.find((task) => task.name === name)?.replicas;
}

export function entering(job: VolcanoJob, phase: string): VolcanoStatus {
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

export const countsOf = (pods: Pod[]): Record<string, number | undefined> =>
  tally(pods.map((pod) => (pod.metadata.deletionTimestamp ? 'terminating' : (pod.status?.phase ?? 'Pending').toLowerCase())));

export function statusWith(job: VolcanoJob, pods: Pod[], phase: string): VolcanoStatus {
  const counts = countsOf(pods);
  const byTask = job.spec.tasks.map(({ name }) => {
    const own = pods.filter(({ metadata }) => metadata.labels?.[TASK_LABEL] === name && !metadata.deletionTimestamp);
    return [name, { phase: tally(own.map((pod) => pod.status?.phase ?? 'Pending')) }] as const;
  });
  return {
    ...job.status,
    ...entering(job, phase),
    ...Object.fromEntries(COUNTS.map((count) => [count, counts[count]])),
    minAvailable: job.spec.minAvailable,
    taskStatusCount: Object.fromEntries(byTask),
  };
}

export function podsFor(job: VolcanoJob): Pod[] {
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
          [VERSION]: String(job.status?.version ?? 0),
        },
        ownerReferences: controlledBy(job),
      };
      return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { restartPolicy: 'Never', ...task.template.spec } };
    }),
  );
}

export function podGroupFor(job: VolcanoJob): KubeObject {
  const { namespace, name, uid } = job.metadata;
  const { queue = 'default', minAvailable, tasks } = job.spec;
  const gpus = tasks.reduce((sum, { replicas, template }) => sum + replicas * gpusOf(template), 0);
  return {
    apiVersion: 'scheduling.volcano.sh/v1beta1',
    kind: 'PodGroup',
    metadata: { namespace, name: `${name}-${uid}`, ownerReferences: controlledBy(job) },
    spec: { queue, minMember: minAvailable, minResources: { [GPU]: String(gpus) } },
  };
}
