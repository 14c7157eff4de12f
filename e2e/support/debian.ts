// Programs from Debian's packages. Unpacking needs no root and starts no service.
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../lib/util/errors';
import { cacheOf, findProgram, pathIn, type Progress } from '../../lib/sandbox/conda';

const run = promisify(execFile);

interface DebianProgram {
  name: string;
  /** The first that exists is used. */
  packages: [string, ...string[]];
  /** For a program that has no flag for the folder of its own files. */
  files?: { folder: string; names: string[] };
}

/** conda-forge's Prometheus has none. Before Debian 13 it is part of the prometheus package. */
export const PROMTOOL: DebianProgram = { name: 'promtool', packages: ['promtool', 'prometheus'] };

export const ALERTMANAGER: DebianProgram = {
  name: 'prometheus-alertmanager',
  packages: ['prometheus-alertmanager'],
  files: { folder: '/usr/share/prometheus/alertmanager', names: ['default.tmpl', 'email.tmpl'] },
};

/** As conda relocates a program: the path in it becomes one of the same length, here the working directory. */
async function relocate(program: string, folder: string): Promise<void> {
  const bytes = await readFile(program);
  for (let at = bytes.indexOf(folder); at >= 0; at = bytes.indexOf(folder, at)) bytes.write('.'.padEnd(folder.length, '/'), at);
  await writeFile(program, bytes);
}

async function unpackInto(cache: string, { name, packages: [first, ...others], files }: DebianProgram): Promise<void> {
  await mkdir(cache, { recursive: true });
  const cwd = await mkdtemp(join(cache, 'unpacking-'));
  const fetch = (one: string): Promise<unknown> => run('apt-get', ['download', one], { cwd });
  const download = () => others.reduce((tried, other) => tried.catch(() => fetch(other)), fetch(first));
  try {
    await download().catch(() => run('apt-get', ['update', '-qq']).then(download));
    await run('dpkg-deb', ['--extract', ...(await readdir(cwd)), '.'], { cwd });
    if (files) {
      await relocate(join(cwd, 'usr/bin', name), files.folder);
      for (const file of files.names) await rename(join(cwd, files.folder, file), join(cache, file));
    }
    await rename(join(cwd, 'usr/bin', name), join(cache, name));
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

export async function findDebianProgram(program: DebianProgram, progress: Progress = () => {}): Promise<string> {
  const { name } = program;
  const cache = cacheOf({ folder: name }, process.env);
  const found = findProgram(name, [...pathIn(process.env), cache]);
  if (found) return found;
  progress(`Unpacking ${name} with apt-get, once, into ${cache}`);
  await unpackInto(cache, program).catch((error: unknown) => {
    throw new Error(`The tests need ${name} on PATH. apt-get could not fetch it: ${messageOf(error)}`);
  });
  return join(cache, name);
}
