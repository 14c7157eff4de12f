import { setView, useViewParam, type ViewChange } from '@/lib/browser/view';

export const TABS = [
  { name: 'overview', label: 'Overview', key: 'o' },
  { name: 'timeline', label: 'Timeline', key: 't' },
  { name: 'replicas', label: 'Replicas', key: 'r' },
  { name: 'logs', label: 'Logs', key: 'l' },
  { name: 'events', label: 'Events', key: 'e' },
  { name: 'yaml', label: 'YAML', key: 'y' },
] as const;

export type TabName = (typeof TABS)[number]['name'];

export const tabId = (name: TabName): string => `job-tab-${name}`;

export function useTab(): TabName {
  const wanted = useViewParam('tab');
  return TABS.find(({ name }) => name === wanted)?.name ?? 'overview';
}

export function showTab(name: TabName, change: ViewChange = {}, { push = false } = {}): void {
  setView({ tab: name === 'overview' ? null : name, ...change }, { push });
  // What had the focus goes with the old tab.
  document.getElementById(tabId(name))?.focus();
}

/** Back returns to where the pod was picked. */
export function showPod(tab: TabName, pod: string, log: { container?: string; previous?: boolean } = {}): void {
  showTab(tab, { pod, logType: null, logContainer: log.container, logPrevious: log.previous ? 'true' : null }, { push: true });
}
