'use client';

import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Loading } from '@/components/ui/states';
import { useEmbedding } from '@/lib/browser/embedding';
import { Dashboard } from './Dashboard';

function createClient(): QueryClient {
  // The stream says when to read again. A laptop that is offline still reaches a server on its own loopback.
  const queries = {
    retry: false,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    networkMode: 'always',
    gcTime: 30_000,
  } as const;
  return new QueryClient({ defaultOptions: { queries } });
}

export function App(): ReactNode {
  const [client] = useState(createClient);
  const embedding = useEmbedding();
  return (
    <QueryClientProvider client={client}>
      {embedding.mode === 'unknown' ? (
        <main>
          <title>Trainwatch</title>
          <h1 className="sr-only">Trainwatch</h1>
          <Loading>Connecting…</Loading>
        </main>
      ) : (
        <Dashboard embedding={embedding} />
      )}
    </QueryClientProvider>
  );
}
