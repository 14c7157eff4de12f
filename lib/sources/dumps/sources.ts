import { createReadStream, type Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { readAtMost } from '@/lib/util/input';
import { isLogFile } from './logs';
import { MAX_BYTES, refusal, tooLarge } from './refusal';

export interface Source {
  path: string;
  name: string;
  /** Of a regular file. A pipe has neither. */
  file?: { size: number; modifiedAt: number };
  /** Found in a folder, not named by the person. */
  inFolder: boolean;
}

const DATA_FILE = /\.(json|jsonl|ndjson|yaml|yml|kyaml)(\.gz)?$/i;
const SNIFF_BYTES = 16 * 1024;

/** The files behind the paths, each once. `leftOut` names the files in folders that show no sign of being dumps. */
export async function findSources(paths: string[]): Promise<{ sources: Source[]; logs: string[]; leftOut: string[] }> {
  const sources: Source[] = [];
  const logs: string[] = [];
  const leftOut: string[] = [];
  const seen = new Set<string>();

  async function visit(path: string, inFolder: boolean): Promise<void> {
    const stats: Stats = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
    if (!stats.isFile() && !stats.isDirectory()) {
      if (!inFolder) sources.push({ path, name: path, inFolder });
      return;
    }
    try {
      const identity = await realpath(path);
      if (seen.has(identity)) return;
      if (stats.isFile() && isLogFile(path)) return void logs.push(path);
      if (stats.isFile() && inFolder && !DATA_FILE.test(path) && !(await mentionsObjects(path))) return void leftOut.push(path);
      seen.add(identity);
      if (stats.isFile())
        return void sources.push({ path, name: path, file: { size: stats.size, modifiedAt: stats.mtimeMs }, inFolder });
      for (const entry of (await readdir(path)).sort()) if (!entry.startsWith('.')) await visit(join(path, entry), true);
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  for (const path of new Set(paths)) {
    if (path === '-') sources.push({ path, name: 'standard input', inFolder: false });
    else await visit(path, false);
  }

  let total = 0;
  for (const { name, file } of sources) if ((total += file?.size ?? 0) > MAX_BYTES) throw tooLarge(name);
  return { sources, logs, leftOut };
}

/** The source's bytes, unpacked if it is gzip. `room` is what remains of the size limit. */
export async function readSource(source: Source, room: number): Promise<Buffer> {
  try {
    const bytes = source.file
      ? await readFile(source.path)
      : await readAtMost(source.path === '-' ? process.stdin : createReadStream(source.path), room);
    if (!bytes || bytes.length > room) throw tooLarge(source.name);
    return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes, { maxOutputLength: room }) : bytes;
  } catch (error) {
    throw unreadable(source.name, error);
  }
}

async function mentionsObjects(path: string): Promise<boolean> {
  return /apiVersion"?:/.test(legacyHookDecode(await buffer(createReadStream(path, { end: SNIFF_BYTES - 1 }))));
}

function unreadable(name: string, error: unknown): TrainwatchError {
  if (error instanceof TrainwatchError) return error;
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ERR_BUFFER_TOO_LARGE') return tooLarge(name);
  if (code?.startsWith('Z_')) return refusal('bad-dump', `${name} is a gzip file that is cut off or damaged.`);
  const cause = { ENOENT: 'there is no such file or folder', EACCES: 'permission denied' }[code ?? ''] ?? messageOf(error);
  return refusal('unreadable-dump', `Cannot read ${name}: ${cause}.`);
}
