import type { ReactNode } from 'react';
import type { JobDetail, PodView } from '@/lib/api/jobs';
import { defaultContainer, hasLog } from '@/lib/api/log-choice';
import { cx } from '../ui/cx';
import { KeepEnd } from '../ui/KeepEnd';
import { useLogAccess } from './logs/access';
import { shortName } from './pods';
import { showPod } from './tabs';

/** Opens the pod's log. Where there is none to read, its details say more. */
export function PodLink({ job, pod, className }: { job: JobDetail; pod: PodView; className?: string }): ReactNode {
  const container = defaultContainer(pod);
  const readable = useLogAccess(job) === 'allowed' && container !== undefined && hasLog(container, false);
  return (
    <button
      type="button"
      title={`${readable ? 'Log' : 'Details'} of ${pod.name}`}
      className={cx('min-h-6 max-w-full min-w-6 align-middle text-accent -outline-offset-2 hover:underline', className)}
      onClick={() => showPod(readable ? 'logs' : 'replicas', pod.name)}
    >
      <KeepEnd>{shortName(pod.name, job.name)}</KeepEnd>
    </button>
  );
}
