// One JSON line when a job finishes, and when a finding begins or ends, for those who keep their history in a log store.
import type { JobSummary } from '@/lib/api/jobs';
import { isFinished } from '@/lib/model/job';
import type { Log } from '@/lib/util/log';
import type { Fleet } from '@/lib/fleet/fleet';
import type { Transition } from '@/lib/fleet/board/transitions';

/** They have no message text: a message can quote a log or an Event, which readers of the server's log may not be allowed to see. */
function logTransition(log: Log, cluster: string, { uid, before, after }: Transition, isFirst: boolean): void {
  const job = after ?? before;
  if (!job) return;
  const about = { cluster, namespace: job.namespace, resource: job.resource, name: job.name, uid };
  const lacking = (some?: JobSummary, others?: JobSummary): JobSummary['findings'] =>
    some?.findings.filter(({ code }) => !others?.findings.some((other) => other.code === code)) ?? [];

  for (const { code, severity, since } of lacking(before, after)) log('finding-ended', { ...about, code, severity, since });
  if (after && !isFirst && isFinished(after.state) && before?.state !== after.state) {
    const { state, createdAt, stateSince: finishedAt, diagnosis, gpusHeld } = after;
    log('job-finished', { ...about, state, createdAt, finishedAt, cause: diagnosis?.cause, pod: diagnosis?.pod, gpusHeld });
  }
  for (const { code, severity, since } of lacking(after, before))
    log('finding-began', { ...about, code, severity, since, gpusWasted: job.gpusWasted, atStart: isFirst || undefined });
}

export function logTransitions(fleet: Fleet, log: Log, cluster: string): void {
  fleet.subscribe(({ transitions, isFirst }) => {
    for (const transition of transitions) {
      const { gone, uid, before } = transition;
      if (!gone || (before && fleet.isDeleted(uid, before))) logTransition(log, cluster, transition, isFirst);
    }
  });
}
