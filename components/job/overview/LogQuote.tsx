import type { ReactNode } from 'react';
import type { LogEvidence } from '@/lib/api/diagnosis';
import type { JobDetail } from '@/lib/api/jobs';
import { cx } from '../../ui/cx';
import { Icon } from '../../ui/Icon';
import { useLogAccess } from '../logs/access';
import { viewOfLine } from '../logs/place';
import { shortName } from '../pods';
import { showPod } from '../tabs';

/** Lines from the job's logs. Each opens its log at that line, while the pod is there. */
export function LogQuote({ job, lines, label }: { job: JobDetail; lines: LogEvidence[]; label: string }): ReactNode {
  const allowed = useLogAccess(job) === 'allowed';
  return (
    <ul aria-label={label} className="divide-y overflow-hidden rounded-md border bg-subtle">
      {lines.map((evidence, position) => {
        const { pod, previous, at, line, more } = evidence;
        const opens = allowed && job.pods.some(({ name }) => name === pod);
        const origin = [shortName(pod, job.name), previous && 'before its restart', at && `${at.slice(11, 19)} UTC`];
        return (
          <li key={position}>
            <button
              type="button"
              disabled={!opens}
              title={opens ? 'Show this line in the log' : undefined}
              onClick={() => getSelection()?.isCollapsed !== false && showPod('logs', pod, viewOfLine(evidence))}
              className="flex w-full items-center gap-2 px-2 py-1.5 text-left text-xs -outline-offset-2 select-text enabled:hover:bg-hover"
            >
              <span className="min-w-0 flex-1">
                <span className="block text-muted tabular-nums">{origin.filter(Boolean).join(' · ')}</span>{' '}
                <span
                  className={cx('font-mono leading-4.5 whitespace-pre-wrap', position > 0 && !more ? 'line-clamp-4' : 'block')}
                >
                  {[line, ...(more ?? [])].join('\n')}
                </span>
              </span>
              {opens && <Icon name="chevronRight" className="text-muted" />}
            </button>
          </li>
        );
      })}
    </ul>
  );
}
