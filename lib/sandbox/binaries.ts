import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { cacheOf, ensureInstalled, findProgram, pathIn, type Env, type ProgramSet, type Progress } from './conda';

export type { Progress };

export interface Binaries {
  etcd: string;
  apiServer: string;
  controllerManager: string;
  /** Only the tests need it. */
  kubectl?: string;
}

export const KUBERNETES = '1.34.3';
const SERVERS = ['etcd', 'kube-apiserver', 'kube-controller-manager'];
const CONTROL_PLANE: ProgramSet = {
  title: `Kubernetes ${KUBERNETES} and etcd`,
  folder: `kubernetes-${KUBERNETES}`,
  packages: { 'kubernetes-server': KUBERNETES, 'kubernetes-client': KUBERNETES, etcd: '3.*' },
  programs: [...SERVERS, 'kubectl'],
};
/** The only one for which conda-forge builds the Kubernetes servers. */
const INSTALLABLE_PLATFORM = 'linux-x64';
const BY_HAND = 'Put etcd, kube-apiserver and kube-controller-manager on PATH, or name their folder in KUBEBUILDER_ASSETS.';

function findAll(folders: string[]): Binaries | undefined {
  const [etcd, apiServer, controllerManager, kubectl] = CONTROL_PLANE.programs.map((name) => findProgram(name, folders));
  return etcd && apiServer && controllerManager ? { etcd, apiServer, controllerManager, kubectl } : undefined;
}

/** Takes the programs from KUBEBUILDER_ASSETS, PATH or the user's cache folder; if they are not there, installs them into the cache. */
export async function findBinaries(
  progress: Progress = () => {},
  env: Env = process.env,
  platform = `${process.platform}-${process.arch}`,
): Promise<Binaries> {
  if (platform.startsWith('win32')) throw new TrainwatchError('no-binaries', 'The sandbox does not run on Windows. Use WSL.');
  const given = [...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []), ...pathIn(env)];
  // Never a mix of the cache and the rest: the two Kubernetes servers must be of one version.
  const find = (): Binaries | undefined => findAll(given) ?? findAll([cacheOf(CONTROL_PLANE, env)]);
  let cause = `They can be installed only on ${INSTALLABLE_PLATFORM}, and this is ${platform}.`;
  if (!find() && platform === INSTALLABLE_PLATFORM)
    await ensureInstalled(CONTROL_PLANE, progress, env).catch((error: unknown) => (cause = messageOf(error)));
  const found = find();
  if (found) return found;
  const missing = SERVERS.filter((name) => !findProgram(name, given));
  throw new TrainwatchError('no-binaries', `The sandbox needs ${missing.join(', ')}. ${cause}\n${BY_HAND}`);
}
