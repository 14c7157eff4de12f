import { skipToken, useQuery } from '@tanstack/react-query';
import type { Session } from '@/lib/api/stream';
import { plural } from '@/lib/util/format';
import { useViewParam } from './view';

export const SESSION_KEY = ['session'] as const;

/** The stream fills this in. It is undefined until the first connection, and after signing out. */
export function useSession(): Session | undefined {
  return useQuery<Session>({ queryKey: SESSION_KEY, queryFn: skipToken }).data;
}

/** Undefined with one cluster. */
export function useClusterNames(): string[] | undefined {
  return useSession()?.connected?.map(({ name }) => name);
}

/** What the page is about: the one cluster, the chosen one, or `3 clusters`. */
export function useScopeName(): string | undefined {
  const session = useSession();
  const chosen = useViewParam('cluster');
  if (!session?.connected) return session?.cluster;
  return session.connected.find(({ name }) => name === chosen)?.name ?? plural(session.connected.length, 'cluster');
}

/** A dump and a recording have no deleted jobs. */
export function useHasHistory(): boolean {
  const source = useSession()?.source;
  return source === 'cluster' || source === 'sandbox';
}
