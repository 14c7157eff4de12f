// The board as each person may see it. Every reply and every stream takes its jobs from here.
import { noSuchJob } from '@/lib/actions/missing-job';
import type { Offers } from '@/lib/api/actions';
import { NOT_READ_YET, placed } from '@/lib/api/clusters';
import type { JobDetail, JobRef } from '@/lib/api/jobs';
import { jobId } from '@/lib/api/paths';
import type { RunView } from '@/lib/api/runs';
import type { Sync } from '@/lib/api/stream';
import { TrainwatchError } from '@/lib/util/errors';
import { resourcesBehind } from '@/lib/model/catalog';
import type { Verdict } from '@/lib/judge/judge';
import { CLUSTER_RESOURCES, PODS, VOLCANO_QUEUES } from '@/lib/model/objects/resources';
import { optionalResourcesIn } from '@/lib/model/subject';
import { waitsInQueue } from '@/lib/model/queues/volcano-queue';
import { detailOf, reportOf } from '@/lib/judge/views/detail';
import type { Fleet } from '@/lib/fleet/fleet';
import type { RunViews } from '@/lib/history/runs/live-views';
import { whileReviewsAreLate, withCaveats } from './caveats';
import type { ListPart } from './combined-list';
import { holdsAny, offersWithoutHidden } from '@/lib/judge/plans/hidden-reasons';
import { rightsFor, withDenials, type Denials, type OfferRights } from './offer-rights';
import { RowVariants } from './row-variants';
import { sightOf } from './sight';
import { detailWithWait } from './with-wait';
import type { Viewer } from '@/lib/access/viewer';
import { VisibleList, type ListListener } from './visible-list';

/** A job counts as open for this long after someone read it. */
const OPEN_MS = 60_000;
const MAX_OPEN_JOBS = 200;

/** One judgement of a job, as it looks without certain resources. */
interface Cut {
  seen: Verdict;
  detail?: { job: JobDetail; offers: Offers; rights: OfferRights };
  /** Keyed by the denials. */
  details: Map<string, { detail: JobDetail; past?: RunView }>;
}

interface OpenJob {
  ref: JobRef;
  readAt: number;
  /** Until the job is judged again. `cuts` is by hidden resources. */
  judged?: { whole: Verdict; cuts: Map<string, Cut> };
}

export class Projections {
  private readonly variants: RowVariants;
  /** By the id that was asked for, least recently read first. */
  private readonly openJobs = new Map<string, OpenJob>();

  constructor(
    private readonly fleet: Fleet,
    /** Resources that nobody can read here, such as the logs of a dump that has none. */
    private readonly absent: readonly string[] = [],
    private readonly pastOf?: RunViews,
  ) {
    this.variants = new RowVariants(fleet);
    fleet.subscribe(({ judged }) => {
      this.forgetOldJobs();
      // A job's id also stands for its orphans, while there is no such job.
      for (const [id, open] of this.openJobs)
        if (judged.has(id) || judged.has(`${id}/orphans`)) open.judged = this.judged(open.ref);
    });
  }

  /** Whether anyone has read this job lately. */
  isOpen(id: string): boolean {
    return this.fleet.now() - (this.openJobs.get(id)?.readAt ?? -Infinity) < OPEN_MS;
  }

  openIds(): string[] {
    return [...this.openJobs.keys()].filter((id) => this.isOpen(id));
  }

  /** The list must be closed after use. */
  openList(viewer: Viewer, namespaces: readonly string[], listener: ListListener): VisibleList {
    return new VisibleList(this.variants, viewer, namespaces, listener);
  }

  /** The rows as of now. After `withinMs`, those whose reviews have been answered. */
  async list(viewer: Viewer, namespaces: readonly string[], withinMs?: number): Promise<ListPart> {
    const { fleet } = this;
    const syncNow = (): Sync => fleet.sync(viewer.person !== undefined);
    const before = syncNow();
    let wake = (): void => {};
    let isLate = false;
    const giveUp = (): void => {
      isLate = true;
      wake();
    };
    const deadline = withinMs === undefined ? undefined : setTimeout(giveUp, withinMs);
    viewer.retryDenials(namespaces);
    const list = this.openList(viewer, namespaces, { onRights: () => wake() });
    const judged = new Set<string>();
    const unsubscribe = fleet.subscribe((batch) => batch.touched.forEach((id) => judged.add(id)));
    try {
      for (list.update(); list.isWaiting && !isLate; judged.clear()) {
        await new Promise<void>((resolve) => (wake = resolve));
        // Answers come in bursts, and one pass serves them all.
        await new Promise(setImmediate);
        list.update(judged);
      }
      // Reviews take time. The rows are live only if they were so both before and after.
      const sync = withCaveats(before.state === 'live' ? syncNow() : before, list.caveats);
      return { place: fleet.place, rows: list.rows, sync: list.isWaiting ? whileReviewsAreLate(sync) : sync };
    } finally {
      clearTimeout(deadline);
      unsubscribe();
      list.close();
    }
  }

  /** Throws 403 before it looks, so that nobody learns whether a job exists where they may not list. */
  async verdict(viewer: Viewer, ref: JobRef): Promise<{ whole: Verdict; seen: Verdict }> {
    const { whole, cut } = await this.cutFor(viewer, ref);
    return { whole, seen: cut.seen };
  }

  /** People with the same rights get the same object. */
  async detail(viewer: Viewer, ref: JobRef): Promise<JobDetail> {
    const detail = await this.judgedDetail(viewer, ref);
    const wait = this.fleet.surveyor.waitOf(jobId(ref));
    if (!wait) return detail;
    const sight = await sightOf(viewer, wait.block?.wasters.map(({ party }) => party) ?? []);
    return detailWithWait(detail, wait, sight, this.fleet.place);
  }

  private async judgedDetail(viewer: Viewer, ref: JobRef): Promise<JobDetail> {
    const { whole, cut, hidden } = await this.cutFor(viewer, ref);
    const { job, offers, rights } = (cut.detail ??= this.detailOf(whole, cut.seen, hidden));
    const reasons = await Promise.all(rights.map(([, needed]) => viewer.denial(needed, ref.namespace)));
    const denials = rights.flatMap(([action], index): Denials => (reasons[index] ? [[action, reasons[index]]] : []));
    const key = JSON.stringify(denials);
    const past = await this.pastOf?.(whole, hidden);
    const known = cut.details.get(key);
    if (known && known.past === past) return known.detail;
    const detail = placed(this.fleet.place, { ...job, ...past, actions: withDenials(offers, denials) });
    cut.details.set(key, { detail, past });
    return detail;
  }

  private detailOf(whole: Verdict, seen: Verdict, hidden: string[]): NonNullable<Cut['detail']> {
    const { kind, namespace } = whole.subject;
    const withheld = [...resourcesBehind(kind), ...CLUSTER_RESOURCES].filter((resource) =>
      this.fleet.source.isWithheld(resource, namespace),
    );
    // A Queue that cannot be read costs only a job that waits in it.
    const unread = [...new Set([...withheld, ...this.absent, ...hidden])].filter(
      (resource) => resource !== VOLCANO_QUEUES.resource || waitsInQueue(seen.subject),
    );
    const job = detailOf(seen, unread);
    if (hidden.includes(PODS.resource)) return { job, offers: job.actions, rights: [] };
    // Actions are decided from all objects, also those that this person may not see.
    const offers = holdsAny(whole.subject, hidden) ? offersWithoutHidden(reportOf(whole).actions, job.actions) : job.actions;
    return { job, offers, rights: rightsFor(offers, whole) };
  }

  private async cutFor(viewer: Viewer, ref: JobRef): Promise<{ whole: Verdict; cut: Cut; hidden: string[] }> {
    const { catalog } = this.fleet.store;
    await viewer.require({ verb: 'list', resource: catalog.listedAs(ref.resource) }, ref.namespace);
    const kind = catalog.kindOfRow(ref.resource);
    const hidden = kind ? await viewer.hiddenFor(kind, ref.namespace) : [];
    if (!this.fleet.isReady) throw new TrainwatchError('syncing', NOT_READ_YET, 503);
    const judged = this.read(ref);
    if (!judged || (!judged.whole.subject.job && hidden.includes(PODS.resource))) throw noSuchJob(ref);
    const { whole, cuts } = judged;
    const cut = cuts.get(hidden.join()) ?? { seen: this.without(whole, hidden), details: new Map() };
    cuts.set(hidden.join(), cut);
    return { whole, cut, hidden };
  }

  private without(whole: Verdict, hidden: readonly string[]): Verdict {
    const { subject } = whole;
    // Advice for a job that waits rests on its Queue even where its row does not.
    const used = [...optionalResourcesIn(subject), ...(subject.queues && waitsInQueue(subject) ? [VOLCANO_QUEUES.resource] : [])];
    const matters = hidden.some((resource) => !CLUSTER_RESOURCES.includes(resource) || used.includes(resource));
    return matters ? this.fleet.without(whole, hidden) : whole;
  }

  private read(ref: JobRef): OpenJob['judged'] {
    const id = jobId(ref);
    const judged = this.openJobs.get(id)?.judged ?? this.judged(ref);
    if (!judged) return undefined;
    this.openJobs.delete(id);
    this.openJobs.set(id, { ref, readAt: this.fleet.now(), judged });
    this.forgetOldJobs();
    return judged;
  }

  /** While the listeners take a batch, the fleet has the verdict at hand. */
  private judged(ref: JobRef): OpenJob['judged'] {
    const whole = this.fleet.verdictOf(ref);
    return whole && { whole, cuts: new Map() };
  }

  private forgetOldJobs(): void {
    for (const id of this.openJobs.keys()) {
      if (this.openJobs.size <= MAX_OPEN_JOBS && this.isOpen(id)) return;
      this.openJobs.delete(id);
    }
  }
}
