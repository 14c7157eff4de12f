// The history as each person may see it, by the rights that they have today.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { READ_LOGS } from '@/lib/access/needs';
import type { Viewer } from '@/lib/access/viewer';
import { groupBy, mapDefined } from '@/lib/util/collections';
import { notFound, TrainwatchError } from '@/lib/util/errors';
import { plural } from '@/lib/util/format';
import { within } from '@/lib/util/within';
import type { JobSummary } from '@/lib/api/jobs';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { POD_LOGS } from '@/lib/judge/signals';
import { DEFAULT_NAMING, ownershipOf } from '@/lib/model/objects/ownership';
import { PODS } from '@/lib/model/objects/resources';
import type { Ownership } from '@/lib/model/objects/types';
import { listedAs } from '@/lib/model/kinds/catalog';
import type { JobRecord, RecordHead } from '@/lib/sources/dumps/record';
import type { Losses } from './losses';
import type { NamespaceUids } from './namespace-uids';
import { OpenRecord, type SeenRecord } from './open-record';
import type { Found } from './pages';
import type { Entry, RecordFolder } from './record-folder';
import { OlderPodNames } from './recorded-pods';
import { rowWithout } from './seen-record';

const PLACES_AT_ONCE = 8;
const READ_OLDER_MS = 1500;
const OPEN_RECORDS = 32;
/** By the size of their files. */
const OPEN_RECORDS_BYTES = 32 * 1024 * 1024;

export interface HistoryQuery {
  namespaces: readonly string[];
  /** For a search: those of older records are read too. */
  needsPodNames?: boolean;
  /** A row's id: only the runs of that name. */
  job?: string;
  /** For a command: whether the cluster lacks a job that no server saw deleted. */
  isGone?(head: RecordHead): boolean;
  /** As for `ready` and `seenBy`. */
  withinMs?: number;
}

const noSuchRecord = (): TrainwatchError => notFound('There is no such record that you may read.');

/** What it takes to know who may see a job, and to report on it. */
export type Head = Pick<RecordHead, 'uid' | 'job' | 'restsOn' | 'namespaceUid' | 'annotations' | 'goneAt' | 'usage' | 'freed'>;

/** A record's labels are read as those of a live job are now. */
export function namesIn(
  { job, annotations }: Pick<Head, 'job' | 'annotations'>,
  { naming = DEFAULT_NAMING }: ClusterScope,
): Ownership {
  const { owner = job.owner, team = job.team, sweep = job.sweep } = ownershipOf({ labels: job.labels, annotations }, naming);
  return { owner, team, sweep };
}

export interface HistorySources {
  /** Undefined with `--history off`, and for a snapshot. */
  folder?: RecordFolder;
  losses?: Losses;
  namespaceUids?: NamespaceUids;
  /** Writes what has been seen, so that a job which has just gone is found. */
  flush?(): Promise<void>;
}

export class History {
  /** One for all who open a record. A record that is written again has another entry. */
  private readonly opened = new LRUCache<Entry, OpenRecord>({
    max: OPEN_RECORDS,
    maxSize: OPEN_RECORDS_BYTES,
    sizeCalculation: (_, { bytes }) => bytes,
    fetchMethod: (entry) => this.read(entry),
    ignoreFetchAbort: true,
  });
  private readonly podNames: OlderPodNames;

  constructor(
    private readonly sources: HistorySources,
    private readonly settings: ClusterScope,
  ) {
    this.podNames = new OlderPodNames(sources.folder);
  }

  async find(viewer: Viewer, { namespaces, needsPodNames, job: id, isGone, withinMs }: HistoryQuery): Promise<Found> {
    await this.ready(withinMs);
    const { folder } = this.sources;
    const isWanted = ({ job }: RecordHead): boolean =>
      (namespaces.length === 0 || namespaces.includes(job.namespace)) &&
      (id === undefined || [id, `${id}/orphans`].includes(job.id) || `${job.id}/orphans` === id);
    const heads = Array.from(folder?.entries.values() ?? [], ({ head }) => head).filter(
      (head) => isWanted(head) && (head.goneAt !== undefined || isGone?.(head)),
    );
    const { seen, notes } = await this.seenBy(viewer, heads, withinMs);
    const records = seen.map(({ head, hidden }) => ({ head, row: () => this.rowOf(head, hidden) }));
    const withPods = needsPodNames ? seen.filter(({ hidden }) => !hidden.includes(PODS.resource)) : [];
    const unread = await this.podNames.read(
      withPods.map(({ head }) => head),
      READ_OLDER_MS,
    );
    const doubt =
      unread > 0 ? [`The pods of ${plural(unread, 'older record')} have not been read yet, so jobs may be missing.`] : [];
    return { records, keptIn: folder ? 'folder' : 'nowhere', notes: [...notes, ...doubt] };
  }

  /**
   * Those that the person may see, each with the resources that they may not read in its namespace. `notes` say what may be missing.
   * Reviews that take longer than `withinMs` count as failed, and go on for the next request.
   */
  async seenBy<Own extends Head>(
    viewer: Viewer,
    heads: Own[],
    withinMs?: number,
  ): Promise<{ seen: { head: Own; hidden: string[] }[]; notes: string[]; isUnsure: boolean }> {
    const { folder, losses } = this.sources;
    let isUnsure = false;
    const late = withinMs === undefined ? [] : [sleep(withinMs, 'failed' as const, { ref: false })];
    const places = groupBy(heads, ({ job, namespaceUid }) => `${job.namespace}/${job.resource}/${namespaceUid}`).values();
    const seen = await pLimit(PLACES_AT_ONCE).map(places, async (own) => {
      const hidden = await Promise.race([this.hiddenFrom(viewer, own), ...late]);
      isUnsure ||= hidden === 'failed';
      return typeof hidden === 'string'
        ? []
        : mapDefined(own, (head) => (isVisible(head, hidden) ? { head, hidden } : undefined));
    });
    const doubt = isUnsure ? 'Your rights could not be checked, so jobs may be missing.' : undefined;
    const notes = [...(folder?.notes ?? []), losses?.note, doubt].filter((note) => note !== undefined);
    return { seen: seen.flat(), notes, isUnsure };
  }

  /** The index is whole, and has what has just been seen. A write can wait for the cluster, so `withinMs` limits the wait for those. */
  async ready(withinMs?: number): Promise<void> {
    const { folder, losses, flush } = this.sources;
    await Promise.all([folder?.load(), losses?.load(), flush && within(withinMs, flush())]);
  }

  async has(uid: string, withinMs?: number): Promise<boolean> {
    const { folder } = this.sources;
    if (!folder?.entries.has(uid)) await this.ready(withinMs);
    return folder?.entries.has(uid) ?? false;
  }

  /** A record that the person may not read gets the same answer as one that does not exist. */
  async open(viewer: Viewer, uid: string): Promise<SeenRecord> {
    const { folder } = this.sources;
    if (!folder?.entries.get(uid)?.head.goneAt) await this.ready();
    const entry = await folder?.currentEntry(uid);
    if (!entry) throw noSuchRecord();
    await this.hiddenIn(viewer, entry.head);
    const open = await this.opened.forceFetch(entry);
    // It may have been written again meanwhile, with more in it than was reviewed.
    return open.without(await this.hiddenIn(viewer, open.record.trainwatch));
  }

  /** The record without what this person may not read. */
  async cut(viewer: Viewer, record: JobRecord): Promise<JobRecord> {
    const hidden = await this.hiddenIn(viewer, record.trainwatch);
    if (hidden.length === 0) return record;
    const open = await OpenRecord.of(record, this.settings);
    return (await open.without(hidden)).record;
  }

  private async read({ fileName }: Entry): Promise<OpenRecord> {
    const record = await this.sources.folder?.read(fileName);
    if (!record) throw noSuchRecord();
    return OpenRecord.of(record, this.settings);
  }

  /** `hidden` may name more than this record has. */
  private rowOf(head: RecordHead, hidden: readonly string[]): JobSummary {
    const row = rowWithout(
      head,
      head.restsOn.filter((resource) => hidden.includes(resource)),
    );
    const { owner, team, sweep } = namesIn({ job: row, annotations: head.annotations }, this.settings);
    const podNames = hidden.includes(PODS.resource) ? undefined : this.podNames.of(head);
    return { ...row, owner, team, sweep, podNames };
  }

  /** Throws unless the person may see the record. */
  private async hiddenIn(viewer: Viewer, head: RecordHead): Promise<string[]> {
    const hidden = await this.hiddenFrom(viewer, [head]);
    if (typeof hidden === 'string' || !isVisible(head, hidden)) throw noSuchRecord();
    return hidden;
  }

  /** Someone who has rights only in the namespace may not read the records of an earlier namespace of its name. */
  private async isTheirNamespace(viewer: Viewer, { namespaceUid, job }: Head): Promise<boolean> {
    if (!namespaceUid || (await viewer.mayRead({ verb: 'list', resource: listedAs(job.resource) }, undefined)) === 'allowed')
      return true;
    return (await this.sources.namespaceUids?.(job.namespace)) === namespaceUid;
  }

  /** `heads` are of one kind in one namespace. Gives the resources in them that the person may not read. */
  private async hiddenFrom({ ofRecords: viewer }: Viewer, heads: Head[]): Promise<string[] | 'denied' | 'failed'> {
    const { namespace = '', resource = '' } = heads[0]?.job ?? {};
    const { namespaces } = this.settings;
    if (namespaces.length > 0 && !namespaces.includes(namespace)) return 'denied';
    const outcome = await viewer.mayRead({ verb: 'list', resource: listedAs(resource) }, namespace);
    if (outcome !== 'allowed') return outcome;
    if (heads[0] && !(await this.isTheirNamespace(viewer, heads[0]))) return 'denied';
    const resources = [...new Set(heads.flatMap(({ restsOn }) => restsOn))];
    const outcomes = await Promise.all(
      resources.map((one) => viewer.mayRead(one === POD_LOGS ? READ_LOGS : { verb: 'list', resource: one }, namespace)),
    );
    return resources.filter((_, index) => outcomes[index] !== 'allowed');
  }
}

/** Orphans are nothing but pods. */
function isVisible({ job }: Head, hidden: readonly string[]): boolean {
  return job.state !== 'Deleted' || !hidden.includes(PODS.resource);
}
