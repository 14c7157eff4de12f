import { type ReactNode, useLayoutEffect, useState } from 'react';
import { createPacer } from '@/lib/browser/pacer';

const pace = createPacer();

/** Shows its children from the first frame that has room for them, or at once if they are `urgent`. */
export function Paced({ urgent, children }: { urgent: boolean; children: ReactNode }): ReactNode {
  const [isShown, setShown] = useState(false);
  if (urgent && !isShown) setShown(true);
  useLayoutEffect(() => pace(() => setShown(true)), []);
  return isShown && children;
}
