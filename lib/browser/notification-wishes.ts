// What a person has asked to be told of. All tabs share it, and it outlasts them.
import { useSyncExternalStore } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import { filterJobs } from '@/lib/judge/triage/filters';
import { createEmitter } from './emitter';
import { remember, remembered } from './remembered';

export type Wish = { job: string } | { owner: string };

const MOST_WISHES = 200;
const changes = createEmitter();
/** Where storage is blocked. */
let unsaved = '';

/** One origin may serve several clusters, under different paths. */
export const wishesKey = (): string => `trainwatch.notify:${location.pathname}`;

const lineOf = (wish: Wish): string => ('job' in wish ? `job ${wish.job}` : `owner ${encodeURIComponent(wish.owner)}`);

const lines = (): string[] => (remembered(wishesKey()) ?? unsaved).split('\n').filter(Boolean);

export function setWish(wish: Wish, isOn: boolean): void {
  const others = lines().filter((line) => line !== lineOf(wish));
  unsaved = [...others, ...(isOn ? [lineOf(wish)] : [])].slice(-MOST_WISHES).join('\n');
  remember(wishesKey(), unsaved);
  changes.emit();
}

export const hasWish = (wish: Wish): boolean => lines().includes(lineOf(wish));

export function isWishedFor(job: JobSummary): boolean {
  const owners = lines().flatMap((line) => /^owner (.+)/.exec(line)?.[1] ?? []);
  return hasWish({ job: job.id }) || owners.some((owner) => filterJobs([job], { owner: decodeURIComponent(owner) }).length > 0);
}

/** A person may change the permission in the browser's settings, and then comes back to the page. */
function subscribe(listener: () => void): () => void {
  const stop = new AbortController();
  for (const event of ['storage', 'focus']) window.addEventListener(event, listener, { signal: stop.signal });
  stop.signal.addEventListener('abort', changes.subscribe(listener));
  return () => stop.abort();
}

const isPermitted = (): boolean => 'Notification' in window && Notification.permission === 'granted';

/** Whether that wish, or without one any wish, is there and can be met. */
export function useIsNotified(wish?: Wish): boolean {
  return useSyncExternalStore(
    subscribe,
    () => isPermitted() && (wish ? hasWish(wish) : lines().length > 0),
    () => false,
  );
}

function isInForeignFrame(): boolean {
  try {
    return window.top?.location.origin !== location.origin;
  } catch {
    return true;
  }
}

/** Asks for the permission. Gives the reason if there can be no notifications. */
export async function askPermission(onAsking: () => void): Promise<string | undefined> {
  if (!isSecureContext) return 'A browser shows notifications only for a page on HTTPS or on localhost.';
  if (!('Notification' in window)) return 'This browser cannot show notifications.';
  if (isInForeignFrame()) return 'A page inside another site cannot show notifications. Open Trainwatch in a tab of its own.';
  if (Notification.permission === 'default') onAsking();
  const answer = await Notification.requestPermission();
  if (answer === 'granted') return undefined;
  return answer === 'denied'
    ? 'Notifications are blocked for this site. Allow them in the browser’s site settings, and try again.'
    : 'The browser was not given the permission. Try again, and choose Allow.';
}
