import type { ReactNode } from 'react';
import type { JobSummary, Reclaim } from '@/lib/api/jobs';
import { useClock } from '@/lib/browser/clock';
import { formatDuration, formatExact, plural } from '@/lib/util/format';

function wordsFor({ mode, action, at, pods, gpus, heldBack }: Reclaim, now: number): string {
  if (heldBack) return `Automatic clean-up waits. ${heldBack}`;
  const [does, would, what] =
    action === 'complete'
      ? ['completes', 'complete', 'it']
      : gpus > 0
        ? ['frees', 'free', plural(gpus, 'GPU')]
        : ['deletes', 'delete', plural(pods, 'pod')];
  const left = Date.parse(at) - now;
  return `Automatic clean-up ${mode === 'on' ? does : `would ${would}`} ${what} ${left >= 1000 ? `in ${formatDuration(left)}` : 'now'}`;
}

interface Props {
  job: JobSummary;
  tabIndex?: number;
  onKeep(): void;
}

/** When automatic clean-up acts on a job, and the way to prevent it. */
export function ReclaimLine({ job: { reclaim, actions, name }, tabIndex, onKeep }: Props): ReactNode {
  const words = useClock((now) => (reclaim ? wordsFor(reclaim, now) : ''));
  if (!reclaim) return null;
  return (
    <span className="flex min-w-0 gap-2 text-xs text-muted">
      <span title={`${words}. Due at ${formatExact(reclaim.at)}.`} className="truncate">
        {words}
      </span>
      {actions.keep?.offered && !actions.keep.denied && (
        <button
          type="button"
          aria-label={`Keep ${name}`}
          tabIndex={tabIndex}
          onClick={onKeep}
          className="link -my-1.5 shrink-0 py-1.5"
        >
          Keep
        </button>
      )}
    </span>
  );
}
