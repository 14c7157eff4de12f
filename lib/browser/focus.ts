// When the element that has the focus is removed, disabled or hidden, a browser drops the focus, and Tab starts from the top.
// This gives it to the nearest place to go on from, for the whole page.
import { useEffect } from 'react';

/** From the lowest to the highest. What is in neither is on the page itself. */
const LAYERS = ['[data-side-panel]', '[role=menu], [data-modal]'];
const CURRENT_ROW = '[data-job-link][tabindex="0"]';

interface Place {
  element: HTMLElement;
  /** As they were when it got the focus, the nearest first. */
  ancestors: HTMLElement[];
  layer: number;
}

function placeOf(element: HTMLElement): Place {
  const ancestors: HTMLElement[] = [];
  for (let parent = element.parentElement; parent; parent = parent.parentElement) ancestors.push(parent);
  return { element, ancestors, layer: LAYERS.findLastIndex((selector) => element.closest(selector)) };
}

const canTakeFocus = (element: HTMLElement | null | undefined): element is HTMLElement =>
  Boolean(element?.isConnected && !element.matches(':disabled') && element.checkVisibility({ visibilityProperty: true }));

/** Never another button: a key that is held down would press it. */
function standInsFor({ element, ancestors }: Place): (HTMLElement | null)[] {
  const around = ancestors.flatMap((parent) => {
    if (parent.matches('[data-job]')) return parent.querySelector<HTMLElement>('[data-job-link]');
    return parent.matches('[tabindex]:not(main)') ? parent : [];
  });
  return [element, ...around];
}

function nextFocus(places: Place[]): HTMLElement | undefined {
  const homes = ['[data-modal]', CURRENT_ROW, '[data-side-panel]', 'main'].map((home) =>
    document.querySelector<HTMLElement>(home),
  );
  return [...places.toReversed().flatMap(standInsFor), ...homes].find(canTakeFocus);
}

/** Only for now: a click would focus it too, and the keys would then not scroll what was clicked. */
function lendTabIndex(element: HTMLElement): void {
  element.tabIndex = -1;
  element.addEventListener('blur', () => element.removeAttribute('tabindex'), { once: true });
}

function keepFocus(signal: AbortSignal): void {
  /** The last one in each layer, up to the layer that has the focus. */
  let places: Place[] = [];
  let isUsingKeys = false;
  const isDropped = (): boolean =>
    document.activeElement === document.body || document.activeElement?.matches(':disabled') === true;

  function restore(): void {
    // In a frame, the person may be working in the page around it.
    if (places.length === 0 || !document.hasFocus() || !isDropped()) return;
    const next = nextFocus(places);
    if (next?.matches('main')) lendTabIndex(next);
    next?.focus({ preventScroll: true });
    if (isUsingKeys) next?.scrollIntoView({ block: 'nearest' });
  }
  // No event says that an element was removed. Only the path to it is observed, so the rows' changes cost nothing.
  const observer = new MutationObserver(restore);

  function onFocusIn({ target }: FocusEvent): void {
    if (!(target instanceof HTMLElement) || target.matches('[data-base-ui-focus-guard]')) return;
    const place = placeOf(target);
    places = [...places.filter(({ layer }) => layer < place.layer), place];
    observer.disconnect();
    observer.observe(target, { attributeFilter: ['disabled'] });
    for (const parent of place.ancestors) observer.observe(parent, { childList: true });
  }

  /** A click beside everything drops the focus on purpose, unless a dialog covers the page. */
  function afterFocusOut(): void {
    const last = places.at(-1)?.element;
    if (!canTakeFocus(last) || last.closest('[data-modal]')) restore();
    else if (isDropped()) places = [];
  }

  const options = { signal, capture: true, passive: true };
  document.addEventListener('focusin', onFocusIn, options);
  document.addEventListener('focusout', () => setTimeout(afterFocusOut), options);
  window.addEventListener('focus', () => setTimeout(afterFocusOut), { signal });
  for (const type of ['keydown', 'pointerdown', 'wheel'])
    document.addEventListener(type, () => void (isUsingKeys = type === 'keydown'), options);
  signal.addEventListener('abort', () => observer.disconnect());
}

export function useKeptFocus(): void {
  useEffect(() => {
    const mounted = new AbortController();
    keepFocus(mounted.signal);
    return () => mounted.abort();
  }, []);
}
