// The logs in a dump: `NAMESPACE/POD/logs.txt`, as `kubectl logs` or `kubectl cluster-info dump` writes them, and those in records.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { groupBy } from '@/lib/util/collections';
import { fieldsOf, type Fields } from './fields';
import type { RecordedLog } from './record';
import { MAX_BYTES } from './refusal';

const FILE_NAME = 'logs.txt';
const START = '==== START logs for container ';
const END = '==== END logs for container ';
/** What `cluster-info dump` writes in place of a log that it could not get. */
const NOT_A_LOG = /^(?:Request log error: |unable to retrieve container logs for )/;

export const isLogFile = (path: string): boolean => basename(path) === FILE_NAME;

/** PowerShell's `>` writes UTF-16. */
function asUtf8(bytes: Buffer): Buffer {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be', efbb: 'utf-8' }[bytes.toString('hex', 0, 2)];
  return encoding ? Buffer.from(new TextDecoder(encoding).decode(bytes)) : bytes;
}

function sectionOf(bytes: Buffer, container: string): Buffer | undefined {
  const start = bytes.indexOf(`${START}${container} of pod `);
  if (start < 0) return undefined;
  const end = bytes.lastIndexOf(`${END}${container} of pod `);
  return bytes.subarray(bytes.indexOf('\n', start) + 1, end > start ? end : undefined);
}

export class DumpLogs {
  private readonly paths: Map<string, string>;
  /** The last run comes first. */
  private readonly recorded: Map<string, RecordedLog[]>;

  /** A recorded log counts only if its very pod is among the objects, as another may have taken the name. */
  constructor(files: readonly string[] = [], recorded: readonly RecordedLog[] = [], objects: readonly Fields[] = []) {
    const metadata = recorded.length > 0 ? objects.map((object) => fieldsOf(object.metadata)) : [];
    const namespaces = new Map(metadata.map(({ uid, namespace }) => [uid, namespace]));
    this.recorded = groupBy(
      recorded.filter(({ podUid }) => namespaces.has(podUid)).sort((a, b) => b.run - a.run),
      ({ podUid, pod, container }) => `${namespaces.get(podUid)}/${pod}/${container}`,
    );
    const keyOf = (folder: string): string => `${basename(dirname(folder))}/${basename(folder)}`;
    this.paths = new Map(files.map((file) => [keyOf(dirname(resolve(file))), resolve(file)]));
  }

  get isEmpty(): boolean {
    return this.paths.size + this.recorded.size === 0;
  }

  /** The run before the last that a record holds. */
  readPrevious(namespace: string, pod: string, container: string): Buffer | undefined {
    const saved = this.recorded.get(`${namespace}/${pod}/${container}`)?.[1];
    return saved && Buffer.from(saved.text);
  }

  /** In UTF-8. A file that marks no container holds the log of the one that `isDefault`. Only a record knows the `run`. */
  async read(namespace: string, pod: string, container: string, isDefault: boolean, run?: number): Promise<Buffer | undefined> {
    const saved = this.recorded.get(`${namespace}/${pod}/${container}`)?.find((log) => log.run === (run ?? log.run));
    if (saved) return Buffer.from(saved.text);
    const path = this.paths.get(`${namespace}/${pod}`);
    if (path === undefined) return undefined;
    const start = Math.max(0, (await stat(path)).size - MAX_BYTES);
    const bytes = asUtf8(await buffer(createReadStream(path, { start, highWaterMark: 1 << 20 })));
    const log = bytes.subarray(0, 4096).includes(START) ? sectionOf(bytes, container) : isDefault ? bytes : undefined;
    return log && NOT_A_LOG.test(log.toString('utf8', 0, 100)) ? undefined : log;
  }
}

export type StoredLogs = Pick<DumpLogs, 'isEmpty' | 'read'> & Partial<Pick<DumpLogs, 'readPrevious'>>;
