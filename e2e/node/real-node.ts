// A real kubelet, containerd and runc, joined to a test's cluster.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, openSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Condition, isTrue, type KubeObject } from '../../lib/sandbox/objects';
import { messageOf } from '../../lib/util/errors';
import { type Cluster, waitFor } from '../support/cluster';
import { FOLDER_VARIABLE, NODE_ADDRESS } from './enclosure';
import { BUSYBOX, findKubelet } from './needs';

export const NODE_NAME = 'real-node';
/** It has only busybox. A pod that mounts the machine's /usr can run its programs. */
export const IMAGE = 'localhost/bare:1';

/** containerd's default. /run is the node's own. */
const SOCKET = '/run/containerd/containerd.sock';

function writeJson(path: string, value: object): string {
  writeFileSync(path, JSON.stringify(value));
  return path;
}

/** Gives the path of an archive as `docker save` writes it. */
function buildImage(folder: string): string {
  const root = join(folder, 'root');
  mkdirSync(root, { recursive: true });
  copyFileSync(BUSYBOX, join(root, 'busybox'));
  for (const name of ['bin', 'lib', 'lib64']) symlinkSync(`usr/${name}`, join(root, name));
  execFileSync('tar', ['-cf', '../layer.tar', '.'], { cwd: root });
  const hash = createHash('sha256').update(readFileSync(join(folder, 'layer.tar')));
  writeJson(join(folder, 'config.json'), {
    os: 'linux',
    architecture: 'amd64',
    config: { Cmd: ['/busybox', 'sleep', '1d'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${hash.digest('hex')}`] },
  });
  writeJson(join(folder, 'manifest.json'), [{ Config: 'config.json', RepoTags: [IMAGE], Layers: ['layer.tar'] }]);
  execFileSync('tar', ['-cf', 'image.tar', 'manifest.json', 'config.json', 'layer.tar'], { cwd: folder });
  return join(folder, 'image.tar');
}

function containerdConfig(folder: string): string {
  // Pods must use the node's network. Without some configuration of a pod network, the node would not be ready.
  const networks = join(folder, 'networks');
  mkdirSync(networks);
  writeJson(join(networks, 'unused.conf'), { cniVersion: '0.3.1', name: 'unused', type: 'loopback' });
  const lines = [
    'version = 2',
    // The first would write to /opt, and the second load a kernel module.
    'disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]',
    '[plugins."io.containerd.grpc.v1.cri"]',
    `sandbox_image = "${IMAGE}"`,
    `cni.conf_dir = ${JSON.stringify(networks)}`,
    // Else it would load a profile into the machine's kernel, and let the OOM killer prefer the machine's processes.
    'disable_apparmor = true',
    'restrict_oom_score_adj = true',
  ];
  writeFileSync(join(folder, 'containerd.toml'), lines.join('\n'));
  return join(folder, 'containerd.toml');
}

function kubeletConfig(folder: string, maxLogBytes: number): string {
  return writeJson(join(folder, 'kubelet.json'), {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: `unix://${SOCKET}`,
    containerLogMaxSize: String(maxLogBytes),
    // Only the test can reach it.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    // It leaves the machine's settings alone, and takes its swap, limits and free disk space as they are.
    protectKernelDefaults: true,
    makeIPTablesUtilChains: false,
    failSwapOn: false,
    oomScoreAdj: 0,
    maxOpenFiles: Number(execFileSync('/bin/sh', ['-c', 'ulimit -Hn'])),
    resolvConf: '',
    volumePluginDir: join(folder, 'volume-plugins'),
    evictionHard: { 'memory.available': '50Mi' },
    imageGCHighThresholdPercent: 100,
    // So that a pod which overfills a volume is soon evicted.
    volumeStatsAggPeriod: '5s',
  });
}

/** Gives a folder for the test's own files. Nothing needs to be stopped: it all ends with the enclosure. */
export async function startRealNode(cluster: Cluster, maxLogBytes: number): Promise<string> {
  const folder = process.env[FOLDER_VARIABLE];
  if (!folder) throw new Error('A real node runs only in namespaces of its own. Use `npm test -- node`.');
  const start = async (name: string, path: string, args: string[], isReady: () => boolean | Promise<boolean>): Promise<void> => {
    const log = join(folder, `${name}.log`);
    const output = openSync(log, 'w');
    const child = spawn(path, args, { stdio: ['ignore', output, output] });
    child.unref();
    const ask = (): boolean | Promise<boolean> => {
      if (child.exitCode !== null) throw new Error(`${name} exited with ${child.exitCode}.`);
      return isReady();
    };
    await waitFor(name, ask).catch((error: unknown) => {
      throw new Error(`${messageOf(error)}\n${readFileSync(log, 'utf8').slice(-3000)}`);
    });
  };
  const ctr = ['--address', SOCKET, '--namespace', 'k8s.io'];
  await start(
    'containerd',
    'containerd',
    ['--config', containerdConfig(folder)],
    () => spawnSync('ctr', [...ctr, 'version']).status === 0,
  );
  execFileSync('ctr', [...ctr, 'images', 'import', buildImage(join(folder, 'image'))]);

  const flags = {
    config: kubeletConfig(folder, maxLogBytes),
    kubeconfig: cluster.kubeconfig,
    'hostname-override': NODE_NAME,
    'node-ip': NODE_ADDRESS,
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  await start('kubelet', await findKubelet(), args, async () => {
    const node = await cluster.get<KubeObject & { status?: { conditions?: Condition[] } }>('nodes', undefined, NODE_NAME);
    return isTrue(node?.status?.conditions, 'Ready');
  });
  return folder;
}
