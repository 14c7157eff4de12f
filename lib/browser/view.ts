import { useSyncExternalStore } from 'react';
import { createEmitter } from './emitter';

/** null, undefined and the empty string remove a parameter. */
export type ViewChange = Record<string, string | null | undefined>;

const changes = createEmitter();

export function subscribeToView(listener: () => void): () => void {
  const unsubscribe = changes.subscribe(listener);
  window.addEventListener('popstate', listener);
  return () => {
    unsubscribe();
    window.removeEventListener('popstate', listener);
  };
}

const COLON_IN_JOB = /((?:^|&)job=[^&]*?)%3A/;

/** The query string after a change, with its `?`, or empty. */
export function changedSearch(search: string, change: ViewChange): string {
  const params = new URLSearchParams(search);
  for (const [name, value] of Object.entries(change)) {
    if (name === 'ns') throw new Error('The parameter "ns" belongs to the Kubeflow dashboard.');
    if (value) params.set(name, value);
    else params.delete(name);
  }
  // Slashes and commas are legal in a query, and a pasted link reads better with them.
  const query = params.toString().replaceAll('%2F', '/').replaceAll('%2C', ',').replace(COLON_IN_JOB, '$1:');
  return query && `?${query}`;
}

let outerHistory: History | undefined;

/** Makes `push` add its entries to a parent page's history, in place of this frame's. */
export function keepHistoryIn(parentHistory: History | undefined): void {
  outerHistory = parentHistory;
}

/** Takes a whole query string. With `push`, Back returns to the view before. */
export function replaceView(search: string, { push = false }: { push?: boolean } = {}): void {
  if (search === location.search) return;
  if (push) outerHistory?.pushState(outerHistory.state, '');
  // With its own history state passed back, Next's router ignores the change and fetches nothing.
  history[push && !outerHistory ? 'pushState' : 'replaceState'](history.state, '', location.pathname + search);
  changes.emit();
}

/** Changes some parameters of the view in the address. */
export function setView(change: ViewChange, options?: { push?: boolean }): void {
  replaceView(changedSearch(location.search, change), options);
}

export function viewParam(name: string): string | undefined {
  return new URLSearchParams(location.search).get(name) || undefined;
}

/** One parameter of the query string. The component renders again only when that one changes. */
export function useViewParam(name: string): string | undefined {
  return useSyncExternalStore(
    subscribeToView,
    () => viewParam(name),
    () => undefined,
  );
}

function isPanelParam(name: string): boolean {
  return ['tab', 'pod', 'run'].includes(name) || /^(log|grid|event)/.test(name);
}

/** The change that opens a job's panel, or closes it. It clears the panel's other parameters, except the tab. */
export function jobViewChange(search: string, id: string | undefined): ViewChange {
  const params = new URLSearchParams(search);
  if (params.get('job') === id && !params.has('run')) return {};
  const stale = [...params.keys()].filter((name) => isPanelParam(name) && (id === undefined || name !== 'tab'));
  return { ...Object.fromEntries(stale.map((name) => [name, null])), job: id };
}

/** Closes the job's panel, in one step with any other change. */
export function closeJob(change: ViewChange = {}, { push = true } = {}): void {
  setView({ ...jobViewChange(location.search, undefined), ...change }, { push });
}

/** Goes to a view, or from it back to the list. */
export function toggleView(view: 'report' | 'capacity'): void {
  closeJob({ view: viewParam('view') === view ? null : view });
}

export function showJob(id: string, options: { push?: boolean } = { push: true }): void {
  setView(jobViewChange(location.search, id), options);
}
