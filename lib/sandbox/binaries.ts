import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { messageOf, TrainwatchError } from '../errors';
import { Keeper } from './keeper';

export interface Binaries {
  etcd: string;
  apiServer: string;
  controllerManager: string;
  /** Only the tests need it. */
  kubectl?: string;
}

export type Progress = (line: string) => void;

const KUBERNETES = '1.34.3';
const PACKAGES = { 'kubernetes-server': KUBERNETES, 'kubernetes-client': KUBERNETES, etcd: '3.*' };
const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'];
const INSTALLERS = ['micromamba', 'mamba', 'conda', 'pixi'];
const STAGING = 'installing-';
const ABANDONED_MS = 6 * 3600_000;
const BY_HAND = 'Put etcd, kube-apiserver and kube-controller-manager on PATH, or name their folder in KUBEBUILDER_ASSETS.';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const findProgram = (name: string, folders: string[]): string | undefined =>
  folders.map((folder) => resolve(folder, name)).find(isProgram);

function findAll(folders: string[]): Binaries | undefined {
  const [etcd, apiServer, controllerManager, kubectl] = PROGRAMS.map((name) => findProgram(name, folders));
  return etcd && apiServer && controllerManager ? { etcd, apiServer, controllerManager, kubectl } : undefined;
}

/** Takes the programs from KUBEBUILDER_ASSETS, PATH or the user's cache folder; if they are not there, installs them into the cache. */
export async function findBinaries(
  progress: Progress = () => {},
  env: Record<string, string | undefined> = process.env,
): Promise<Binaries> {
  const path = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const cache = resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'trainwatch', `kubernetes-${KUBERNETES}`);
  const given = [...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []), ...path];
  // Never a mix of the cache and the rest: the two Kubernetes servers must be of one version.
  const found = findAll(given) ?? findAll([cache]);
  if (found) return found;

  const failures: string[] = [];
  for (const installer of findInstallers(path, env)) {
    try {
      await install(installer, cache, progress);
      const installed = findAll([cache]);
      if (installed) return installed;
      failures.push(`${cache} cannot be run from.`);
    } catch (error) {
      failures.push(`${basename(installer)} could not install them: ${messageOf(error)}`);
    }
  }
  const missing = PROGRAMS.slice(0, 3).filter((name) => !findProgram(name, given));
  const cause = failures.join('\n') || `None of ${INSTALLERS.join(', ')} is on PATH to install them with.`;
  throw new TrainwatchError('no-binaries', `The sandbox needs ${missing.join(', ')}. ${cause}\n${BY_HAND}`);
}

/** Shell set-up often makes these a function and leaves the program off PATH; it then exports where the program is. */
function findInstallers(path: string[], env: Record<string, string | undefined>): string[] {
  const exported = [env.MAMBA_EXE, env.CONDA_EXE].flatMap((file) => (file ? [dirname(file)] : []));
  return INSTALLERS.flatMap((name) => findProgram(name, [...path, ...exported]) ?? []);
}

/** Works in a folder of its own and ends with one rename, so neither an interruption nor a second installer leaves half an install. */
async function install(installer: string, target: string, progress: Progress): Promise<void> {
  progress(`Installing Kubernetes ${KUBERNETES} and etcd from conda-forge with ${basename(installer)}, once, into ${target}`);
  const keeper = new Keeper(dirname(target), STAGING);
  const startedAt = Date.now();
  const ticker = setInterval(() => progress(`Still installing (${Math.round((Date.now() - startedAt) / 1000)} s)`), 5000);
  try {
    await removeAbandoned(dirname(target));
    const { args, bin } = await prepare(installer, keeper.folder);
    const downloads = join(keeper.folder, 'downloads');
    const program = keeper.run(installer, args, { env: { CONDA_PKGS_DIRS: downloads, PIXI_CACHE_DIR: downloads } });
    if ((await program.exited) !== 0) throw new Error(program.lastOutput().split('\n').slice(-6).join('\n'));

    const staged = join(keeper.folder, 'staged');
    await mkdir(staged);
    for (const name of PROGRAMS) await rename(join(bin, name), join(staged, name));
    if (existsSync(target) && !findAll([target])) await rm(target, { recursive: true, force: true });
    await rename(staged, target).catch((error: unknown) => {
      if (!findAll([target])) throw error;
    });
    progress(`Installed in ${Math.round((Date.now() - startedAt) / 1000)} s`);
  } finally {
    clearInterval(ticker);
    await keeper.close();
  }
}

async function prepare(installer: string, folder: string): Promise<{ args: string[]; bin: string }> {
  const packages = Object.entries(PACKAGES);
  if (basename(installer) !== 'pixi') {
    const prefix = join(folder, 'env');
    const specs = packages.map(([name, version]) => `${name}=${version}`);
    return {
      args: ['create', '--yes', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', ...specs],
      bin: join(prefix, 'bin'),
    };
  }
  const platform =
    process.platform === 'darwin' ? { x64: 'osx-64', arm64: 'osx-arm64' } : { x64: 'linux-64', arm64: 'linux-aarch64' };
  const manifest = [
    '[workspace]\nname = "trainwatch-sandbox"\nchannels = ["conda-forge"]',
    `platforms = ["${process.arch === 'arm64' ? platform.arm64 : platform.x64}"]\n[dependencies]`,
    ...packages.map(([name, version]) => `${name} = "${version.endsWith('*') ? '' : '=='}${version}"`),
  ];
  await writeFile(join(folder, 'pixi.toml'), manifest.join('\n'));
  return { args: ['install', '--manifest-path', join(folder, 'pixi.toml')], bin: join(folder, '.pixi/envs/default/bin') };
}

/** What a power cut left: any other interruption is cleared by the keeper. */
async function removeAbandoned(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const folder = join(cache, name);
    const changedAt = name.startsWith(STAGING) ? (await stat(folder).catch(() => undefined))?.mtimeMs : undefined;
    if (changedAt !== undefined && Date.now() - changedAt > ABANDONED_MS) await rm(folder, { recursive: true, force: true });
  }
}
