// A job that MultiKueue runs. The manager's has `managedBy`. The worker's copy has none, only a label.
import type { MultiKueuePart } from '@/lib/api/jobs';
import { fields, text } from '../objects/loose';
import type { Reading, Subject } from '../subject';

const MANAGER = 'kueue.x-k8s.io/multikueue';
const ORIGIN_LABEL = 'kueue.x-k8s.io/multikueue-origin';
const WORKLOAD_LABEL = 'kueue.x-k8s.io/prebuilt-workload-name';

const isOnWorker = ({ job, children }: Subject): boolean =>
  job?.allLabels[ORIGIN_LABEL] !== undefined || children.some(({ allLabels }) => allLabels[ORIGIN_LABEL] !== undefined);

export function whyNotOnWorker(subject: Subject): string | undefined {
  return isOnWorker(subject)
    ? 'MultiKueue put this job here, and dispatches it again if it is stopped here. Act on the job in the manager cluster.'
    : undefined;
}

export function multiKueuePartOf({ subject, model, workload }: Reading): MultiKueuePart | undefined {
  // Pods, and Jobs of older versions, have no `managedBy`. Their Workload says where they were sent.
  const isManager = model.managedBy === MANAGER || text(fields(workload?.object.status).clusterName);
  const role = isManager ? 'manager' : subject.job && isOnWorker(subject) && 'worker';
  return role ? { role, workload: workload?.object.name ?? subject.job?.allLabels[WORKLOAD_LABEL] } : undefined;
}
