import { type KeyboardEvent, type ReactNode, startTransition, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { Icon } from '@/components/ui/Icon';
import { Kbd } from '@/components/ui/Kbd';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { setView, useViewParam } from '@/lib/browser/view';

/** A change of address costs the browser more than a key does, so it waits for a pause. */
const PAUSE_MS = 300;

export interface SearchHandlers {
  /** What is typed and not yet in the address, if anything. */
  onDraft(text: string | undefined): void;
  /** The search is done: go on to its first result. */
  onLeaveSearch(): void;
}

export function SearchBox({ onDraft, onLeaveSearch }: SearchHandlers): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(pause.current), []);
  const [draft, setDraft] = useState<string>();
  const settled = useViewParam('q') ?? '';
  const text = draft ?? settled;
  useShortcuts({
    '/': () => {
      field.current?.focus();
      field.current?.select();
    },
  });

  function settle(q: string): void {
    clearTimeout(pause.current);
    // One search is one step back, however many pauses it has.
    setView({ q }, { push: !settled || !q });
    setDraft(undefined);
    onDraft(undefined);
  }

  function type(q: string): void {
    setDraft(q);
    // The rows follow in slices, which yield to the next key.
    startTransition(() => onDraft(q));
    clearTimeout(pause.current);
    pause.current = setTimeout(() => settle(q), PAUSE_MS);
  }

  function onKey(event: KeyboardEvent<HTMLInputElement>): void {
    if (event.nativeEvent.isComposing || !['Escape', 'Enter', 'ArrowDown'].includes(event.key)) return;
    event.preventDefault();
    // The rows catch up before the first of them is taken.
    flushSync(() => settle(event.key === 'Escape' ? '' : text));
    // The page gives back a focus that is only dropped, and the next key would be typed here.
    event.currentTarget.parentElement?.focus();
    if (event.key !== 'Escape') onLeaveSearch();
  }

  return (
    <span tabIndex={-1} className="relative flex min-w-24 flex-1 basis-0 items-center outline-none @4xl:max-w-120 @4xl:min-w-36">
      <Icon name="search" className="pointer-events-none absolute left-2 text-muted" />
      <input
        ref={field}
        type="search"
        aria-label="Search jobs"
        placeholder="Job, pod, node or field=value"
        spellCheck={false}
        autoComplete="off"
        value={text}
        onChange={(event) => type(event.target.value)}
        onKeyDown={onKey}
        onBlur={() => draft !== undefined && settle(draft)}
        className="field w-full pl-7 text-ellipsis sm:placeholder-shown:pr-7 max-sm:text-[1rem]"
      />
      {!text && (
        <Kbd hint className="pointer-events-none absolute right-1.5">
          /
        </Kbd>
      )}
    </span>
  );
}
