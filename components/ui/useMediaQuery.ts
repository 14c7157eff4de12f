import { useCallback, useSyncExternalStore } from 'react';

/** The same limit as the variant `short` in globals.css. */
export const SHORT_SCREEN = '(height < 30rem)';

export function useMediaQuery(query: string): boolean {
  const subscribe = useCallback(
    (listener: () => void) => {
      const media = matchMedia(query);
      media.addEventListener('change', listener);
      return () => media.removeEventListener('change', listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}
