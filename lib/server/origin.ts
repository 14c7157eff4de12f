// Opens the place that the jobs come from. Large modules are loaded only when they are needed.
import { basename } from 'node:path';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import type { ConfigChoice } from '@/lib/sources/cluster/kubeconfig';
import type { RawObject } from '@/lib/sources/cluster/list';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { iso } from '@/lib/model/time';
import { signalsInDump } from '@/lib/fleet/samples/dump-logs';
import type { StoredLogs } from '@/lib/sources/dumps/logs';
import type { SignalSource } from '@/lib/fleet/board/board';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { DumpSource } from '@/lib/fleet/store/dump-source';
import type { DumpChoice, OriginChoice } from './settings';

export interface ClusterOrigin {
  source: 'cluster' | 'sandbox';
  connection: ClusterConnection;
}

export interface DumpOrigin {
  source: 'recorded' | 'file';
  name: string;
  dump: DumpSource;
  objects: RawObject[];
  logs: StoredLogs;
  signalsOf: SignalSource;
  confirmedAt?: number;
  /** In words: how the time to judge by was chosen. */
  timeSource: string;
}

export type Origin = ClusterOrigin | DumpOrigin;

export async function openCluster(choice: ConfigChoice): Promise<ClusterConnection> {
  return (await import('@/lib/sources/cluster/connection')).connect(choice);
}

export async function openDumpFiles({ files, now: given }: DumpChoice, scope: ClusterScope): Promise<DumpOrigin> {
  const contents = await (await import('@/lib/sources/dumps/read')).readDump(files);
  const now = given ?? contents.takenAt;
  const isRecord = contents.timeSource === 'record';
  const confirmedAt = given === undefined && !isRecord ? contents.newestTimestamp(now) : undefined;
  const guess = { file: "the file's modification time", stdin: 'the current time', record: "the record's own time" }[
    contents.timeSource
  ];
  const selection = { ...scope, showsEveryJob: scope.showsEveryJob || isRecord };
  const dump = new DumpSource(contents, { now, isWhole: given !== undefined, namespaces: scope.namespaces }, selection, CATALOG);
  return {
    source: 'file',
    name: files.length > 1 ? `${files.length} files` : files[0] === '-' ? 'standard input' : basename(files[0] ?? ''),
    dump,
    logs: contents.logs,
    signalsOf: await signalsInDump(dump, contents.logs),
    objects: contents.objects,
    confirmedAt,
    timeSource:
      given === undefined
        ? `${guess}${confirmedAt ? `; the dump's own newest time is ${iso(confirmedAt)}` : ''}`
        : 'given by --now',
  };
}

async function openRecording(scope: ClusterScope): Promise<DumpOrigin> {
  const now = Date.now();
  const { objects, logOf } = (await import('@/lib/sandbox/recorded')).recordedDemo(now);
  const dump = new DumpSource({ objects }, { now, isWhole: true, namespaces: scope.namespaces }, scope, CATALOG);
  const logs: StoredLogs = { isEmpty: false, read: async (namespace, pod, container) => logOf(namespace, pod, container) };
  const signalsOf = await signalsInDump(dump, logs);
  return { source: 'recorded', name: 'recorded incidents', dump, objects, logs, signalsOf, timeSource: 'the current time' };
}

export async function openOrigin(choice: OriginChoice, scope: ClusterScope): Promise<Origin> {
  if (choice.source === 'file') return openDumpFiles(choice, scope);
  if (choice.source === 'recorded') return openRecording(scope);
  return { source: choice.source, connection: await openCluster(choice) };
}
