// An AppWrapper's replicas are those of the jobs that it wraps, and one for each other component that has pods.
import { groupBy } from '@/lib/util/collections';
import type { Context, Family, JobModel, Replica } from '../../job';
import type { Pod } from '../../objects/types';
import { indexInName } from '../../pods';
import { podsWantedBy, type Component } from './wrapper';

/** Their owners may be unwatched or gone, but every controller names a pod after its object. */
function otherReplicas(components: Component[], pods: Pod[]): Replica[] {
  const longestFirst = components.map(({ name }) => name).sort((a, b) => b.length - a.length);
  const podsByName = groupBy(pods, (pod) => longestFirst.find((name) => `${pod.name}-`.startsWith(`${name}-`)) ?? '');
  return [...groupBy(components, ({ name, kind }) => name || kind)].map(([type, named]) => ({
    type,
    role: 'worker',
    wanted: podsWantedBy(named),
    pods: podsByName.get(type) ?? [],
    absent: 0,
    startsFreely: true,
  }));
}

export function replicasOf(
  { pods, wrapped = [] }: Family,
  components: Component[],
  context: Context,
): Pick<JobModel, 'replicas' | 'superseded' | 'indexOf'> {
  const models = wrapped.map((part) => ({ part, model: part.kind.read(part, context) }));
  const modelByPod = new Map(models.flatMap(({ part, model }) => part.pods.map((pod) => [pod, model])));
  const isWrappedJob = ({ kind, name }: Component): boolean => wrapped.some(({ job }) => job.kind === kind && job.name === name);
  const others = otherReplicas(
    components.filter((one) => one.podSets.length > 0 && !isWrappedJob(one)),
    pods.filter((pod) => !modelByPod.has(pod)),
  );
  const isAlone = models.length === 1 && others.length === 0;
  const ofJobs = models.flatMap(({ part, model }) =>
    model.replicas.map((replica) => (isAlone ? replica : { ...replica, type: `${part.job.name}-${replica.type}` })),
  );
  return {
    replicas: [...ofJobs, ...others],
    superseded: models.flatMap(({ model }) => model.superseded ?? []),
    indexOf: (pod) => (modelByPod.get(pod) ?? { indexOf: indexInName }).indexOf(pod),
  };
}
