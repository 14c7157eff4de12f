// A job that a MultiKueue manager has put on this cluster. It has no `managedBy` here, only a label.
import type { Subject } from '../subject';

const ORIGIN_LABEL = 'kueue.x-k8s.io/multikueue-origin';

export function whyNotOnWorker({ job, children }: Subject): string | undefined {
  return [job, ...children].some((object) => object?.allLabels[ORIGIN_LABEL] !== undefined)
    ? 'MultiKueue put this job here, and dispatches it again if it is stopped here. Act on the job in the manager cluster.'
    : undefined;
}
