// The logs in a dump: `NAMESPACE/POD/logs.txt`, as `kubectl logs` or `kubectl cluster-info dump` writes them, and those in records.
import { basename, dirname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fields, type Fields } from '@/lib/model/objects/loose';
import { groupBy } from '@/lib/util/collections';
import { LogFile } from './log-file';
import type { RecordedLog } from './record';

const FILE_NAME = 'logs.txt';
/** Of a longer log, only the end is judged. */
const JUDGED_BYTES = 8 * 1024 * 1024;

export const isLogFile = (path: string): boolean => basename(path) === FILE_NAME;

export class DumpLogs {
  private readonly paths: Map<string, string>;
  /** The last run comes first. */
  private readonly recorded: Map<string, RecordedLog[]>;

  /** A recorded log counts only if its very pod is among the objects, as another may have taken the name. */
  constructor(files: readonly string[] = [], recorded: readonly RecordedLog[] = [], objects: readonly Fields[] = []) {
    const metadata = recorded.length > 0 ? objects.map((object) => fields(object.metadata)) : [];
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

  /** In UTF-8: a recorded log, or the end of a file. Only a record knows the `run`. */
  async read(namespace: string, pod: string, container: string, isDefault: boolean, run?: number): Promise<Buffer | undefined> {
    const saved = this.recorded.get(`${namespace}/${pod}/${container}`)?.find((log) => log.run === (run ?? log.run));
    if (saved) return Buffer.from(saved.text);
    const file = await this.fileOf(namespace, pod, container, isDefault);
    return file && buffer(file.lastUnits(JUDGED_BYTES).chunks());
  }

  /** The whole log, unless it is a record that holds it. */
  async fileOf(namespace: string, pod: string, container: string, isDefault: boolean): Promise<LogFile | undefined> {
    const path = this.paths.get(`${namespace}/${pod}`);
    if (path === undefined || this.recorded.has(`${namespace}/${pod}/${container}`)) return undefined;
    return LogFile.open(path, container, isDefault);
  }
}

export type StoredLogs = Pick<DumpLogs, 'isEmpty' | 'read'> & Partial<Pick<DumpLogs, 'readPrevious' | 'fileOf'>>;
