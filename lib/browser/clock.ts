import { createContext, use, useMemo, useSyncExternalStore } from 'react';
import type { Times } from '@/lib/api/stream';
import type { Now } from '@/lib/judge/triage/clusters';
import { createEmitter } from './emitter';

const ticks = createEmitter();
let serverAheadMs = 0;
/** With several clusters: how far each one's clock is ahead of the server's time. */
let clustersAheadMs = new Map<string | undefined, number>();
let frozenAt: number | undefined;
let watchers = 0;
let timer: ReturnType<typeof setInterval> | undefined;

/** With several clusters: the one that a part of the page is about. Ages in that part count from its time. */
export const ClusterContext = createContext<string | undefined>(undefined);

const aheadMs = (cluster: string | undefined): number => clustersAheadMs.get(cluster) ?? 0;

/** A cluster's time, else the server's, or the time that a snapshot is judged at. A laptop's own clock may be minutes off. */
export function now(cluster?: string): number {
  return frozenAt ?? Date.now() + serverAheadMs + aheadMs(cluster);
}

export function setServerTime({ now: time, connected = [] }: Times): void {
  serverAheadMs = Date.parse(time) - Date.now();
  clustersAheadMs = new Map(connected.map((cluster) => [cluster.name, Date.parse(cluster.now) - Date.parse(time)]));
  ticks.emit();
}

/** Stops the clock at a snapshot's time; undefined lets it run. */
export function freezeClock(time: string | undefined): void {
  frozenAt = time === undefined ? undefined : Date.parse(time);
  ticks.emit();
}

function subscribe(listener: () => void): () => void {
  const unsubscribe = ticks.subscribe(listener);
  if (watchers++ === 0) timer = setInterval(ticks.emit, 1000);
  return () => {
    unsubscribe();
    if (--watchers === 0) clearInterval(timer);
  };
}

/** A value made from the time. The component renders again only when that value changes. */
export function useClock<T extends string | number | boolean>(derive: (now: number) => T): T {
  const cluster = use(ClusterContext);
  const read = (): T => derive(now(cluster));
  return useSyncExternalStore(subscribe, read, read);
}

/** The time in milliseconds, rounded down to a step. */
export function useNow(stepMs = 1000): number {
  return useClock((time) => frozenAt ?? Math.floor(time / stepMs) * stepMs);
}

/** The same for each cluster. Call it outside any `ClusterContext`. */
export function useEachNow(stepMs: number): Now {
  const time = useNow(stepMs);
  return useMemo(() => (cluster) => time + aheadMs(cluster), [time]);
}
