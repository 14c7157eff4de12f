import { type Binaries, findBinaries, type Progress } from './binaries';
import { ControlPlane, writeJointKubeconfig } from './control-plane';
import { allCrds, FURTHER_CRDS, installCrds } from './crds';
import { type DemoCluster, demoClusters } from './demo/clusters';
import { startHealthyJobs } from './demo/healthy-jobs';
import { withOwner } from './demo/owners';
import { setLogs } from './demo/scene';
import { restore } from './restore';
import { StandIns } from './stand-ins';
import { inParallel } from './waiting';

export { CLUSTER_NAMES } from './demo/clusters';

export interface Sandbox {
  /** The path of a kubeconfig with every right, and a context for each cluster. */
  kubeconfig: string;
  stop(): Promise<void>;
}

async function load(plane: ControlPlane, standIns: StandIns, { nodes, lostNode, scene, isFirst }: DemoCluster): Promise<void> {
  const groups = new Set(scene.objects.map(({ apiVersion }) => apiVersion.split('/')[0]));
  // Volcano's Commands have a group of their own.
  if (groups.has('batch.volcano.sh')) groups.add('bus.volcano.sh');
  await installCrds(
    plane.admin,
    [...allCrds(), ...FURTHER_CRDS].filter(({ group }) => isFirst || groups.has(group)),
  );
  setLogs(standIns.logs, scene);
  await standIns.start(['kubelet']);
  await standIns.kubelet?.addGpuNodes(nodes);
  // The node is lost before its pods appear, or the kubelet would finish deleting them.
  if (lostNode) await standIns.kubelet?.loseNode(lostNode.name, lostNode.at);
  await restore(plane, scene.objects.map(withOwner));
  await standIns.registerNodesOf(scene.objects);
  plane.startControllers();
  await standIns.start(['volcano', 'operator', 'queues']);
  if (isFirst) await startHealthyJobs(standIns.world);
}

async function startClusters(binaries: Binaries, count: number, progress: Progress): Promise<Sandbox> {
  const started: { context: string; plane: ControlPlane; standIns: StandIns }[] = [];
  const stop = (): Promise<void> =>
    inParallel(started.filter(Boolean), ({ plane, standIns }) => {
      standIns.stop();
      return plane.stop();
    });
  const clusters = demoClusters(count, Date.now());
  try {
    await inParallel(clusters.entries(), async ([index, cluster]) => {
      const plane = await ControlPlane.start(binaries);
      const standIns = new StandIns(plane, progress);
      started[index] = { context: cluster.name, plane, standIns };
      if (cluster.isFirst) progress('Loading the demo jobs');
      await load(plane, standIns, cluster);
    });
    return { kubeconfig: writeJointKubeconfig(started), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Starts the demo's clusters. Throws a TrainwatchError with code `no-binaries` if the control plane's programs are not available. */
export async function startSandbox({
  clusters = 1,
  progress = () => {},
}: { clusters?: number; progress?: Progress } = {}): Promise<Sandbox> {
  const binaries = await findBinaries(progress);
  progress(`Starting etcd and kube-apiserver${clusters > 1 ? ` for ${clusters} clusters` : ''}`);
  return startClusters(binaries, clusters, progress);
}
