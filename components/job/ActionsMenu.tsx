import { Menu } from '@base-ui/react/menu';
import { type ReactNode, useId } from 'react';
import { ACTION_NAMES, type ActionName, ACTIONS, type Offer } from '@/lib/api/actions';
import type { JobDetail } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { buttonClass } from '../ui/Button';
import { Icon } from '../ui/Icon';

interface Entry {
  name: ActionName;
  offer: Offer;
}

const GROUPS: { title?: string; holds(offer: Offer): unknown }[] = [
  { holds: ({ offered }) => offered },
  { title: 'Needs an override', holds: ({ offered, overridable }) => !offered && overridable },
  { title: 'Does not apply', holds: ({ offered, overridable }) => !offered && !overridable },
];

function Item({ name, offer: { offered, overridable, reason, denied }, onChoose }: Entry & { onChoose(): void }): ReactNode {
  const id = useId();
  const why = offered ? denied : reason;
  return (
    <Menu.Item
      disabled={!offered && !overridable}
      aria-label={ACTIONS[name].label}
      aria-describedby={why && id}
      onClick={onChoose}
      className="cursor-pointer rounded-md px-2.5 py-1.5 -outline-offset-2 data-disabled:cursor-not-allowed data-disabled:text-muted data-highlighted:bg-hover pointer-coarse:py-2.5"
    >
      <span className="flex items-center gap-1.5 font-medium">
        {offered && denied && <Icon name="lock" />}
        {ACTIONS[name].label}
      </span>
      {why && (
        <span id={id} className="block text-xs text-muted wrap-anywhere">
          {why}
        </span>
      )}
    </Menu.Item>
  );
}

/** Every action but the one that has a button. One that the person may not run still opens its plan, which says why. */
export function ActionsMenu({ job, except, onAction }: { job: JobDetail; except?: ActionName; onAction: OnAction }): ReactNode {
  const entries = ACTION_NAMES.flatMap((name): Entry[] => {
    const offer = job.actions[name];
    return offer && name !== except ? [{ name, offer }] : [];
  });
  const groups = GROUPS.map(({ title, holds }) => ({ title, own: entries.filter(({ offer }) => holds(offer)) }));
  return (
    <Menu.Root>
      <Menu.Trigger className={buttonClass()}>
        Actions
        <Icon name="chevronDown" />
      </Menu.Trigger>
      <Menu.Portal container={document.querySelector('main')}>
        <Menu.Positioner align="end" sideOffset={4} collisionPadding={8} className="z-30">
          <Menu.Popup className="max-h-(--available-height) w-80 max-w-(--available-width) divide-y overflow-y-auto rounded-lg border border-line-strong bg-canvas shadow-xl outline-none">
            {groups
              .filter(({ own }) => own.length > 0)
              .map(({ title = '', own }) => (
                <Menu.Group key={title} className="p-1">
                  {title && <Menu.GroupLabel className="eyebrow px-2.5 pt-1.5">{title}</Menu.GroupLabel>}
                  {own.map((entry) => (
                    <Item key={entry.name} {...entry} onChoose={() => onAction(job.id, entry.name, !entry.offer.offered)} />
                  ))}
                </Menu.Group>
              ))}
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
