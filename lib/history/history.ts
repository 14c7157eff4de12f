// The history as each person may see it, by the rights that they have today.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { READ_LOGS } from '@/lib/access/needs';
import type { Viewer } from '@/lib/access/viewer';
import type { HistoryPage, PastSummary } from '@/lib/api/history';
import { groupBy } from '@/lib/util/collections';
import { TrainwatchError } from '@/lib/util/errors';
import { PODS } from '@/lib/model/objects/resources';
import { POD_LOGS } from '@/lib/judge/signals';
import type { JobRecord, RecordHead } from '@/lib/sources/dumps/record';
import { filterJobs } from '@/lib/judge/triage/filters';
import type { Archive } from './archive';
import { recordWithout, summaryWithout } from './cut';
import type { Rules } from './judge-record';
import type { Losses } from './losses';
import type { NamespaceUids } from './namespace-uids';
import { openRecord, type OpenRecord } from './past-job';

const PLACES_AT_ONCE = 8;
const OPEN_RECORDS_BYTES = 32 * 1024 * 1024;

export interface HistoryQuery {
  namespaces: readonly string[];
  /** As in the list's search box. */
  search?: string;
  /** A row's id: only the runs of that name. */
  job?: string;
  limit: number;
  after?: string;
}

const noSuchRecord = (): TrainwatchError => new TrainwatchError('not-found', 'There is no such record that you may read.', 404);

/** Text order is the order of deletion. */
const cursorOf = ({ goneAt, job, uid }: RecordHead): string => `${goneAt}_${job.createdAt ?? ''}_${uid}`;

export interface HistorySources {
  /** Undefined with `--history off`, and for a snapshot. */
  archive?: Archive;
  losses?: Losses;
  namespaceUids?: NamespaceUids;
  /** Writes what has been seen, so that a job which has just gone is found. */
  flush?(): Promise<void>;
}

export class History {
  private readonly opened = new LRUCache<string, { head: RecordHead; open: OpenRecord }>({ maxSize: OPEN_RECORDS_BYTES });

  constructor(
    private readonly sources: HistorySources,
    /** `namespaces` are those that the server was given. Empty is all. */
    private readonly rules: Rules & { namespaces: readonly string[] },
  ) {}

  async list(viewer: Viewer, { namespaces, search, job: id, limit, after }: HistoryQuery): Promise<HistoryPage> {
    await this.ready();
    const { archive, losses } = this.sources;
    const isWanted = ({ goneAt, job }: RecordHead): boolean =>
      goneAt !== undefined &&
      (namespaces.length === 0 || namespaces.includes(job.namespace)) &&
      (id === undefined || [id, `${id}/orphans`].includes(job.id) || `${job.id}/orphans` === id);
    const heads = Array.from(archive?.entries.values() ?? [], ({ head }) => head).filter(isWanted);
    let isUnsure = false;
    const places = groupBy(heads, ({ job, namespaceUid }) => `${job.namespace}/${job.resource}/${namespaceUid}`).values();
    const seen = await pLimit(PLACES_AT_ONCE).map(places, async (own) => {
      const hidden = await this.hiddenFrom(viewer, own);
      isUnsure ||= hidden === 'failed';
      if (typeof hidden === 'string') return [];
      return own.flatMap((head) => (isVisible(head, hidden) ? { head, job: summaryWithout(head, hidden) } : []));
    });
    // The search sees only what the person may, or its matches would reveal the rest.
    const all = seen.flat();
    const matching = new Set(
      filterJobs(
        all.map(({ job }) => job),
        { q: search },
      ),
    );
    const found = all.flatMap((one) => (matching.has(one.job) ? { ...one, cursor: cursorOf(one.head) } : []));
    const rest = found.filter(({ cursor }) => !after || cursor < after).sort((a, b) => (a.cursor < b.cursor ? 1 : -1));
    return {
      jobs: rest.slice(0, limit).map(({ head: { uid, asOf, goneAt }, job }): PastSummary => ({ ...job, uid, asOf, goneAt })),
      total: found.length,
      next: rest.length > limit ? rest[limit - 1]?.cursor : undefined,
      keptIn: archive ? 'folder' : 'nowhere',
      notes: [
        ...(archive?.notes ?? []),
        losses?.note,
        isUnsure ? 'Your rights could not be checked, so jobs may be missing.' : undefined,
      ].filter((note) => note !== undefined),
    };
  }

  /** A record that the person may not read gets the same answer as one that does not exist. */
  async open(viewer: Viewer, uid: string): Promise<OpenRecord> {
    const { archive } = this.sources;
    if (!archive?.entries.get(uid)?.head.goneAt) await this.ready();
    const entry = await archive?.currentEntry(uid);
    const hidden = entry && (await this.hiddenFrom(viewer, [entry.head]));
    if (!entry || !Array.isArray(hidden) || !isVisible(entry.head, hidden)) throw noSuchRecord();
    const key = `${uid} ${hidden}`;
    const known = this.opened.get(key);
    if (known?.head === entry.head) return known.open;
    const record = await archive?.read(entry.fileName);
    // It may have been written again meanwhile, with more in it than was reviewed.
    const open = await openRecord(await this.cut(viewer, record), hidden, this.rules);
    this.opened.set(key, { head: entry.head, open }, { size: 3 * entry.bytes });
    return open;
  }

  /** The record without what this person may not read. */
  async cut(viewer: Viewer, record: JobRecord | undefined): Promise<JobRecord> {
    const hidden = record && (await this.hiddenFrom(viewer, [record.trainwatch]));
    if (!record || !Array.isArray(hidden)) throw noSuchRecord();
    return recordWithout(record, hidden, this.rules.catalog);
  }

  /** Someone who has rights only in the namespace may not read the records of an earlier namespace of its name. */
  private async isTheirNamespace(viewer: Viewer, { namespaceUid, job }: RecordHead): Promise<boolean> {
    if (!namespaceUid || (await viewer.mayRead({ verb: 'list', resource: job.resource }, undefined)) === 'allowed') return true;
    return (await this.sources.namespaceUids?.(job.namespace)) === namespaceUid;
  }

  private async ready(): Promise<void> {
    const { archive, losses, flush } = this.sources;
    await Promise.all([archive?.load(), losses?.load(), flush?.()]);
  }

  /** `heads` are of one kind in one namespace. Gives the resources in them that the person may not read. */
  private async hiddenFrom({ ofRecords: viewer }: Viewer, heads: RecordHead[]): Promise<string[] | 'denied' | 'failed'> {
    const { namespace = '', resource = '' } = heads[0]?.job ?? {};
    const { namespaces } = this.rules;
    if (namespaces.length > 0 && !namespaces.includes(namespace)) return 'denied';
    const outcome = await viewer.mayRead({ verb: 'list', resource }, namespace);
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
function isVisible({ job }: RecordHead, hidden: readonly string[]): boolean {
  return job.state !== 'Deleted' || !hidden.includes(PODS.resource);
}
