import type { ReactNode } from 'react';
import { Section } from '@/components/ui/Modal';
import { FIELD_NAMES } from '@/lib/judge/triage/search/fields';
import { joined } from '@/lib/util/words';

const EXAMPLES = {
  'sft-worker-3': 'A job, pod or node',
  '"out of memory"': 'These words',
  'team=vision': 'A field or label',
  'state=failed,hung': 'Either value',
  '-namespace=test*': 'All other jobs',
};

export function SearchHelp(): ReactNode {
  return (
    <Section title="Search">
      <dl className="grid gap-x-10 sm:grid-cols-2">
        {Object.entries(EXAMPLES).map(([query, finds]) => (
          <div key={query} className="flex items-center justify-between gap-2 py-0.5">
            <dt>{finds}</dt>
            <dd className="font-mono text-xs">{query}</dd>
          </div>
        ))}
      </dl>
      <p className="mt-1 text-muted">The fields are {joined(FIELD_NAMES)}.</p>
    </Section>
  );
}
