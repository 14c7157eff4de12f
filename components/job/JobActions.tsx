import { type ReactNode, useId, useState } from 'react';
import { ACTION_NAMES, type ActionName, ACTIONS, type Offer } from '@/lib/api/actions';
import type { JobDetail } from '@/lib/api/jobs';
import { Button } from '../ui/Button';
import { cx } from '../ui/cx';
import { Icon } from '../ui/Icon';

export type OnAction = (action: ActionName, options?: { override?: boolean }) => void;

/** These apply to healthy jobs too, so they are never the thing to do. */
const ROUTINE: ActionName[] = ['suspend', 'resume'];

const canRun = (offer: Offer): boolean => offer.offered && !offer.denied;

export function JobActions({ job, onAction }: { job: JobDetail; onAction: OnAction }): ReactNode {
  const id = useId();
  const [asked, setAsked] = useState<ActionName>();
  const actions = ACTION_NAMES.flatMap((name) => {
    const offer = job.actions[name];
    return offer ? [{ name, offer, label: ACTIONS[name].label }] : [];
  });
  const suggested = actions.find(({ name, offer }) => canRun(offer) && !ROUTINE.includes(name));
  // Where a finding's next step is an override, it must not hide behind a dimmed button. Any live job has one for Complete.
  const wayOut = actions.findLast(({ name, offer }) => name !== 'complete' && offer.overridable && !offer.denied);
  const explained = asked ?? (job.findings.length > 0 && !suggested ? wayOut?.name : undefined);

  return (
    <div role="group" aria-label="Actions" className="px-4 pb-2">
      <div className="flex flex-wrap gap-1.5 @max-md:*:px-2 @md:gap-2">
        {actions.map(({ name, offer, label }) => (
          <Button
            key={name}
            variant={name === suggested?.name ? 'primary' : 'default'}
            aria-disabled={!canRun(offer) || undefined}
            aria-describedby={canRun(offer) ? undefined : `${id}-${name}`}
            onFocus={(event) => event.target.matches(':focus-visible') && !canRun(offer) && setAsked(name)}
            onClick={() => (canRun(offer) ? onAction(name) : setAsked(name))}
          >
            {offer.denied && <Icon name="lock" />}
            {label}
          </Button>
        ))}
      </div>
      <ul className="mt-2 grid gap-1 text-xs text-muted empty:hidden">
        {actions
          .filter(({ offer }) => !canRun(offer))
          .map(({ name, offer, label }) => (
            // A phone has no room for every reason at once: there, a tap on the button shows its own.
            <li key={name} className={cx('wrap-anywhere', name === asked && 'text-ink', name !== explained && '@max-md:hidden')}>
              <span className="font-medium text-ink">{label}: </span>
              <span id={`${id}-${name}`}>
                {!offer.offered && offer.reason} {(offer.offered || offer.overridable) && offer.denied}
              </span>
              {!offer.offered && offer.overridable && !offer.denied && (
                <button
                  type="button"
                  className="link"
                  aria-label={`Override ${label}`}
                  onClick={() => onAction(name, { override: true })}
                >
                  Override…
                </button>
              )}
            </li>
          ))}
      </ul>
    </div>
  );
}
