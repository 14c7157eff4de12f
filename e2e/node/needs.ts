// What the stage on a real node needs of the machine.
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KUBERNETES, type Progress } from '../../lib/sandbox/binaries';
import { ensureInstalled, findProgram, pathIn } from '../../lib/sandbox/conda';
import { hierarchies } from './cgroups';

/** The containers run the machine's own, from its /usr. */
export const PYTHON = '/usr/bin/python3';
export const BUSYBOX = '/bin/busybox';
/** The kubelet and containerd write to fixed paths in these, so the node gets its own. */
export const HIDDEN = ['/var/lib', '/var/log', '/run'];

const DEBIAN_PACKAGES = { containerd: 'containerd', ctr: 'containerd', runc: 'runc', ip: 'iproute2', unshare: 'util-linux' };

const succeeds = (command: string, ...args: string[]): boolean => spawnSync(command, args).status === 0;

/** One sentence for each thing that is missing. */
export function whatIsLacking(): string[] {
  if (process.platform !== 'linux' || process.arch !== 'x64') return ['It needs Linux on x86-64.'];
  const packages = new Set([
    ...Object.entries(DEBIAN_PACKAGES).flatMap(([program, name]) => (findProgram(program, pathIn(process.env)) ? [] : name)),
    ...(succeeds(BUSYBOX, 'true') && !succeeds('ldd', BUSYBOX) ? [] : ['busybox-static']),
    ...(succeeds(PYTHON, '-I', '-c', 'import tqdm') ? [] : ['python3-tqdm']),
  ]);
  const hidden = [process.cwd(), tmpdir(), process.execPath].find((path) => HIDDEN.some((one) => path.startsWith(`${one}/`)));
  const isRoot = process.getuid?.() === 0;
  return [
    !isRoot && 'It needs root.',
    isRoot &&
      !packages.has('util-linux') &&
      !succeeds('unshare', '--mount', '--net', 'true') &&
      'It needs the right to make namespaces.',
    packages.size > 0 && `It needs these packages: apt-get install --no-install-recommends ${[...packages].join(' ')}`,
    !hierarchies().some(({ controllers }) => controllers.includes('memory')) && 'It needs the memory controller on cgroup v1.',
    realpathSync('/lib') !== '/usr/lib' && 'It needs /lib to be a link to /usr/lib, as in Debian 12.',
    hidden !== undefined && `It cannot use ${hidden}, as the node hides ${HIDDEN.join(', ')}.`,
  ].filter((sentence) => sentence !== false);
}

/** Installs it once from conda-forge, in the version of the control plane. */
export async function findKubelet(progress: Progress = () => {}): Promise<string> {
  const set = {
    title: `the kubelet ${KUBERNETES}`,
    folder: `kubelet-${KUBERNETES}`,
    packages: { 'kubernetes-node': KUBERNETES },
    programs: ['kubelet'],
  };
  return join(await ensureInstalled(set, progress, process.env), 'kubelet');
}
