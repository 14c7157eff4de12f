import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { SEVERITY_LOOKS } from '@/components/ui/marks';
import { toggleFilter } from '@/lib/browser/filters';
import { formatCount } from '@/lib/util/format';
import { type Count, COUNT_WORDS, COUNTS } from '@/lib/judge/triage/counts';

const TONES: Record<Count, string> = {
  hung: 'text-danger',
  failed: 'text-danger',
  wasting: 'text-danger',
  disagree: 'text-warn',
  waiting: 'text-ink',
  other: 'text-warn',
  unjudged: 'text-warn',
};

/** The labels whose last word a narrow list has no room for. */
const SHORTENED: readonly Count[] = ['wasting', 'other'];

function Label({ name }: { name: Count }): ReactNode {
  const { label } = COUNT_WORDS[name];
  const [first, last] = label.split(' ');
  if (!SHORTENED.includes(name)) return label;
  return (
    <>
      {first} <span className="@max-md:sr-only">{last}</span>
    </>
  );
}

/** Without counts it shows dashes: a zero would claim that nothing is wrong. */
export function Counts({ counts, show }: { counts: Record<Count, number> | undefined; show: string | undefined }): ReactNode {
  return (
    <div role="group" aria-label="Jobs by health" className="flex min-w-0 overflow-x-auto px-2 @max-xl:px-3 @2xl:gap-1">
      {COUNTS.filter((name) => !COUNT_WORDS[name].onlyIfAny || counts?.[name] || show === name).map((name) => {
        const count = counts?.[name];
        return (
          <button
            key={name}
            type="button"
            title={COUNT_WORDS[name].meaning}
            aria-pressed={show === name}
            onClick={() => toggleFilter('show', name)}
            className={cx(
              'relative flex flex-col rounded-lg px-1 py-0.5 text-left -outline-offset-2 hover:bg-hover aria-pressed:bg-selected short:flex-row short:items-baseline short:gap-1.5 short:py-0 @max-2xl:grow @xl:px-2 @2xl:flex-row @2xl:not-short:py-1.5 @2xl:items-baseline @2xl:gap-1.5',
              // The longest label gives way, so that no count is pushed out of view.
              name === 'disagree' ? 'min-w-11' : 'shrink-0',
            )}
          >
            <span
              className={cx(
                'flex items-center gap-1 text-xl leading-6 font-semibold tracking-tight tabular-nums',
                count ? TONES[name] : 'text-muted',
              )}
            >
              {count === undefined ? '–' : formatCount(count)}
              {name === 'disagree' && Boolean(count) && <Icon name={SEVERITY_LOOKS.disagreement.icon} size={12} />}
            </span>{' '}
            <span
              className={cx('text-[0.6875rem] max-w-full truncate leading-4 @sm:text-xs @2xl:text-sm', !count && 'text-muted')}
            >
              <Label name={name} />
            </span>
          </button>
        );
      })}
    </div>
  );
}
