import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { type Look, SEVERITY_LOOKS } from '@/components/ui/marks';
import { toggleFilter } from '@/lib/browser/filters';
import { formatCount } from '@/lib/util/format';
import { type Count, COUNTS } from '@/lib/judge/triage/counts';

const TILES: Record<Count, { label: string; meaning: string; look?: Look }> = {
  disagree: { label: 'Disagree', meaning: 'Status contradicts pods or policy', look: SEVERITY_LOOKS.disagreement },
  unjudged: { label: 'Not judged', meaning: 'Malformed, or their pods cannot be seen', look: SEVERITY_LOOKS.error },
  notice: { label: 'Warnings', meaning: 'Status and pods agree, but the job needs attention', look: SEVERITY_LOOKS.notice },
  running: { label: 'Running', meaning: 'Running, with nothing wrong' },
  waiting: { label: 'Waiting', meaning: 'Pending, queued, suspended or not scheduled' },
  failed: { label: 'Failed', meaning: 'The job says Failed' },
  succeeded: { label: 'Succeeded', meaning: 'Succeeded, with no pod left running' },
};

/** Without counts it shows dashes: a zero would claim that nothing is wrong. */
export function Counts({ counts, show }: { counts: Record<Count, number> | undefined; show: string | undefined }): ReactNode {
  return (
    <div
      role="group"
      aria-label="Jobs by health"
      className="flex min-w-0 overflow-x-auto px-2 py-2 short:py-0.5 @max-xl:flex-1 @max-xl:px-2.5 @xl:shrink-0 @xl:gap-0.5"
    >
      {COUNTS.filter((group) => group !== 'unjudged' || counts?.unjudged || show === group).map((group) => {
        const { label, meaning, look } = TILES[group];
        const count = counts?.[group];
        return (
          <button
            key={group}
            type="button"
            title={meaning}
            aria-pressed={show === group || (show === 'faults' && look !== undefined)}
            onClick={() => toggleFilter('show', group)}
            className="flex flex-col justify-center rounded-lg px-1 py-1.5 text-left short:flex-row short:items-baseline short:gap-1.5 short:py-0.5 -outline-offset-2 hover:bg-hover aria-pressed:bg-selected @max-xl:flex-1 @xl:min-w-19 @xl:px-2"
          >
            <span
              className={cx(
                'flex items-center gap-1.5 text-[1.375rem] leading-7 font-semibold tracking-tight tabular-nums',
                count ? look?.tone : 'text-muted',
              )}
            >
              {count === undefined ? '–' : formatCount(count)}
              {look && Boolean(count) && <Icon name={look.icon} size={13} />}
            </span>{' '}
            <span className="text-xs whitespace-nowrap text-muted">{label}</span>
          </button>
        );
      })}
    </div>
  );
}
