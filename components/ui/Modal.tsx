import { Dialog } from '@base-ui/react/dialog';
import { type KeyboardEvent, type MouseEvent, type ReactNode, useRef } from 'react';
import { buttonClass } from './Button';
import { Icon } from './Icon';

interface Props {
  title: ReactNode;
  subtitle?: ReactNode;
  onClose(): void;
  /** Work is in progress whose outcome the person must see: nothing closes the dialog. */
  busy?: boolean;
  children: ReactNode;
}

/** The second click of a double click would land on whichever button took the first one's place. */
function dropSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest('[data-modal-footer]')) return;
  event.preventDefault();
  event.stopPropagation();
}

/** A key that is held down must not press the next button either. Ctrl+Enter presses the main button. */
function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
  if (event.key !== 'Enter') return;
  const shortcut = event.ctrlKey || event.metaKey;
  if (event.repeat || shortcut) event.preventDefault();
  if (shortcut && !event.repeat) event.currentTarget.querySelector<HTMLElement>('[data-main]')?.click();
}

/** Open for as long as it is rendered. */
export function Modal({ title, subtitle, onClose, busy = false, children }: Props): ReactNode {
  const popup = useRef<HTMLDivElement>(null);
  return (
    <Dialog.Root open disablePointerDismissal onOpenChange={() => busy || onClose()}>
      <Dialog.Portal>
        <Dialog.Backdrop className="fixed inset-0 z-40 bg-black/35 dark:bg-black/60" />
        <Dialog.Popup
          ref={popup}
          data-modal
          initialFocus={popup}
          // `useKeptFocus` gives it back, as the button that opened the dialog may be gone by then.
          finalFocus={false}
          onClickCapture={dropSecondClick}
          onKeyDown={onKeyDown}
          className="fixed inset-x-2 top-2 z-50 mx-auto flex max-h-[calc(100dvh-1rem)] max-w-2xl flex-col rounded-xl border border-line-strong bg-canvas shadow-2xl outline-none short:overflow-y-auto sm:not-short:top-[7dvh] sm:not-short:max-h-[86dvh]"
        >
          <div className="flex items-start gap-3 border-b py-3.5 pr-3 pl-5">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <Dialog.Title className="text-base font-semibold">{title}</Dialog.Title>
              {subtitle && <Dialog.Description className="mt-0.5 text-muted">{subtitle}</Dialog.Description>}
            </div>
            <Dialog.Close disabled={busy} aria-label="Dismiss" className={buttonClass({ variant: 'ghost', size: 'icon' })}>
              <Icon name="close" />
            </Dialog.Close>
          </div>
          {children}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

/** A short screen has no room for it between the title and the buttons, so there the whole dialog scrolls. */
export function ModalBody({ children }: { children: ReactNode }): ReactNode {
  return (
    <div
      tabIndex={0}
      role="group"
      aria-label="Details"
      className="relative flex min-h-0 flex-col gap-4 overflow-y-auto px-5 py-4 -outline-offset-2 *:shrink-0 short:shrink-0"
    >
      {children}
    </div>
  );
}

export function ModalFooter({ children }: { children: ReactNode }): ReactNode {
  return (
    <div data-modal-footer className="flex flex-wrap items-center justify-end gap-2 rounded-b-xl border-t bg-subtle px-5 py-3">
      {children}
    </div>
  );
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section>
      <div className="mb-1.5 flex flex-wrap items-center justify-between gap-x-2 gap-y-1">
        <h3 className="eyebrow">{title}</h3>
        {aside}
      </div>
      {children}
    </section>
  );
}
