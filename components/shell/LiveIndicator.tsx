import type { ReactNode } from 'react';
import { Icon, type IconName } from '@/components/ui/Icon';
import { RelativeTime } from '@/components/ui/RelativeTime';
import type { JobList } from '@/lib/browser/feed';
import { type Freshness, freshnessOf, outdatedSince } from '@/lib/browser/job-list';

const LOOKS: Record<Freshness, { word: string; icon: IconName; look: string }> = {
  live: { word: 'Live', icon: 'dot', look: 'text-ok' },
  connecting: { word: 'Connecting', icon: 'spinner', look: 'bg-hover text-muted' },
  syncing: { word: 'Syncing', icon: 'spinner', look: 'bg-accent-soft text-accent' },
  snapshot: { word: 'Snapshot', icon: 'file', look: 'bg-accent-soft text-accent' },
  stale: { word: 'Stale', icon: 'clock', look: 'bg-warn text-canvas' },
  disconnected: { word: 'Disconnected', icon: 'unplugged', look: 'bg-danger text-canvas' },
  'signed-out': { word: 'Signed out', icon: 'lock', look: 'bg-ink text-canvas' },
  forbidden: { word: 'Not allowed', icon: 'lock', look: 'bg-warn-soft text-warn' },
};

export function LiveIndicator({ list }: { list: JobList }): ReactNode {
  const { word, icon, look } = LOOKS[freshnessOf(list)];
  return (
    <p className={`flex h-6 shrink-0 items-center gap-1 rounded-full pr-2.5 pl-2 text-xs font-medium ${look}`}>
      <Icon name={icon} />
      <span role="status" data-testid="freshness">
        {word}
      </span>
      <RelativeTime time={outdatedSince(list)} />
    </p>
  );
}
