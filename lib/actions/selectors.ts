// Finds one job's objects by their labels and names, so that a read does not grow with the namespace.
import { tableOf } from '@/lib/util/collections';
import type { Verdict } from '@/lib/judge/judge';
import { BATCH_JOBS, PODS, POD_GROUPS, RESOURCE_CLAIMS, SERVICES, STATEFUL_SETS, WORKLOADS } from '@/lib/model/objects/resources';
import type { KubeObject, Member } from '@/lib/model/objects/types';

export type Selector = { labelSelector: string } | { fieldSelector: string };

/** By resource. `found` is what has been read so far: children come before pods, and pods before their Services and claims. */
type Selectors = Partial<Record<string, (job: KubeObject, found: readonly Member[]) => Selector[] | undefined>>;

const MAX_LABEL_LENGTH = 63;
/** For more objects than this, one list of the namespace is cheaper than a request for each. */
const MAX_BY_NAME = 32;
const RAY_CLUSTERS = 'rayclusters.ray.io';

const byLabel = (key: string, value: string): Selector => ({ labelSelector: `${key}=${value}` });
const byName = (name: string): Selector => ({ fieldSelector: `metadata.name=${name}` });
const byNames = (names: string[]): Selector[] | undefined => (names.length <= MAX_BY_NAME ? names.map(byName) : undefined);
const namesOf = (found: readonly Member[], resource: string): string[] => [
  ...new Set(found.filter((member) => member.resource === resource).map(({ name }) => name)),
];
const labelledWithName =
  (...keys: string[]) =>
  ({ name }: KubeObject): Selector[] =>
    keys.map((key) => byLabel(key, name));

const ANY_KIND: Selectors = {
  [WORKLOADS.resource]: ({ uid }) => [byLabel('kueue.x-k8s.io/job-uid', uid)],
  [POD_GROUPS.resource]: ({ name, uid }) => [byName(name), byName(`${name}-${uid}`)],
  [SERVICES.resource]: (_, found) => byNames(namesOf(found, PODS.resource)),
  [RESOURCE_CLAIMS.resource]: (_, found) => byNames(found.flatMap((member) => (member.is === 'pod' && member.claimNames) || [])),
};

const JOB_SET: Selectors = {
  'jobsets.jobset.x-k8s.io': ({ name }) => [byName(name)],
  [BATCH_JOBS.resource]: labelledWithName('jobset.sigs.k8s.io/jobset-name'),
  [PODS.resource]: labelledWithName('jobset.sigs.k8s.io/jobset-name'),
};

const BY_API_GROUP = tableOf<Selectors>({
  'kubeflow.org': {
    [BATCH_JOBS.resource]: ({ name }) => [byName(`${name}-launcher`)],
    [STATEFUL_SETS.resource]: ({ name }) => [byName(`${name}-worker`)],
    [PODS.resource]: (job) =>
      labelledWithName('training.kubeflow.org/job-name', job.kind === 'MPIJob' ? 'mpi_job_name' : 'job-name')(job),
  },
  'batch.volcano.sh': { [PODS.resource]: labelledWithName('volcano.sh/job-name') },
  batch: { [PODS.resource]: labelledWithName('job-name') },
  'jobset.x-k8s.io': JOB_SET,
  'trainer.kubeflow.org': JOB_SET,
  'ray.io': {
    [RAY_CLUSTERS]: labelledWithName('ray.io/originated-from-cr-name'),
    [BATCH_JOBS.resource]: ({ name }) => [byName(name)],
    [PODS.resource]: ({ name }, found) => [
      byLabel('job-name', name),
      ...namesOf(found, RAY_CLUSTERS).map((cluster) => byLabel('ray.io/cluster', cluster)),
    ],
  },
});

/** Undefined means that the whole namespace must be listed. */
export function selectorsFor(job: KubeObject, resource: string, found: readonly Member[]): Selector[] | undefined {
  const own = BY_API_GROUP[job.apiVersion.split('/')[0] ?? ''];
  if (!own || job.name.length > MAX_LABEL_LENGTH) return undefined;
  return (own[resource] ?? ANY_KIND[resource])?.(job, found);
}

/** Pods belong to a job by their owner, and labels can be missing. A selective read counts only if it leaves no gap. */
export function isEveryPodFound({ subject: { job, children, pods }, reading }: Verdict): boolean {
  const owners = new Set([job, ...children].map((member) => member?.uid));
  return (
    job !== undefined &&
    reading !== undefined &&
    pods.length > 0 &&
    [...children, ...pods].every(({ owner }) => owners.has(owner?.uid)) &&
    reading.model.replicas.every((replica) => replica.pods.length >= replica.wanted)
  );
}
