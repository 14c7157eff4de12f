// A LeaderWorkerSet's leader, or the driver of a pod group, may have no accelerator, and comes before the pods that have.
import type { Fields } from '@/lib/model/objects/loose';
import type { Pod } from '@/lib/model/objects/types';
import { LWS_NAME, POD_GROUP_NAME, RECORDED_TOP } from '@/lib/model/workloads/top';

const MAX_HELD = 256;

/** By its labels. Any other pod with no accelerator is dropped at once. */
export const mayServeOthers = (labels: Fields): boolean =>
  Boolean(labels[LWS_NAME] ?? labels[POD_GROUP_NAME] ?? labels[RECORDED_TOP]);

/** The last few of them, in case a pod of their workload follows that asks for one. */
export class EarlyPods {
  readonly byUid = new Map<string, Pod & { key: string }>();

  add(key: string, pod: Pod): void {
    this.byUid.set(pod.uid, { ...pod, key });
    const [oldest] = this.byUid.keys();
    if (oldest && this.byUid.size > MAX_HELD) this.byUid.delete(oldest);
  }

  take(key: string): Pod[] {
    const taken = [...this.byUid.values()].filter((held) => held.key === key);
    for (const { uid } of taken) this.byUid.delete(uid);
    return taken.map(({ key: _, ...pod }) => pod);
  }
}
