// Inside the Kubeflow Central Dashboard, the parent's address and history hold the view, and the frame follows them.
import { changedSearch, closeJob, keepHistoryIn, replaceView, subscribeToView } from './view';

/** The dashboard shows our `/PREFIX/?k=v` as `/_/PREFIX/?k=v&ns=NAMESPACE`. */
export function dashboardAddress(pathname: string, search: string, namespace: string | undefined): string {
  const own = changedSearch(search, {});
  return `/_${pathname}${own}${namespace ? `${own ? '&' : '?'}ns=${encodeURIComponent(namespace)}` : ''}`;
}

export function isUnderDashboard(): boolean {
  try {
    return window.parent !== window && window.parent.location.pathname.startsWith('/_/');
  } catch {
    return false; // A parent on another origin.
  }
}

function readAddressBar(): { namespace?: string; search: string } | undefined {
  const { pathname, search } = window.parent.location;
  if (pathname !== `/_${location.pathname}`) return undefined;
  const params = new URLSearchParams(search);
  // The dashboard may repeat a parameter. `get` gives the first value, which is the newer one.
  const view = [...params.keys()].filter((name) => name !== 'ns').map((name) => [name, params.get(name)]);
  return { namespace: params.get('ns') ?? undefined, search: changedSearch('', Object.fromEntries(view)) };
}

/** Our menu entry resets the address bar, and leaves the frame as it is. */
function followMenuEntry(event: MouseEvent): void {
  const link = event.composedPath().find((target) => 'href' in target);
  const address = link?.href ? new URL(String(link.href), location.href) : undefined;
  if (address && [location.pathname, `/_${location.pathname}`].includes(address.pathname)) closeJob({}, { push: false });
}

export interface AddressBar {
  /** The namespace that the bar shows. Back and Forward change it too. */
  namespace(): string | undefined;
  showNamespace(namespace: string | undefined): void;
  stop(): void;
}

export function followAddressBar(firstNamespace: string | undefined): AddressBar {
  const { parent } = window;
  let namespace = firstNamespace;

  /** The dashboard copies our address only at a click, and merges it with the one that it was opened with. */
  function correct(): void {
    const shown = namespace ?? readAddressBar()?.namespace;
    parent.history.replaceState(parent.history.state, '', dashboardAddress(location.pathname, location.search, shown));
  }
  // A click reaches the window after the document, where the dashboard listens.
  const announce = (): void => void document.dispatchEvent(new MouseEvent('click', { bubbles: true }));
  function onBackOrForward(): void {
    const bar = readAddressBar();
    if (!bar) return;
    namespace &&= bar.namespace ?? namespace;
    replaceView(bar.search);
  }

  // When a namespace is picked, the dashboard may load the frame's first address again. The bar has the present one.
  replaceView(readAddressBar()?.search ?? location.search);
  // A reload makes a new frame, and the browser then ignores the history entries of the old one.
  keepHistoryIn(parent.history);
  const listening = new AbortController();
  const { signal } = listening;
  window.addEventListener('click', correct, { signal });
  parent.addEventListener('click', followMenuEntry, { signal });
  parent.addEventListener('popstate', onBackOrForward, { signal });
  const unsubscribe = subscribeToView(announce);
  announce();

  return {
    namespace: () => namespace,
    showNamespace(next) {
      namespace = next;
      announce();
    },
    stop() {
      listening.abort();
      unsubscribe();
      keepHistoryIn(undefined);
    },
  };
}
