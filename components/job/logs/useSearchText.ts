import { useEffect, useState } from 'react';
import { setView, viewParam } from '@/lib/browser/view';

const SETTLE_MS = 300;

/** The search, copied to the address once typing pauses: browsers limit how often a page may rewrite it. */
export function useSearchText(): [string, (text: string) => void] {
  const [text, setText] = useState(() => viewParam('logSearch') ?? '');
  useEffect(() => {
    const timer = setTimeout(() => setView({ logSearch: text }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return [text, setText];
}
