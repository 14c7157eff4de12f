import { skipToken, useQuery, useQueryClient } from '@tanstack/react-query';
import { useCallback, useEffect, useRef } from 'react';
import type { ClusterSync, Sync } from '@/lib/api/stream';
import { type Feed, type JobList, listKey, NO_LIST, startFeed } from './feed';

/** How far the page can be trusted, from both links together. */
export type Freshness = 'connecting' | 'syncing' | 'live' | 'snapshot' | 'stale' | 'disconnected' | 'signed-out' | 'forbidden';

/** Set while the server's events come late. That does not matter for a dump, which never changes. */
export function lateSince({ link, sync }: JobList): string | undefined {
  return link.state === 'open' && sync?.state !== 'snapshot' ? link.lateSince : undefined;
}

/** What the server says of its clusters, while that reaches the page on time. */
export function currentSync(list: JobList): Sync | undefined {
  return list.link.state === 'open' && !lateSince(list) ? list.sync : undefined;
}

export function freshnessOf(list: JobList): Freshness {
  const { link, sync } = list;
  if (link.state === 'open') return lateSince(list) ? 'stale' : (sync?.state ?? 'connecting');
  return link.state === 'lost' ? 'disconnected' : link.state;
}

export function isCurrent(freshness: Freshness): boolean {
  return freshness === 'live' || freshness === 'snapshot';
}

/** With several clusters: the list as one of them is concerned, so that another's trouble does not show. Its jobs stay all. */
export function listIn(list: JobList, cluster: string | undefined): JobList {
  const own = list.sync?.clusters?.find(({ name }) => name === cluster);
  return own ? { ...list, sync: { ...own, notifyProblems: list.sync?.notifyProblems, clusters: [own] } } : list;
}

/** With several clusters: those that are not live. */
export const laggingIn = ({ sync }: JobList): ClusterSync[] => sync?.clusters?.filter(({ state }) => state !== 'live') ?? [];

/** All of it is current, or at least the jobs of one cluster are. */
export function isPartlyCurrent(list: JobList): boolean {
  const hasLiveCluster = currentSync(list)?.clusters?.some(({ state }) => state === 'live') ?? false;
  return isCurrent(freshnessOf(list)) || hasLiveCluster;
}

/** When the data shown was last known to be current, if it no longer is. */
export function outdatedSince(list: JobList): string | undefined {
  const { link, sync } = list;
  if (sync?.state === 'stale') return sync.since;
  return link.state === 'lost' ? link.since : lateSince(list);
}

/** Opens the stream and keeps it open. Call it once in a page. */
export function useJobList(namespace: string | undefined): { list: JobList; reconnect(): void } {
  const client = useQueryClient();
  const feed = useRef<Feed>(undefined);
  useEffect(() => {
    const started = (feed.current = startFeed(client, namespace));
    return started.stop;
  }, [client, namespace]);

  const { data } = useQuery<JobList>({ queryKey: listKey(namespace), queryFn: skipToken, structuralSharing: false });
  const reconnect = useCallback(() => feed.current?.reconnect(), []);
  return { list: data ?? NO_LIST, reconnect };
}
