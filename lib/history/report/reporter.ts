// Makes one cluster's part of the report from its records, and in a server also from the runs that it follows.
import pLimit from 'p-limit';
import { idAt, type NamedCluster } from '@/lib/api/clusters';
import type { Viewer } from '@/lib/access/viewer';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import type { Ms } from '@/lib/model/objects/types';
import { DAY, SECOND } from '@/lib/model/time';
import type { Interval } from '@/lib/sources/dumps/recorded-run';
import { plural } from '@/lib/util/format';
import { eachInSlices } from '@/lib/util/slices';
import { joined } from '@/lib/util/words';
import { namesIn, type Head, type History } from '../history';
import type { Entry, RecordFolder } from '../record-folder';
import type { RunTracker } from '../runs/run-tracker';
import { usageWithout } from '../runs/seen-run';
import type { WatchLog } from '../runs/watch-log';
import type { ReportQuery } from './query';
import type { ReportPart } from './report';
import type { ReportEntry } from './tally';
import { UsageWithoutRun } from './without-run';

const READS_AT_ONCE = 4;

export interface ReportSources {
  place: NamedCluster;
  history: History;
  watch: WatchLog;
  folder?: RecordFolder;
  tracker?: RunTracker;
  /** How long records are kept. */
  days?: number;
}

function gapsIn({ since, until }: ReportQuery, watched: readonly Interval[], keptFrom: Ms): Interval[] {
  const gaps: Interval[] = [];
  let from = since;
  for (const [start, end] of [...watched.filter(([, end]) => end > keptFrom), [until, until] as Interval]) {
    const to = Math.min(Math.max(start, keptFrom), until);
    if (to - from >= SECOND) gaps.push([from, to]);
    from = Math.max(from, end);
  }
  return gaps;
}

export class Reporter {
  private readonly withoutRun?: UsageWithoutRun;
  private readonly inTurn = pLimit(READS_AT_ONCE);

  constructor(
    private readonly sources: ReportSources,
    private readonly settings: ClusterScope,
  ) {
    this.withoutRun = sources.folder && new UsageWithoutRun(sources.folder, settings.accelerators);
  }

  /** Reads the records that have no run, so that a report need not wait for them. Never rejects. */
  async prepare(since = -Infinity): Promise<void> {
    const isUnread = (entry: Entry): boolean =>
      !entry.head.usage && !this.withoutRun?.of(entry) && Date.parse(entry.head.asOf) >= since;
    const unread = [...(this.sources.folder?.entries.values() ?? [])].filter(isUnread);
    // A few at a time, so that a report which comes meanwhile takes its turns too.
    await pLimit(READS_AT_ONCE).map(unread, (entry) => this.inTurn(() => this.withoutRun?.read(entry)));
  }

  /** `withinMs` limits each wait for the cluster. */
  async part(viewer: Viewer, query: ReportQuery, withinMs?: number): Promise<ReportPart> {
    const { place, history, watch, folder, tracker, days = Infinity } = this.sources;
    await Promise.all([history.ready(withinMs), tracker?.ready()]);
    await this.prepare(query.since);
    tracker?.tick();
    const { seen, notes, isUnsure } = await history.seenBy(viewer, await this.headsFor(query), withinMs);
    const entries: ReportEntry[] = [];
    const cut = { jobs: 0, resources: new Set<string>() };
    await eachInSlices(seen, ({ head, hidden: anywhere }) => {
      const { uid, job, goneAt, freed, restsOn } = head;
      const hidden = anywhere.length === 0 ? anywhere : restsOn.filter((resource) => anywhere.includes(resource));
      const usage = head.usage && usageWithout(head.usage, hidden);
      cut.jobs += Number(hidden.length > 0);
      for (const resource of hidden) cut.resources.add(resource);
      const { owner, team } = namesIn(head, this.settings);
      const [id, { namespace, multiKueue }, isGone] = [idAt(place, job.id), job, goneAt !== undefined];
      if (usage) entries.push({ uid, id, place, namespace, multiKueue, owner, team, isGone, usage, freed });
    });
    const keptFrom = Math.max(watch.keptFrom, folder?.prunedUntil ?? 0, query.until - days * DAY);
    return {
      place,
      query,
      entries,
      // Beside other clusters' figures the lack would not show, and a CSV has no notes.
      gaps: gapsIn(query, isUnsure && place.isOneOfSeveral ? [] : watch.intervals, keptFrom),
      notes: [
        ...notes,
        viewer.person && 'It has only the jobs that you may list.',
        cut.jobs > 0 &&
          `You may not read ${joined([...cut.resources], 'or')} for ${plural(cut.jobs, 'job')}, so what that would show is left out or not known.`,
        !folder && 'No history is kept here, so it has no deleted jobs.',
      ].filter((note) => typeof note === 'string'),
    };
  }

  /** A run that is followed is newer than its record. */
  private async headsFor({ since, namespaces }: ReportQuery): Promise<Head[]> {
    const { folder, tracker } = this.sources;
    const heads = new Map<string, Head>();
    await eachInSlices([...(folder?.entries.values() ?? [])], (entry) => {
      const { head } = entry;
      heads.set(head.uid, head.usage ? head : { ...head, usage: this.withoutRun?.of(entry) });
    });
    await eachInSlices([...(tracker?.runs.values() ?? [])], (run) => {
      const { uid, summary, restsOn } = run;
      const { freed, goneAt, job = summary } = heads.get(uid) ?? {};
      // Orphans have no owner and no team, and the record of the job that left them has.
      const usage = run.usage();
      if (usage)
        heads.set(uid, { uid, job: summary.state === 'Deleted' ? job : summary, restsOn: [...restsOn], usage, freed, goneAt });
    });
    const isInPeriod = ({ usage, freed }: Head): boolean | undefined =>
      usage?.spans.some(([, to]) => to > since) || [...(usage?.incidents ?? []), ...(freed ?? [])].some(({ at }) => at >= since);
    return [...heads.values()].filter(
      (head) => isInPeriod(head) && (namespaces.length === 0 || namespaces.includes(head.job.namespace)),
    );
  }
}
