// Divides one `--history DIR` between several clusters. One keeps DIR itself, so that what it stored there while alone still opens.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { headInFirstLine } from '@/lib/sources/dumps/record';
import { groupBy } from '@/lib/util/collections';
import { AtomicFiles } from './atomic-files';

/** It names the cluster that keeps DIR, so that their order may change. */
export const KEEPER_FILE = '.cluster';
const OTHERS = 'clusters';
const READS_AT_ONCE = 8;

/** No name can lead out of the folder, or hide in it. */
const folderBelow = (path: string, cluster: string): string =>
  join(path, OTHERS, encodeURIComponent(cluster).replace(/^\./, '%2E'));

/** Undefined until a server has shared the folder. */
export function keeperOf(path: string): string | undefined {
  const file = join(path, KEEPER_FILE);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

export interface Sharer {
  name: string;
  /** What it is called when it is given no name: its context. */
  usualName: string;
}

/** The names of the records, by the name that their cluster has now, or else had then. */
async function recordsByCluster(files: AtomicFiles, clusters: readonly Sharer[]): Promise<Map<string | undefined, string[]>> {
  const clusterIn = async (file: string): Promise<string | undefined> => {
    const then = headInFirstLine((await files.peek(file)).firstLine, file)?.cluster;
    return (clusters.find(({ name }) => name === then) ?? clusters.find(({ usualName }) => usualName === then))?.name ?? then;
  };
  const names = await files.names().catch(() => []);
  const owners = await pLimit(READS_AT_ONCE).map(names, (file) => clusterIn(file).catch(() => undefined));
  const byFile = new Map(names.map((file, index) => [file, owners[index]]));
  return groupBy(names, (file) => byFile.get(file));
}

/** Records go by the name in them, never by the order of the flags: the wrong cluster would decide who may read them. */
async function divide(path: string, clusters: readonly Sharer[]): Promise<string | undefined> {
  const files = new AtomicFiles(path);
  const records = await recordsByCluster(files, clusters);
  const isHere = (owner: string): boolean => clusters.some(({ name }) => name === owner);
  const owners = [...records].toSorted(([, a], [, b]) => b.length - a.length).flatMap(([owner]) => owner || []);
  const keeper = owners.find(isHere) ?? owners[0] ?? clusters[0]?.name;
  try {
    // Several servers may have written to the folder, one for each cluster.
    for (const owner of owners.filter((one) => one !== keeper && isHere(one))) {
      const own = new AtomicFiles(folderBelow(path, owner));
      await own.prepare();
      for (const file of records.get(owner) ?? []) await rename(join(path, file), join(own.path, file));
    }
    await files.write(KEEPER_FILE, [Buffer.from(`${keeper}\n`)]);
  } catch {
    // A folder that cannot be written to is reported by its records.
  }
  return keeper;
}

export function folderWithin(path: string, cluster: string, keeper = keeperOf(path) ?? cluster): string {
  return cluster === keeper ? path : folderBelow(path, cluster);
}

/** For a server, in the order of `clusters`. */
export async function shareFolder(path: string, clusters: readonly Sharer[]): Promise<string[]> {
  const keeper = keeperOf(path) ?? (clusters.length > 1 ? await divide(path, clusters) : undefined);
  return clusters.map(({ name }) => folderWithin(path, name, keeper));
}

/** Empty for a folder that was never shared. */
export function clustersSharing(path: string): string[] {
  const keeper = keeperOf(path);
  if (keeper === undefined) return [];
  const others = existsSync(join(path, OTHERS)) ? readdirSync(join(path, OTHERS), { withFileTypes: true }) : [];
  return [keeper, ...others.filter((entry) => entry.isDirectory()).map(({ name }) => decodeURIComponent(name))];
}
