import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { App } from '@/components/shell/App';
import { OPEN_STREAM_EARLY } from '@/lib/browser/early-stream';

export default async function Page(): Promise<ReactNode> {
  const nonce = (await headers()).get('x-nonce') ?? undefined;
  return (
    <>
      <script nonce={nonce} suppressHydrationWarning dangerouslySetInnerHTML={{ __html: OPEN_STREAM_EARLY }} />
      <App />
    </>
  );
}
