import { type ReactNode, useId, useState } from 'react';
import { ACTION_NAMES, type ActionName, ACTIONS, isSuggested, type Offer } from '@/lib/api/actions';
import type { JobDetail } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';

interface Entry {
  name: ActionName;
  offer: Offer;
}

function Refusal({ name, offer, onOverride }: Entry & { onOverride(): void }): ReactNode {
  const { label } = ACTIONS[name];
  return (
    <li className="wrap-anywhere">
      <span className="font-medium text-ink">{label}: </span>
      {offer.reason}{' '}
      {offer.overridable && (
        <button type="button" className="link" aria-label={`Override ${label}`} onClick={onOverride}>
          Override…
        </button>
      )}
    </li>
  );
}

/** An action that the person may not run still opens its plan, which says why. */
export function JobActions({ job, onAction }: { job: JobDetail; onAction: OnAction }): ReactNode {
  const id = useId();
  const [showsAll, setShowsAll] = useState(false);
  if (job.knownByPods) return <p className="px-4 pb-2 text-xs text-muted">{job.actions.complete.reason}</p>;
  const actions = ACTION_NAMES.flatMap((name): Entry[] => {
    const offer = job.actions[name];
    return offer ? [{ name, offer }] : [];
  });
  const offered = actions.filter(({ offer }) => offer.offered);
  const refused = actions.filter(({ offer }) => !offer.offered);
  const suggested = offered.find(({ name, offer }) => isSuggested(name, offer));
  // Where a finding's next step is an override, it must be in view. Any live job has one for Complete.
  const needsWayOut = job.findings.length > 0 && !suggested;
  const isWayOut = ({ name, offer }: Entry): boolean | undefined =>
    name !== 'complete' && name !== 'restart' && offer.overridable;
  const wayOut = needsWayOut ? (refused.findLast(isWayOut) ?? refused.find(({ offer }) => offer.calledFor)) : undefined;

  return (
    <div role="group" aria-label="Actions" className="px-4 pb-2">
      <div className="flex flex-wrap gap-1.5 @max-md:*:px-2 @md:gap-2">
        {offered.map(({ name, offer }) => (
          <Button
            key={name}
            variant={name === suggested?.name && !offer.denied ? 'primary' : 'default'}
            title={offer.denied}
            onClick={() => onAction(job.id, name)}
          >
            {offer.denied && <Icon name="lock" />}
            {ACTIONS[name].label}
          </Button>
        ))}
        {refused.some((entry) => entry !== wayOut) && (
          <Button variant="ghost" aria-expanded={showsAll} aria-controls={id} onClick={() => setShowsAll(!showsAll)}>
            Other actions
          </Button>
        )}
      </div>
      <ul id={id} className="mt-2 grid gap-1 text-xs text-muted empty:hidden">
        {refused
          .filter((entry) => showsAll || entry === wayOut)
          .map((entry) => (
            <Refusal key={entry.name} {...entry} onOverride={() => onAction(job.id, entry.name, true)} />
          ))}
      </ul>
    </div>
  );
}
