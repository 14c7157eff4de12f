// A dump, the recorded incidents or a job's record.
import { basename } from 'node:path';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { EVENTS, PODS } from '@/lib/model/objects/resources';
import type { Ms, ResourceType } from '@/lib/model/objects/types';
import { iso } from '@/lib/model/time';
import type { RawObject } from '@/lib/sources/cluster/list';
import { DumpLogs, type StoredLogs } from '@/lib/sources/dumps/logs';
import { UNNAMED_GPU, withPodsToldApart, type JobRecord } from '@/lib/sources/dumps/record';
import type { Run } from '@/lib/sources/dumps/recorded-run';
import { SavedLogs } from '@/lib/sources/logs/saved-logs';
import { mapInSlices } from '@/lib/util/slices';
import { Fleet } from './fleet';
import { signalsInDump } from './samples/dump-logs';
import type { ClusterScope } from './store/cluster-source';
import { DumpSource, type DumpContents } from './store/dump-source';

export interface DumpSettings extends ClusterScope {
  graceMs: number;
  /** Default: the dump's own name. */
  clusterName?: string;
}

export interface Dump extends DumpContents {
  name: string;
  logs: StoredLogs;
  /** Of the records in it, by the job's uid. */
  runs?: ReadonlyMap<string, Run | undefined>;
  now: Ms;
  /** In words: how `now` was chosen. */
  timeSource: string;
  /** It is taken as complete: one with no pods means that there were none. */
  isWhole: boolean;
  /** Where `now` is a guess: the newest time that the dump shows itself. */
  confirmedAt?: Ms;
}

export class DumpFleet extends Fleet {
  readonly name: string;
  readonly timeSource: string;
  readonly objects: RawObject[];
  readonly runs: NonNullable<Dump['runs']>;
  private readonly files: StoredLogs;

  constructor(dump: Dump, { graceMs, clusterName = dump.name, ...scope }: DumpSettings) {
    const { now, isWhole, confirmedAt } = dump;
    const selection = { ...scope, accelerators: [...scope.accelerators, UNNAMED_GPU] };
    super(
      new DumpSource(dump, { now, isWhole, namespaces: scope.namespaces }, selection, CATALOG),
      { graceMs, confirmedAt, place: { cluster: clusterName } },
      new SavedLogs(dump.logs),
    );
    this.name = dump.name;
    this.timeSource = dump.timeSource;
    this.objects = dump.objects;
    this.runs = dump.runs ?? new Map();
    this.files = dump.logs;
  }

  /** One of Kubernetes' core objects, after the one that it belongs to. */
  add(raw: RawObject, type: ResourceType): void {
    this.objects.push(raw);
    const item = this.store.admit(raw, type, 'v1');
    if (item) this.store.put(item);
  }

  /** Until it is called, jobs are judged without their logs. */
  async readLogs(): Promise<void> {
    this.addSignalSource(await signalsInDump(this, this.files));
  }
}

export interface DumpChoice {
  files: string[];
  /** From `--now`. */
  now?: Ms;
}

const TIME_SOURCES = { file: "the file's modification time", stdin: 'the current time', record: "the record's own time" };

export async function openDumpFiles({ files, now: given }: DumpChoice, settings: DumpSettings): Promise<DumpFleet> {
  // A large module, which a server for a cluster does not need.
  const contents = await (await import('@/lib/sources/dumps/read')).readDump(files);
  const now = given ?? contents.takenAt;
  const isRecord = contents.timeSource === 'record';
  const confirmedAt = given === undefined && !isRecord ? contents.newestTimestamp(now) : undefined;
  const guess = `${TIME_SOURCES[contents.timeSource]}${confirmedAt ? `; the dump's own newest time is ${iso(confirmedAt)}` : ''}`;
  const name = files.length > 1 ? `${files.length} files` : files[0] === '-' ? 'standard input' : basename(files[0] ?? '');
  const isWhole = given !== undefined;
  return new DumpFleet(
    { ...contents, name, now, isWhole, confirmedAt, timeSource: isWhole ? 'given by --now' : guess },
    { ...settings, showsEveryJob: settings.showsEveryJob || isRecord },
  );
}

/** There can be thousands of pods and Events, so they are added in slices, once their owners are there. */
export async function openRecord(record: JobRecord, settings: DumpSettings): Promise<DumpFleet> {
  const { trainwatch, evidence, items } = record;
  const { earlierPods, logs } = withPodsToldApart(record);
  const numerous = [PODS, EVENTS].filter((type) => items.some(({ kind }) => kind === type.kind));
  const dump = {
    name: trainwatch.uid,
    objects: items.filter(({ kind }) => kind !== PODS.kind && kind !== EVENTS.kind),
    listedKinds: [...evidence.listed, ...numerous.map(({ kind }) => ({ apiVersion: 'v1', kind }))],
    logs: new DumpLogs([], logs, [...items, ...earlierPods]),
    now: Date.parse(trainwatch.asOf),
    timeSource: TIME_SOURCES.record,
    isWhole: false,
  };
  const fleet = new DumpFleet(dump, { ...settings, namespaces: [], showsEveryJob: true });
  for (const type of numerous)
    await mapInSlices(
      items.filter(({ kind }) => kind === type.kind),
      (raw) => fleet.add(raw, type),
    );
  return fleet;
}
