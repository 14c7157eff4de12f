import { skipToken, useQuery, useQueryClient } from '@tanstack/react-query';
import { useCallback, useEffect, useRef } from 'react';
import { type Feed, type JobList, listKey, NO_LIST, startFeed } from './feed';

/** How far the page can be trusted, from both links together. */
export type Freshness = 'connecting' | 'syncing' | 'live' | 'snapshot' | 'stale' | 'disconnected' | 'signed-out' | 'forbidden';

export function freshnessOf({ link, sync }: JobList): Freshness {
  if (link.state === 'open') return sync?.state ?? 'connecting';
  return link.state === 'lost' ? 'disconnected' : link.state;
}

export function isCurrent(freshness: Freshness): boolean {
  return freshness === 'live' || freshness === 'snapshot';
}

/** When the data shown was last known to be current, if it no longer is. */
export function outdatedSince({ link, sync }: JobList): string | undefined {
  if (sync?.state === 'stale') return sync.since;
  return link.state === 'lost' ? link.since : undefined;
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
