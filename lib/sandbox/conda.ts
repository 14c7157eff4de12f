// Installs programs from conda-forge into the user's cache folder.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { messageOf } from '@/lib/util/errors';
import { Workspace } from './workspace';

export type Progress = (line: string) => void;
export type Env = Record<string, string | undefined>;

export interface ProgramSet {
  title: string;
  /** In the cache. It names the versions, so that a new version gets a new install. */
  folder: string;
  /** conda-forge's packages, with their versions. */
  packages: Record<string, string>;
  /** Otherwise only the programs' own files are kept. */
  needsLibraries?: boolean;
  programs: string[];
}

const INSTALLERS = ['micromamba', 'mamba', 'conda', 'pixi'];
const STAGING = 'installing-';
const ABANDONED_MS = 6 * 3600_000;

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const findProgram = (name: string, folders: string[]): string | undefined =>
  folders.map((folder) => resolve(folder, name)).find(isProgram);

export const pathIn = (env: Env): string[] => (env.PATH ?? '').split(delimiter).filter(Boolean);

export const cacheOf = (set: Pick<ProgramSet, 'folder'>, env: Env): string =>
  resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'trainwatch', set.folder);

const hasAll = ({ programs }: ProgramSet, folder: string): boolean => programs.every((name) => findProgram(name, [folder]));

/** Gives the folder that holds the programs. Throws what each installer said if none could install them. */
export async function ensureInstalled(set: ProgramSet, progress: Progress, env: Env): Promise<string> {
  const cache = cacheOf(set, env);
  if (hasAll(set, cache)) return cache;
  const failures: string[] = [];
  for (const installer of findInstallers(pathIn(env), env)) {
    try {
      await install(installer, set, cache, progress);
      if (hasAll(set, cache)) return cache;
      failures.push(`Programs cannot be run from ${cache}.`);
    } catch (error) {
      failures.push(`${basename(installer)} could not install them: ${messageOf(error)}`);
    }
  }
  throw new Error(failures.join('\n') || `None of ${INSTALLERS.join(', ')} is on PATH to install them with.`);
}

/** Shell set-up often makes these a function and leaves the program off PATH; it then exports where the program is. */
function findInstallers(path: string[], env: Env): string[] {
  const exported = [env.MAMBA_EXE, env.CONDA_EXE].flatMap((file) => (file ? [dirname(file)] : []));
  return INSTALLERS.flatMap((name) => findProgram(name, [...path, ...exported]) ?? []);
}

/** Works in a folder of its own and ends with one rename, so neither an interruption nor a second installer leaves half an install. */
async function install(installer: string, set: ProgramSet, target: string, progress: Progress): Promise<void> {
  progress(`Installing ${set.title} from conda-forge with ${basename(installer)}, once, into ${target}`);
  const workspace = new Workspace(dirname(target), STAGING);
  const startedAt = Date.now();
  const ticker = setInterval(() => progress(`Still installing (${Math.round((Date.now() - startedAt) / 1000)} s)`), 5000);
  try {
    await removeAbandoned(dirname(target));
    const { args, bin } = await prepare(installer, set, workspace.folder);
    const downloads = join(workspace.folder, 'downloads');
    const program = workspace.run(installer, args, { env: { CONDA_PKGS_DIRS: downloads, PIXI_CACHE_DIR: downloads } });
    if ((await program.exited) !== 0) throw new Error(program.lastOutput().split('\n').slice(-6).join('\n'));

    const staged = join(workspace.folder, 'staged');
    await mkdir(staged);
    if (set.needsLibraries) {
      await rename(dirname(bin), join(staged, 'packages'));
      for (const name of set.programs) await symlink(join('packages/bin', name), join(staged, name));
    } else {
      for (const name of set.programs) await rename(join(bin, name), join(staged, name));
    }
    if (existsSync(target) && !hasAll(set, target)) await rm(target, { recursive: true, force: true });
    await rename(staged, target).catch((error: unknown) => {
      if (!hasAll(set, target)) throw error;
    });
    progress(`Installed in ${Math.round((Date.now() - startedAt) / 1000)} s`);
  } finally {
    clearInterval(ticker);
    await workspace.close();
  }
}

async function prepare(installer: string, set: ProgramSet, folder: string): Promise<{ args: string[]; bin: string }> {
  const packages = Object.entries(set.packages);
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

/** Leftovers of a power cut: any other interruption is cleared by the workspace. */
async function removeAbandoned(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const folder = join(cache, name);
    const changedAt = name.startsWith(STAGING) ? (await stat(folder).catch(() => undefined))?.mtimeMs : undefined;
    if (changedAt !== undefined && Date.now() - changedAt > ABANDONED_MS) await rm(folder, { recursive: true, force: true });
  }
}
