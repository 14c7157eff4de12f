import { expect, onTestFinished, test } from 'vitest';
import { WatchedFleet } from '../../lib/fleet/watched-fleet';
import { DEFAULT_ACCELERATORS } from '../../lib/model/objects/accelerators';
import { connect } from '../../lib/sources/cluster/connection';
import { startCluster } from '../support/cluster';

test('one process holds the fleets of two clusters, and neither sees or stops the other', async () => {
  const [near, far] = await Promise.all(
    [2, 5].map(async (workers) => {
      const cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
      onTestFinished(() => cluster.stop());
      await cluster.addPyTorchJob({ namespace: 'ml', name: 'same-name', workers });
      const settings = { namespaces: [], accelerators: DEFAULT_ACCELERATORS, showsEveryJob: false, graceMs: 60_000 };
      const fleet = new WatchedFleet(await connect({ kubeconfig: cluster.kubeconfig }), settings);
      onTestFinished(() => fleet.close());
      await fleet.firstAnswer();
      return { cluster, fleet, workers: () => [...fleet.rows.values()].map(({ summary }) => summary.replicas[1].phases) };
    }),
  );
  expect([near.workers(), far.workers()]).toEqual([[{ Running: 2 }], [{ Running: 5 }]]);

  await near.cluster.killApiServer();
  await expect.poll(() => near.fleet.sync().state).toBe('stale');
  near.fleet.close();
  await far.cluster.endPod('ml', 'same-name-worker-0', 1);
  await expect.poll(far.workers).toEqual([{ Running: 4, Failed: 1 }]);
  expect([near.workers(), far.fleet.sync().state]).toEqual([[{ Running: 2 }], 'live']);
});
