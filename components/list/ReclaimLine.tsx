import type { ReactNode } from 'react';
import { ACTIONS } from '@/lib/api/actions';
import type { JobSummary, Reclaim } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { useClock } from '@/lib/browser/clock';
import { formatDuration, formatExact, plural } from '@/lib/util/format';

function when({ at }: Reclaim, now: number): string {
  const left = Date.parse(at) - now;
  return left >= 1000 ? `in ${formatDuration(left)}` : 'now';
}

/** A phone's row has room for three words, which must hold the time. */
function briefly(reclaim: Reclaim | undefined, now: number): string {
  if (!reclaim) return 'Kept';
  return reclaim.heldBack ? 'Clean-up waits' : `${reclaim.mode === 'on' ? 'Clean-up' : 'Dry run'} ${when(reclaim, now)}`;
}

function wordsFor(reclaim: Reclaim, now: number): string {
  const { mode, action, pods, gpus, heldBack } = reclaim;
  if (heldBack) return `Automatic clean-up waits. ${heldBack}`;
  const [does, would, what] =
    action === 'complete'
      ? ['completes', 'complete', 'it']
      : gpus > 0
        ? ['frees', 'free', plural(gpus, 'GPU')]
        : ['deletes', 'delete', plural(pods, 'pod')];
  return `Automatic clean-up ${mode === 'on' ? does : `would ${would}`} ${what} ${when(reclaim, now)}.`;
}

const KEPT = 'It is kept from automatic clean-up.';

export const hasReclaimLine = ({ reclaim, actions }: JobSummary): boolean => Boolean(reclaim ?? actions.stopKeeping?.offered);

/** When automatic clean-up acts on a job, or that it does not, and the action that changes this. */
export function useReclaimLine(job: JobSummary): { words: string; details: string; action: 'keep' | 'stopKeeping' } | undefined {
  const { reclaim } = job;
  const words = useClock((now) => (reclaim ? wordsFor(reclaim, now) : KEPT));
  if (reclaim) return { words, details: `${words} Due at ${formatExact(reclaim.at)}.`, action: 'keep' };
  return hasReclaimLine(job) ? { words, details: words, action: 'stopKeeping' } : undefined;
}

export function ReclaimLine({ job, tabIndex, onAction }: { job: JobSummary; tabIndex?: number; onAction: OnAction }): ReactNode {
  const line = useReclaimLine(job);
  const brief = useClock((now) => briefly(job.reclaim, now));
  if (!line) return null;
  const { words, details, action } = line;
  const offer = job.actions[action];
  return (
    <span className="flex min-w-0 gap-2 text-xs text-muted">
      <span title={details} className="truncate">
        <span className="max-sm:hidden">{words}</span>
        <span className="sm:hidden">{brief}</span>
      </span>
      {offer?.offered && !offer.denied && (
        <button
          type="button"
          aria-label={`${ACTIONS[action].label} ${job.name}`}
          tabIndex={tabIndex}
          onClick={() => onAction(job.id, action)}
          className="link -my-1.5 shrink-0 py-1.5"
        >
          {ACTIONS[action].label}
        </button>
      )}
    </span>
  );
}
