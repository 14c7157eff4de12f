// Divides one `--history DIR` between several clusters. One keeps DIR itself, so that what it stored there while alone still opens.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { headInFirstLine } from '@/lib/sources/dumps/record';
import { AtomicFiles } from './atomic-files';

/** It names the cluster that keeps DIR, so that their order may change. */
export const KEEPER_FILE = '.cluster';
const OTHERS = 'clusters';
const RECORDS_ASKED = 20;

/** No name can lead out of the folder, or hide in it. */
const folderBelow = (path: string, cluster: string): string =>
  join(path, OTHERS, encodeURIComponent(cluster).replace(/^\./, '%2E'));

/** Undefined until a server has shared the folder. */
export function keeperOf(path: string): string | undefined {
  const file = join(path, KEEPER_FILE);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

async function clusterOfRecords(files: AtomicFiles, clusters: readonly string[]): Promise<string | undefined> {
  const clusterIn = async (name: string): Promise<string | undefined> =>
    headInFirstLine((await files.peek(name)).firstLine, name)?.cluster;
  const names = (await files.names().catch(() => [])).slice(0, RECORDS_ASKED);
  const named = await Promise.all(names.map((name) => clusterIn(name).catch(() => undefined)));
  return clusters.find((cluster) => named.includes(cluster));
}

export function folderWithin(path: string, cluster: string, keeper = keeperOf(path) ?? cluster): string {
  return cluster === keeper ? path : folderBelow(path, cluster);
}

/** For a server, in the order of `clusters`. A folder that cannot be written to is reported by its records. */
export async function shareFolder(path: string, clusters: readonly string[]): Promise<string[]> {
  let keeper = keeperOf(path);
  if (keeper === undefined && clusters.length > 1) {
    const files = new AtomicFiles(path);
    keeper = (await clusterOfRecords(files, clusters)) ?? clusters[0];
    await files.write(KEEPER_FILE, [Buffer.from(`${keeper}\n`)]).catch(() => {});
  }
  return clusters.map((cluster) => folderWithin(path, cluster, keeper));
}

/** Empty for a folder that was never shared. */
export function clustersSharing(path: string): string[] {
  const keeper = keeperOf(path);
  if (keeper === undefined) return [];
  const others = existsSync(join(path, OTHERS)) ? readdirSync(join(path, OTHERS), { withFileTypes: true }) : [];
  return [keeper, ...others.filter((entry) => entry.isDirectory()).map(({ name }) => decodeURIComponent(name))];
}
