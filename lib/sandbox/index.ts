import { findBinaries, type Progress } from './binaries';
import { ADMIN_USER, ControlPlane } from './control-plane';
import { allCrds, installCrds } from './crds';
import { startHealthyJobs } from './demo/healthy-jobs';
import { giveNodesGpus } from './demo/node-gpus';
import { withOwner } from './demo/owners';
import { joinScenes, setLogs, withIdlePods } from './demo/scene';
import { LOST_FOR, LOST_NODE, showcase } from './demo/showcase';
import { sweep } from './demo/sweep';
import { trainingRuns } from './demo/training-runs';
import { recordedIncidents } from './recorded';
import { keepAsRecorded } from './recording';
import { restore } from './restore';
import { StandIns } from './stand-ins';

export interface Sandbox {
  /** The path of a kubeconfig with every right. */
  kubeconfig: string;
  stop(): Promise<void>;
}

/** Starts the demo cluster. Throws a TrainwatchError with code `no-binaries` if the control plane's programs are not available. */
export async function startSandbox({ progress = () => {} }: { progress?: Progress } = {}): Promise<Sandbox> {
  const binaries = await findBinaries(progress);
  progress('Starting etcd and kube-apiserver');
  const plane = await ControlPlane.start(binaries);
  const standIns = new StandIns(plane, progress);
  const stop = async (): Promise<void> => {
    standIns.stop();
    await plane.stop();
  };
  try {
    progress('Loading the demo jobs');
    await installCrds(plane.admin, allCrds());
    const now = Date.now();
    const demo = joinScenes([withIdlePods(keepAsRecorded(recordedIncidents(now))), showcase(now), trainingRuns(now), sweep(now)]);
    setLogs(standIns.logs, demo);
    // The node is lost before its pods appear, or the kubelet would finish deleting them.
    await standIns.start(['kubelet']);
    await standIns.kubelet?.loseNode(LOST_NODE, now - LOST_FOR);
    await restore(plane, demo.objects.map(withOwner));
    await standIns.registerNodesOf(demo.objects);
    await giveNodesGpus(plane.admin, demo.objects);
    plane.startControllers();
    await standIns.start(['volcano', 'operator']);
    await startHealthyJobs(standIns.world);
    return { kubeconfig: plane.writeKubeconfig({ token: plane.tokenOf(ADMIN_USER) }), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
