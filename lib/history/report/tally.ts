// Adds up runs into a report. Every figure of GPU time comes from the same spans, so the tables agree with each other.
import { idAt, type NamedCluster } from '@/lib/api/clusters';
import type { MultiKueuePart } from '@/lib/api/jobs';
import { lossCauseOf, type BlamedNode, type Incident, type LossCause, type Report, type ReportTotals } from '@/lib/api/report';
import { heldIn, isLoss, noGpuSeconds, USES, type GpuSeconds, type Use } from '@/lib/api/runs';
import { medianOf } from '@/lib/judge/diagnosis/log/pace';
import { earliest, iso, latest, SECOND } from '@/lib/model/time';
import type { Freed, RunIncident, Usage } from '@/lib/sources/dumps/recorded-run';
import { groupBy } from '@/lib/util/collections';
import { rounded } from '../runs/account';
import { isFault } from '../runs/faults';
import type { ReportQuery } from './query';

const COSTLIEST = 20;
const JOBS_TO_BLAME_A_NODE = 2;
/** One rank that hangs or crashes may be its node's fault. Once is no reason to say so, but in several jobs it is. */
const MAY_BE_THE_NODE: readonly (LossCause | undefined)[] = ['rank-stalled', 'crashed'];

/** One job, as the person may see it. */
export interface ReportEntry {
  uid: string;
  /** As it goes out. */
  id: string;
  place: NamedCluster;
  namespace: string;
  multiKueue?: MultiKueuePart;
  owner?: string;
  team?: string;
  isGone: boolean;
  usage: Usage;
  freed?: readonly Freed[];
}

interface Group {
  seconds: GpuSeconds;
  jobs: number;
  incidents: number;
  /** A job counts once. */
  lastJob?: ReportEntry;
}

interface Counted extends RunIncident {
  entry: ReportEntry;
  lost: number;
}

export type Figures = Omit<Report, 'unseen' | 'notes'>;

const newGroup = (): Group => ({ seconds: noGpuSeconds(), jobs: 0, incidents: 0 });

function totalsOf({ seconds, jobs, incidents }: Group): ReportTotals {
  const gpuSeconds = rounded(seconds);
  const held = heldIn(gpuSeconds);
  return { jobs, incidents, gpuSecondsHeld: held, gpuSeconds, trainedShare: held > 0 ? gpuSeconds.training / held : undefined };
}

function causeOf(use: Use, incident: RunIncident | undefined): LossCause | undefined {
  if (!isLoss(use)) return undefined;
  return incident ? lossCauseOf(incident) : use === 'starting' ? 'first-start' : use === 'afterEnd' ? 'shutdown' : 'unknown';
}

const clusterOf = ({ place }: ReportEntry): string | undefined => (place.isOneOfSeveral ? place.cluster : undefined);

/** Nodes of two clusters can have one name. */
function nodeKey(entry: ReportEntry, node: string | undefined): string | undefined {
  return node && entry.place.isOneOfSeveral ? `${node} in ${entry.place.cluster}` : node;
}

function incidentView({ entry, lost, ...incident }: Counted): Incident {
  const { id: job, uid, owner, team, isGone } = entry;
  const { at, pod, node, isRough } = incident;
  const recoveredAt = isRough ? undefined : incident.recoveredAt;
  const link = `?${new URLSearchParams(isGone ? { job, run: uid } : { job })}`.replaceAll('%2F', '/');
  const cause = lossCauseOf(incident);
  return {
    job,
    uid,
    cluster: clusterOf(entry),
    owner,
    team,
    at: iso(at),
    cause,
    pod,
    node,
    gpuSecondsLost: Math.round(lost),
    recoveredAt: iso(recoveredAt),
    link,
  };
}

/** A fault that a copy recovered from is in both jobs' runs, and is one incident. */
function withCopiesJoined(incidents: readonly Counted[]): Counted[] {
  const originals = new Set(incidents.map(({ of }) => of));
  const isShared = ({ of, entry }: Counted): boolean => of !== undefined || originals.has(entry.uid);
  const shared = groupBy(incidents.filter(isShared), ({ of, entry, at }) => idAt(entry.place, `${of ?? entry.uid} ${at}`));
  const joined = Array.from(shared.values(), (parts): Counted => {
    const first = parts.find(({ of }) => of === undefined) ?? (parts[0] as Counted);
    const lost = parts.reduce((sum, part) => sum + part.lost, 0);
    return {
      ...first,
      lost,
      recoveredAt: earliest(parts.map(({ recoveredAt }) => recoveredAt)),
      isRough: parts.some(({ isRough }) => isRough),
    };
  });
  return [...incidents.filter((one) => !isShared(one)), ...joined];
}

const countOf = (incidents: readonly Counted[]): number => incidents.reduce((sum, { count = 1 }) => sum + count, 0);

function recoveryIn(faults: readonly Counted[]): Report['recovery'] {
  const recovered = faults.filter(({ recoveredAt }) => recoveredAt !== undefined);
  const seconds = recovered.flatMap(({ at, recoveredAt = at, isRough }) =>
    isRough ? [] : Math.round((recoveredAt - at) / SECOND),
  );
  return {
    faults: countOf(faults),
    recovered: countOf(recovered),
    medianSeconds: medianOf(seconds),
    longestSeconds: latest(seconds),
  };
}

function nodesIn(incidents: readonly Counted[]): BlamedNode[] {
  const blamed = incidents.filter(({ node, blamesNode, cause }) => node && (blamesNode || MAY_BE_THE_NODE.includes(cause)));
  return Array.from(groupBy(blamed, ({ entry, node }) => nodeKey(entry, node) ?? '').values(), (own): BlamedNode => ({
    node: own[0]?.node ?? '',
    cluster: own[0] && clusterOf(own[0].entry),
    jobs: new Set(own.map(({ entry }) => entry.uid)).size,
    causes: [...new Set(own.map(lossCauseOf))],
    gpuSecondsLost: Math.round(own.reduce((sum, { lost }) => sum + lost, 0)),
    lastAt: iso(latest(own.map(({ at }) => at)) ?? 0),
  }))
    .filter(({ jobs }) => jobs >= JOBS_TO_BLAME_A_NODE)
    .sort((a, b) => b.jobs - a.jobs || b.gpuSecondsLost - a.gpuSecondsLost);
}

export class Tally {
  private readonly totals = newGroup();
  private readonly groups = new Map<string, Group>();
  private readonly losses = new Map<LossCause, { lost: number; incidents: number }>();
  private readonly incidents: Counted[] = [];
  private readonly freed = { jobs: 0, gpus: 0, gpusByPolicy: 0 };

  constructor(private readonly query: ReportQuery) {}

  /** The period is by the clock of the entry's cluster. */
  add(entry: ReportEntry, { since, until } = this.query): void {
    const { spans, incidents } = entry.usage;
    const lost = incidents.map(() => 0);
    for (const [from, to, named, gpuSeconds, place = -1] of spans) {
      const seconds = (gpuSeconds * (Math.min(to, until) - Math.max(from, since))) / (to - from);
      if (!(seconds > 0)) continue;
      // A newer Trainwatch may have written it.
      const use = Object.hasOwn(USES, named) ? named : 'unknown';
      const cause = causeOf(use, incidents[place]);
      const incident = cause && incidents[place];
      for (const group of this.groupsOf(entry, cause, incident)) group.seconds[use] += seconds;
      if (cause) this.lossOf(cause).lost += seconds;
      if (incident) lost[place] = (lost[place] ?? 0) + seconds;
    }
    for (const [place, incident] of incidents.entries()) {
      // A finding whose time is all another's is no incident of its own.
      const isInPeriod = incident.at >= since && incident.at <= until && (!incident.finding || isFault(incident));
      if (isInPeriod || lost[place]) this.incidents.push({ ...incident, entry, lost: lost[place] ?? 0 });
      if (isInPeriod) this.groupsOf(entry, lossCauseOf(incident), incident);
    }
    const freed = entry.freed?.filter(({ at }) => at >= since && at <= until) ?? [];
    this.freed.jobs += Number(freed.length > 0);
    for (const { gpus, byPolicy } of freed) {
      this.freed.gpus += gpus;
      this.freed.gpusByPolicy += byPolicy ? gpus : 0;
    }
  }

  /** Call it once. */
  figures(): Figures {
    const { since, until, by } = this.query;
    const incidents = withCopiesJoined(this.incidents);
    for (const incident of incidents) {
      const cause = lossCauseOf(incident);
      for (const counted of [this.totals, this.groupOf(incident.entry, cause, incident), this.lossOf(cause)])
        counted.incidents += incident.count ?? 1;
    }
    return {
      since: iso(since),
      until: iso(until),
      by,
      totals: totalsOf(this.totals),
      groups: Array.from(this.groups, ([key, group]) => ({ key, ...totalsOf(group) })).sort(
        (a, b) => b.gpuSecondsHeld - a.gpuSecondsHeld || a.key.localeCompare(b.key),
      ),
      lossByCause: Array.from(this.losses, ([cause, { lost, incidents }]) => ({
        cause,
        incidents,
        gpuSecondsLost: Math.round(lost),
      }))
        .filter(({ incidents, gpuSecondsLost }) => incidents + gpuSecondsLost > 0)
        .sort((a, b) => b.gpuSecondsLost - a.gpuSecondsLost),
      incidents: incidents
        .toSorted((a, b) => b.lost - a.lost || b.at - a.at)
        .slice(0, COSTLIEST)
        .map(incidentView),
      recovery: recoveryIn(incidents.filter((incident) => incident.at >= since && isFault(incident))),
      freed: this.freed,
      nodes: nodesIn(incidents),
    };
  }

  private groupOf(entry: ReportEntry, cause: LossCause | undefined, incident: RunIncident | undefined): Group {
    const { by } = this.query;
    const ofJob = by === 'cause' || by === 'node' ? undefined : by === 'cluster' ? entry.place.cluster : entry[by];
    const key = (by === 'cause' ? cause : by === 'node' ? nodeKey(entry, incident?.node) : ofJob) ?? '';
    const group = this.groups.get(key) ?? newGroup();
    this.groups.set(key, group);
    return group;
  }

  /** The totals and the entry's group. The job is counted in both. */
  private groupsOf(entry: ReportEntry, cause: LossCause | undefined, incident: RunIncident | undefined): Group[] {
    const groups = [this.totals, this.groupOf(entry, cause, incident)];
    for (const group of groups) {
      group.jobs += Number(group.lastJob !== entry);
      group.lastJob = entry;
    }
    return groups;
  }

  private lossOf(cause: LossCause): { lost: number; incidents: number } {
    const loss = this.losses.get(cause) ?? { lost: 0, incidents: 0 };
    this.losses.set(cause, loss);
    return loss;
  }
}
