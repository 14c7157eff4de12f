// The scenes on a real kubelet, with real Python and tqdm.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { startCluster } from '../support/cluster';
import { MAX_LOG_BYTES, testLogScenes } from '../support/log-scenes';
import { PYTHON } from './needs';
import { IMAGE, NODE_NAME, startRealNode } from './real-node';

function podSpec(scene: string, programs: string) {
  const volumes = [
    { name: 'usr', hostPath: { path: '/usr' } },
    { name: 'programs', hostPath: { path: programs } },
    { name: 'scratch', emptyDir: { sizeLimit: '1Mi' } },
  ];
  const container = {
    name: 'pytorch',
    image: IMAGE,
    command: [PYTHON, '-u', '/programs/train.py', scene],
    resources: { limits: { memory: '256Mi' } },
    volumeMounts: volumes.map(({ name, hostPath }) => ({ name, mountPath: `/${name}`, readOnly: hostPath !== undefined })),
  };
  return {
    nodeName: NODE_NAME,
    hostNetwork: true,
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 1,
    containers: [container],
    volumes,
  };
}

testLogScenes({
  startCluster: () => startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: false }),
  async play(cluster, outlines) {
    const programs = join(await startRealNode(cluster, MAX_LOG_BYTES), 'programs');
    mkdirSync(programs);
    copyFileSync(join(import.meta.dirname, 'train.py'), join(programs, 'train.py'));
    for (const outline of outlines) {
      const { job, pods } = runningJob(outline, Date.now(), () => NODE_NAME);
      await cluster.restore([job]);
      for (const { apiVersion, kind, metadata } of pods)
        await cluster.create({ apiVersion, kind, metadata, spec: podSpec(outline.name, programs) });
    }
    return () => writeFileSync(join(programs, 'cue'), '');
  },
});
