// The storage that made-up trainings save to: a job's later pods, and those of its copies, go on from its last save.
import { LRUCache } from 'lru-cache';
import { hasEnded, type Pod } from '../objects';
import type { Checkpoint } from './training-log';

const JOBS_REMEMBERED = 1000;
/** What Run Again adds to a name. */
const COPY_SUFFIX = /-r[a-z0-9]{4}$/;

const hasStopped = (pod: Pod | undefined): boolean => !pod || hasEnded(pod) || Boolean(pod.metadata.deletionTimestamp);

export class Checkpoints {
  private readonly saved = new LRUCache<string, Checkpoint & { job: string; uid: string }>({ max: JOBS_REMEMBERED });
  private readonly loaded = new Map<string | undefined, Checkpoint>();

  constructor(private readonly savedBy: (pod: Pod) => Checkpoint | undefined) {}

  loadedBy(pod: Pod): Checkpoint | undefined {
    return this.loaded.get(pod.metadata.uid);
  }

  notice(now: Pod | undefined, before: Pod | undefined): void {
    const pod = now ?? before;
    const owner = pod?.metadata.ownerReferences?.[0];
    if (!pod || !owner) return;
    const path = `${pod.metadata.namespace}/${owner.name.replace(COPY_SUFFIX, '')}`;
    const last = this.saved.get(path);
    const isSameJob = last?.uid === owner.uid;
    // A pod that is restored with a status has its own past. A later job of the same name is a new training.
    const isNew = !before && !pod.status?.startTime;
    if (last && isNew && (isSameJob || last.job !== owner.name)) this.loaded.set(pod.metadata.uid, last);
    const stops = hasStopped(now) && !(before && hasStopped(before)) && pod.status?.phase !== 'Succeeded';
    const own = stops ? this.savedBy(pod) : undefined;
    if (own && !(isSameJob && last.step > own.step)) this.saved.set(path, { ...own, job: owner.name, uid: owner.uid });
    if (!now) this.loaded.delete(pod.metadata.uid);
  }
}
