// The cgroups that hold a real node. They lie below the caller's, so that its limits still apply.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Hierarchy {
  mountPoint: string;
  /** Empty for cgroup v2. */
  controllers: string[];
  /** The folder of this process's cgroup. */
  own: string;
}

const MEMORY_BYTES = 4 * 1024 ** 3;

// Its input ends when we do, however we die. A cgroup can be removed only once its processes have gone.
const REMOVER = `
read -r _
for group; do
  tries=0
  while [ -d "$group" ] && ! find "$group" -depth -type d -delete; do
    [ $((tries += 1)) -lt 60 ] || exit 1
    sleep 1
  done
done`;

const rowsOf = (file: string, separator: string): string[][] =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(separator));

export function hierarchies(): Hierarchy[] {
  const mounts = rowsOf('/proc/self/mounts', ' ');
  return rowsOf('/proc/self/cgroup', ':').flatMap(([, names = '', path = '']) => {
    const controllers = names.split(',').filter(Boolean);
    const [first] = controllers;
    const [, mountPoint] =
      mounts.find(([, , type, options]) =>
        first ? type === 'cgroup' && options?.split(',').includes(first) : type === 'cgroup2',
      ) ?? [];
    return mountPoint ? { mountPoint, controllers, own: join(mountPoint, path) } : [];
  });
}

/** Gives the new folders, one in each hierarchy, to `use`, and removes them after it. */
export async function withCgroups<T>(name: string, use: (folders: string[]) => Promise<T>): Promise<T> {
  const all = hierarchies();
  const folders = all.map(({ own }) => join(own, name));
  const remover = spawn('/bin/sh', ['-c', REMOVER, 'trainwatch-cleaner', ...folders], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const removed = once(remover, 'exit');
  try {
    for (const { own, controllers } of all) {
      mkdirSync(join(own, name));
      if (controllers.includes('memory')) writeFileSync(join(own, name, 'memory.limit_in_bytes'), String(MEMORY_BYTES));
      // A new cpuset is empty, and would take no process.
      for (const file of controllers.includes('cpuset') ? ['cpuset.cpus', 'cpuset.mems'] : [])
        writeFileSync(join(own, name, file), readFileSync(join(own, file)));
    }
    return await use(folders);
  } finally {
    remover.stdin.end();
    const [code] = await removed;
    if (code !== 0) console.error(`These cgroups could not all be removed: ${folders.join(' ')}`);
  }
}
