import { tolerate } from '../admin';
import { GPU, gpusOf, hasEnded, type KubeObject, type Pod } from '../objects';
import { podGroupFor, type VolcanoJob } from './volcano-job';
import type { World } from './world';

const SCHEDULING = '/apis/scheduling.volcano.sh/v1beta1';

const isHolding = (pod: Pod): boolean => Boolean(pod.spec.nodeName) && !hasEnded(pod);

/** Stands in for Volcano's accounts: a PodGroup for each job whose pods hold something, and each Queue's sum. It enforces no quota. */
export function startVolcanoQueues(world: World): void {
  const { admin } = world;
  const queues = world.mirror<KubeObject>(`${SCHEDULING}/queues`);
  const groups = world.mirror<KubeObject & { status?: { phase?: string } }>(`${SCHEDULING}/podgroups`);
  const jobs = world.mirror<VolcanoJob>('/apis/batch.volcano.sh/v1alpha1/jobs');
  world.reconcile(
    () => jobs.all().filter(({ metadata }) => !metadata.deletionTimestamp),
    async (job) => {
      const group = groups.all().find(({ metadata }) => metadata.ownerReferences?.[0]?.uid === job.metadata.uid);
      const holds = world.podsOf(job).some(isHolding);
      if (holds && !group) await admin.create({ ...podGroupFor(job), status: { phase: 'Running' } }).catch(tolerate(409));
      if (!holds && group?.status?.phase === 'Running') await admin.remove(group);
    },
  );
  world.reconcile(
    () => queues.all(),
    (queue) => {
      const holders = world.pods
        .all()
        .filter((pod) => pod.metadata.labels?.['volcano.sh/queue-name'] === queue.metadata.name && isHolding(pod));
      const gpus = holders.reduce((sum, pod) => sum + gpusOf(pod), 0);
      return world.setStatus(queue, { state: 'Open', allocated: { [GPU]: String(gpus), pods: String(holders.length) } });
    },
  );
}
