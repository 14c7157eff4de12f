import { GPU, gpusOf, hasEnded, type KubeObject } from '../objects';
import type { World } from './world';

/** Stands in for the part of Volcano's scheduler that writes what each Queue's pods hold. It enforces no quota. */
export function startVolcanoQueues(world: World): void {
  const queues = world.mirror<KubeObject>('/apis/scheduling.volcano.sh/v1beta1/queues');
  world.reconcile(
    () => queues.all(),
    (queue) => {
      const holders = world.pods
        .all()
        .filter(
          (pod) => pod.metadata.labels?.['volcano.sh/queue-name'] === queue.metadata.name && pod.spec.nodeName && !hasEnded(pod),
        );
      const gpus = holders.reduce((sum, pod) => sum + gpusOf(pod), 0);
      return world.setStatus(queue, { state: 'Open', allocated: { [GPU]: String(gpus), pods: String(holders.length) } });
    },
  );
}
