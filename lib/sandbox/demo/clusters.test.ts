import { describe, expect, test } from 'vitest';
import { gpusAskedBy } from '../kueue-objects';
import { gpusOf, hasEnded, isPod } from '../objects';
import { Quota } from '../stand-ins/quota';
import { demoClusters } from './clusters';

const clusters = demoClusters(3, Date.parse('2031-03-04T05:06:07Z'));

describe.each(clusters)('$name', ({ nodes, scene: { objects } }) => {
  const ofKind = (kind) => objects.filter((object) => object.kind === kind);
  const holders = objects.filter(isPod).filter((pod) => pod.spec.nodeName && !hasEnded(pod) && gpusOf(pod) > 0);
  const sum = (pods) => pods.reduce((total, pod) => total + gpusOf(pod), 0);
  const heldOn = (node) => sum(holders.filter(({ spec }) => spec.nodeName === node.name));

  test('no node holds more GPUs than it has, and no other node holds any', () => {
    expect(nodes.filter((node) => heldOn(node) > node.gpus)).toEqual([]);
    expect(nodes.reduce((total, node) => total + heldOn(node), 0)).toBe(sum(holders));
  });

  test('each admitted Workload has the quota for just its pods, and none that waits would be admitted', () => {
    for (const workload of ofKind('Workload').filter(({ status }) => !status?.clusterName)) {
      const { uid } = workload.metadata.ownerReferences[0];
      const pods = objects.filter(isPod).filter(({ metadata }) => metadata.ownerReferences?.[0].uid === uid);
      expect(sum(pods), workload.metadata.name).toBe(workload.status?.admission ? gpusAskedBy(workload) : 0);
    }
    const quota = new Quota(ofKind('ClusterQueue'), ofKind('LocalQueue'), ofKind('Workload'));
    for (const queue of ofKind('ClusterQueue')) {
      const [first] = quota.line(queue);
      expect(quota.available(queue)).toBeGreaterThanOrEqual(0);
      expect(quota.available(queue)).toBeLessThan(first ? gpusAskedBy(first) : Infinity);
    }
  });
});

test('no node of the first cluster has room for the pod that waits for eight GPUs', () => {
  const [{ nodes, scene }] = clusters;
  const used = new Set(
    scene.objects.filter((one) => isPod(one) && !hasEnded(one) && gpusOf(one) > 0).map(({ spec }) => spec.nodeName),
  );
  expect(nodes.filter(({ name, gpus, isCordoned }) => gpus >= 8 && !isCordoned && !used.has(name))).toEqual([]);
});

test('with one cluster, no job runs in another', () => {
  const [only, ...rest] = demoClusters(1, 0);
  expect(rest).toEqual([]);
  expect(JSON.stringify(only.scene.objects)).not.toContain('multikueue');
});
