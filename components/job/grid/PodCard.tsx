import type { ReactNode } from 'react';
import type { ContainerView, JobDetail, PodView } from '@/lib/api/jobs';
import { plural } from '@/lib/util/format';
import { formatShare } from '@/lib/judge/triage/progress';
import { Button } from '../../ui/Button';
import { PhaseMark } from '../../ui/marks';
import { RelativeTime } from '../../ui/RelativeTime';
import { useLogAccess } from '../logs/access';
import { describeExit, markOf, standouts, statusOf } from '../pods';
import { showPod } from '../tabs';

function describeContainer({ name, init, state, reason, exitCode }: ContainerView): string {
  return `${name}${init ? ' (init)' : ''}: ${reason ?? state}${exitCode === undefined ? '' : `, exit ${exitCode}`}`;
}

export function PodCard({ job, pod }: { job: JobDetail; pod: PodView }): ReactNode {
  const canReadLogs = useLogAccess(job) === 'allowed';
  const standout = standouts(job).get(pod.name);
  const times = { created: pod.createdAt, restarted: pod.lastRestartAt, ended: pod.endedAt, 'deletion due': pod.deletionAt };
  return (
    <section aria-label="Selected pod" className="grid grid-cols-1 gap-0.5 wrap-anywhere">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <h3 className="font-semibold">{pod.name}</h3>
        <PhaseMark phase={markOf(pod)}>{statusOf(pod)}</PhaseMark>
        {standout && (
          <span className={`font-medium ${standout.reason === 'blamed' ? 'text-danger' : 'text-warn'}`}>{standout.words}</span>
        )}
        {pod.superseded && <span className="text-muted">From an earlier attempt</span>}
        <span className="ml-auto flex gap-2">
          {canReadLogs && (
            <Button size="sm" onClick={() => showPod('logs', pod.name)}>
              Its log
            </Button>
          )}
          <Button size="sm" onClick={() => showPod('yaml', pod.name)}>
            Its YAML
          </Button>
        </span>
      </div>
      {standout?.reason === 'blamed' && <p>{job.diagnosis?.message}</p>}
      {pod.exitMeaning && <p>{describeExit(pod.exitCode, pod.exitMeaning)}</p>}
      {pod.message && (
        <p title={pod.message} className="line-clamp-3">
          {pod.message}
        </p>
      )}
      <p className="flex flex-wrap gap-x-4 text-xs text-muted">
        <span>{pod.node ? `node ${pod.node}` : 'not on a node'}</span>
        <span>
          {plural(pod.gpus, 'GPU')}
          {pod.gpuUse !== undefined && `, ${formatShare(pod.gpuUse)} in use`}
        </span>
        <span>{plural(pod.restarts, 'restart')}</span>
        {Object.entries(times).map(
          ([what, time]) =>
            time && (
              <span key={what}>
                {what} <RelativeTime time={time} ago />
              </span>
            ),
        )}
      </p>
      <p className="text-xs text-muted">{pod.containers.map(describeContainer).join('; ')}</p>
    </section>
  );
}
