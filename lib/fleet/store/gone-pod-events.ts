// Finds the job of an Event whose pod has gone, and the other way round, by the names that each job gives its pods.
import type { Catalog } from '@/lib/model/catalog';
import { PODS } from '@/lib/model/objects/resources';
import type { ClusterEvent, KubeObject, Ms } from '@/lib/model/objects/types';
import { namesPod, podToldOf, prefixesOf } from '@/lib/model/pod-names';
import { MultiMap } from '@/lib/util/multi-map';
import { perObject } from '@/lib/util/per-object';

/** For one row. */
const MAX_PODS = 256;

export type EventFacts = Pick<ClusterEvent, 'about' | 'namespace' | 'type' | 'reason' | 'message'>;

interface GonePod {
  events: ClusterEvent[];
  tellsMore: boolean;
  firstAt: Ms;
  lastAt: Ms;
}

const isRoutine = ({ reason }: ClusterEvent): boolean => reason === 'Scheduled' || reason === 'Killing';

export class GonePodEvents {
  /** Both are by namespace and prefix. */
  private readonly jobs = new MultiMap<KubeObject>();
  private readonly events = new MultiMap<ClusterEvent>();
  private readonly namingsOf = perObject((job: KubeObject) => this.catalog.kindOf(job.resource)?.podNamings(job) ?? []);

  constructor(
    private readonly catalog: Catalog,
    private readonly isPresent: (uid: string) => boolean,
  ) {}

  index(object: KubeObject | ClusterEvent, change: 'add' | 'delete'): void {
    if (object.is === 'object') for (const key of this.keysOfJob(object)) this.jobs[change](key, object);
    else
      for (const key of this.keysOfEvent(object))
        if (change === 'delete' || this.jobs.get(key).size > 0) this.events[change](key, object);
  }

  /** The jobs that give a pod the name in this Event. */
  jobsNaming(event: EventFacts): KubeObject[] {
    const name = podToldOf(event) ?? '';
    return this.keysOfEvent(event)
      .flatMap((key) => [...this.jobs.get(key)])
      .filter((job) => this.namingsOf(job).some((naming) => namesPod(naming, name)));
  }

  /** The Events of the pods with the most to tell, and then of the last to go. */
  of(jobs: readonly KubeObject[], since: Ms, isOwn: (event: ClusterEvent) => boolean): ClusterEvent[] {
    const keys = new Set(jobs.flatMap((job) => this.keysOfJob(job)));
    const byPod = new Map<string, GonePod>();
    // This runs for each change of a job, over the Events of all the pods that it had in the last hour.
    for (const key of keys)
      for (const event of this.events.get(key)) {
        const { about, uid, firstAt = 0, lastAt = 0 } = event;
        if (this.isPresent(about.uid)) continue;
        const id = (about.kind === PODS.kind && about.uid) || uid;
        let pod = byPod.get(id);
        if (!pod) byPod.set(id, (pod = { events: [], tellsMore: false, firstAt, lastAt }));
        if (!pod.events.includes(event)) pod.events.push(event);
        pod.tellsMore ||= !isRoutine(event);
        pod.firstAt = Math.min(pod.firstAt, firstAt);
        pod.lastAt = Math.max(pod.lastAt, lastAt);
      }
    const pods = [...byPod.values()]
      // A pod with an Event from before the job belonged to an earlier job of that name.
      .filter(({ firstAt }) => firstAt >= since)
      .sort((a, b) => Number(b.tellsMore) - Number(a.tellsMore) || b.lastAt - a.lastAt);
    const kept: ClusterEvent[][] = [];
    for (const { events } of pods) if (kept.length < MAX_PODS && events.some(isOwn)) kept.push(events);
    return kept.flat();
  }

  private keysOfJob(job: KubeObject): string[] {
    return this.namingsOf(job).map(({ prefix }) => `${job.namespace}/${prefix}`);
  }

  private keysOfEvent(event: EventFacts): string[] {
    return prefixesOf(podToldOf(event) ?? '').map((prefix) => `${event.namespace}/${prefix}`);
  }
}
