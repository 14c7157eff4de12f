import { useEffect, useEffectEvent } from 'react';

/** By `KeyboardEvent.key`. A handler that returns false leaves the key to the browser and to other handlers. */
type Shortcuts = Record<string, ((event: KeyboardEvent) => void | boolean) | undefined>;

function isTyping(target: EventTarget | null): boolean {
  return (
    target instanceof Element &&
    target.matches(
      'textarea, select, input:not([type=checkbox], [type=radio]), [role=menu], [role=menu] *, [aria-haspopup=menu][aria-expanded=true]',
    )
  );
}

/** Keys for the whole page. They are off while a dialog is open or a field or menu has the focus, and never override the browser's. */
export function useShortcuts(shortcuts: Shortcuts): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (isTyping(event.target) || document.querySelector('[data-modal][data-open]')) return;
    const handler = Object.hasOwn(shortcuts, event.key) ? shortcuts[event.key] : undefined;
    if (handler && handler(event) !== false) event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, []);
}
