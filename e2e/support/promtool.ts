// conda-forge's Prometheus has no promtool, so it comes from Debian's package. Unpacking needs no root and starts no service.
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../lib/util/errors';
import { cacheOf, findProgram, pathIn, type Progress } from '../../lib/sandbox/conda';

const run = promisify(execFile);

async function unpackInto(cache: string): Promise<void> {
  await mkdir(cache, { recursive: true });
  const cwd = await mkdtemp(join(cache, 'unpacking-'));
  // Before Debian 13 it is part of the prometheus package.
  const download = () =>
    run('apt-get', ['download', 'promtool'], { cwd }).catch(() => run('apt-get', ['download', 'prometheus'], { cwd }));
  try {
    await download().catch(() => run('apt-get', ['update', '-qq']).then(download));
    await run('dpkg-deb', ['--extract', ...(await readdir(cwd)), '.'], { cwd });
    await rename(join(cwd, 'usr/bin/promtool'), join(cache, 'promtool'));
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

export async function findPromtool(progress: Progress = () => {}): Promise<string> {
  const cache = cacheOf({ folder: 'promtool' }, process.env);
  const found = findProgram('promtool', [...pathIn(process.env), cache]);
  if (found) return found;
  progress(`Unpacking promtool with apt-get, once, into ${cache}`);
  await unpackInto(cache).catch((error: unknown) => {
    throw new Error(`The tests need promtool on PATH. apt-get could not fetch it: ${messageOf(error)}`);
  });
  return join(cache, 'promtool');
}
