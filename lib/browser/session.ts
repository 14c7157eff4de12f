import { skipToken, useQuery } from '@tanstack/react-query';
import type { Session } from '@/lib/api/stream';

export const SESSION_KEY = ['session'] as const;

/** The stream fills this in. It is undefined until the first connection, and after signing out. */
export function useSession(): Session | undefined {
  return useQuery<Session>({ queryKey: SESSION_KEY, queryFn: skipToken }).data;
}
