import { type ReactNode, useState } from 'react';
import { NotifyMe } from '@/components/shell/NotifyMe';
import { Button } from '@/components/ui/Button';
import { setFilters, toggleFilter } from '@/lib/browser/filters';
import { remember, remembered } from '@/lib/browser/remembered';
import { useSession } from '@/lib/browser/session';

const KEY = 'trainwatch.owner';

/** Uses the signed-in user. Where nobody signs in, it asks once which owner the person is. */
export function Mine({ owners, chosen }: { owners: string[]; chosen: string | undefined }): ReactNode {
  const session = useSession();
  const [ownName, setOwnName] = useState(() => remembered(KEY));
  const [isAsking, setAsking] = useState(false);
  const isSignedIn = session?.auth === 'header';
  const me = isSignedIn ? session.user : ownName;
  const isOn = me !== undefined && chosen === me;
  function choose(owner: string): void {
    remember(KEY, owner);
    setOwnName(owner);
    setAsking(false);
    setFilters({ owner });
  }

  if (owners.length === 0 && !isOn) return null;
  if (isAsking) {
    return (
      <select
        autoFocus
        aria-label="Who are you?"
        value=""
        onChange={(event) => choose(event.target.value)}
        className="field max-w-40"
      >
        <option value="">Who are you?</option>
        {owners.map((owner) => (
          <option key={owner}>{owner}</option>
        ))}
      </select>
    );
  }
  return (
    <>
      <Button
        aria-pressed={isOn}
        title={me && `Jobs whose owner is ${me}`}
        onClick={() => (me ? toggleFilter('owner', me) : setAsking(true))}
      >
        Mine
      </Button>
      {isOn && <NotifyMe wish={{ owner: me }} what={`a job of ${me} fails, needs a person or succeeds`} />}
      {isOn && !isSignedIn && (
        <Button variant="ghost" onClick={() => setAsking(true)}>
          Not you?
        </Button>
      )}
    </>
  );
}
