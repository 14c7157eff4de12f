import * as z from 'zod';
import { groupBy } from '@/lib/util/collections';
import type { Family, Role } from '../../job';
import { podTemplate, readPart, timeField } from '../../objects/schema';
import type { Pod } from '../../objects/types';
import { indexInName, isNotTerminating } from '../../pods';
import { roleByName } from '../../roles';
import { withinCount } from '../shared';

export const JOB_NAME = 'volcano.sh/job-name';
export const TASK = 'volcano.sh/task-spec';
export const JOB_VERSION = 'volcano.sh/job-version';
export const PARTITION = 'volcano.sh/partition-id';
/** The controller is deleting this pod itself, so its end triggers no policy. */
export const OUT_OF_SYNC = 'volcano.sh/controller-out-of-sync';

const policy = z.object({
  action: z.string().default(''),
  event: z.string().optional(),
  events: z.array(z.string()).default([]),
  exitCode: z.number().optional(),
  timeout: z.string().optional(),
});

const task = z.object({
  name: z.string().default(''),
  replicas: z.number().nonnegative().default(0),
  minAvailable: z.number().optional(),
  maxRetry: z.number().default(0),
  policies: z.array(policy).default([]),
  dependsOn: z.object({ name: z.array(z.string()).default([]), iteration: z.string().optional() }).optional(),
  template: podTemplate,
});

// The webhook writes the defaults. Where it did not, the controller works with 0, and so must we.
const volcanoSpec = z.object({
  tasks: z.array(task).default([]),
  policies: z.array(policy).default([]),
  plugins: z.record(z.string(), z.array(z.string())).default({}),
  minAvailable: z.number().default(0),
  minSuccess: z.number().optional(),
  maxRetry: z.number().optional(),
  ttlSecondsAfterFinished: z.number().optional(),
});

const tally = z.number().default(0);

const volcanoStatus = z.object({
  state: z.object({ phase: z.string().optional(), lastTransitionTime: timeField }).prefault({}),
  conditions: z.array(z.object({ status: z.string().default(''), lastTransitionTime: timeField })).default([]),
  pending: tally,
  running: tally,
  succeeded: tally,
  failed: tally,
  version: tally,
  retryCount: tally,
});

export type Policy = z.infer<typeof policy>;

export interface Task extends z.infer<typeof task> {
  pods: Pod[];
}

export interface VolcanoJob extends Family {
  spec: z.infer<typeof volcanoSpec>;
  status: z.infer<typeof volcanoStatus>;
  tasks: Task[];
  /** The sum of the tasks' replicas. */
  total: number;
}

export const taskOf = (pod: Pod): string => pod.labels[TASK] ?? 'task';

export function readVolcanoJob(family: Family): VolcanoJob {
  const spec = readPart(family.job, 'spec', volcanoSpec);
  const podsByTask = groupBy(family.pods, taskOf);
  return {
    ...family,
    spec,
    status: readPart(family.job, 'status', volcanoStatus),
    tasks: spec.tasks.map((one) => ({ ...one, pods: podsByTask.get(one.name) ?? [] })),
    total: spec.tasks.reduce((sum, { replicas }) => sum + replicas, 0),
  };
}

/** The framework plugins name the tasks in arguments such as `--master=head`. */
export function roleOf({ name }: Task, { spec: { plugins } }: VolcanoJob): Role {
  const isNamed = (plugin: string, flag: string): boolean => {
    const given = plugins[plugin]?.find((argument) => argument.startsWith(`--${flag}=`))?.split('=')[1];
    return plugin in plugins && (given ?? flag) === name;
  };
  if (isNamed('mpi', 'master')) return 'launcher';
  if (isNamed('pytorch', 'master') || isNamed('tensorflow', 'chief')) return 'leader';
  return isNamed('tensorflow', 'ps') || isNamed('tensorflow', 'evaluator') ? 'support' : roleByName(name);
}

/** Made before the last whole-job kill. */
export function isStale(pod: Pod, { status }: VolcanoJob): boolean {
  return Number(pod.labels[JOB_VERSION] ?? status.version) < status.version;
}

/** Whether one more restart or resume would fail the job. */
export const isOutOfRetries = ({ spec, status }: VolcanoJob): boolean => status.retryCount + 1 >= (spec.maxRetry ?? 0);

/** With minAvailable below the total, the job is meant to run with some pods missing. */
export const isElastic = ({ spec, total }: VolcanoJob): boolean => spec.minAvailable > 0 && spec.minAvailable < total;

/** A scale-down may leave pods beyond the task's replicas. */
export const currentPodsOf = ({ pods, replicas }: Task): Pod[] =>
  withinCount(pods, replicas, indexInName).filter(isNotTerminating);
