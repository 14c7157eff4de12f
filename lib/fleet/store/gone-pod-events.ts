// Finds the job of an Event whose pod has gone, and the other way round, by the names that each job gives its pods.
import type { Catalog } from '@/lib/model/catalog';
import type { ClusterEvent, KubeObject } from '@/lib/model/objects/types';
import { namesPod, podToldOf, prefixesOf, type PodNaming } from '@/lib/model/pod-names';
import { groupBy } from '@/lib/util/collections';
import { MultiMap } from '@/lib/util/multi-map';

/** For one row. */
const MAX_PODS = 256;

export type EventFacts = Pick<ClusterEvent, 'about' | 'namespace' | 'type' | 'reason' | 'message'>;

const isRoutine = ({ reason }: ClusterEvent): boolean => reason === 'Scheduled' || reason === 'Killing';

export class GonePodEvents {
  /** Both are by namespace and prefix. */
  private readonly jobs = new MultiMap<KubeObject>();
  private readonly events = new MultiMap<ClusterEvent>();

  constructor(private readonly catalog: Catalog) {}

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

  /** Of those that are `isOwn`: the Events of the pods with the most to tell, and then of the last to go. */
  of(jobs: readonly KubeObject[], since: number, isOwn: (event: ClusterEvent) => boolean): ClusterEvent[] {
    const named = new Set(jobs.flatMap((job) => this.keysOfJob(job)).flatMap((key) => [...this.events.get(key)]));
    const weightOf = (events: ClusterEvent[]): number => Number(!events.every(isRoutine));
    const lastAt = (events: ClusterEvent[]): number => Math.max(...events.map((event) => event.lastAt ?? 0));
    return (
      [...groupBy([...named].filter(isOwn), ({ about, uid }) => (about.kind === 'Pod' && about.uid) || uid).values()]
        // A pod with an Event from before the job belonged to an earlier job of that name.
        .filter((events) => events.every(({ firstAt = 0 }) => firstAt >= since))
        .sort((a, b) => weightOf(a) - weightOf(b) || lastAt(a) - lastAt(b))
        .slice(-MAX_PODS)
        .flat()
    );
  }

  private namingsOf(job: KubeObject): PodNaming[] {
    return this.catalog.kindOf(job.resource)?.podNamings(job) ?? [];
  }

  private keysOfJob(job: KubeObject): string[] {
    return this.namingsOf(job).map(({ prefix }) => `${job.namespace}/${prefix}`);
  }

  private keysOfEvent(event: EventFacts): string[] {
    return prefixesOf(podToldOf(event) ?? '').map((prefix) => `${event.namespace}/${prefix}`);
  }
}
