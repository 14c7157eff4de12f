import type { ReactNode } from 'react';
import type { FindingCode } from '@/lib/api/findings';

/** A finding's code, linked to its entry in the manual. */
export function FindingLink({ code }: { code: FindingCode }): ReactNode {
  return (
    <a href={`findings.html#${code}`} target="_blank" rel="noreferrer" className="link font-mono text-xs">
      {code}
    </a>
  );
}
