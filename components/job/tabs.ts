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
  // The focused element is removed with the old tab.
  document.getElementById(tabId(name))?.focus();
}

export const NO_PLACE: ViewChange = { logAt: null, logLine: null };

/** What belongs to one log, and is cleared when another is chosen. */
export const NO_LOG_CHOSEN: ViewChange = { logType: null, logContainer: null, logPrevious: null, ...NO_PLACE };

/** Back returns to where the pod was picked. */
export function showPod(tab: TabName, pod: string, more: ViewChange = {}): void {
  showTab(tab, { ...NO_LOG_CHOSEN, pod, ...more }, { push: true });
}
