import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon, type IconName } from '@/components/ui/Icon';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { ClusterContext } from '@/lib/browser/clock';
import type { JobList } from '@/lib/browser/feed';
import { type Freshness, freshnessOf, isPartlyCurrent, laggingIn, outdatedSince } from '@/lib/browser/job-list';
import { shortName } from '@/lib/judge/triage/clusters';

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
  const freshness = freshnessOf(list);
  const { word, icon, look } = LOOKS[freshness];
  const lagging = laggingIn(list).filter(({ state }) => state === freshness);
  const [first] = lagging;
  // The other clusters are live, so it is said of these alone, and less loudly.
  const isPartial = first !== undefined && isPartlyCurrent(list);
  const names = lagging.map(({ name }) => name);
  const since = names.length === 1 ? first?.since : isPartial ? undefined : outdatedSince(list);
  return (
    <p
      title={isPartial ? names.join(', ') : undefined}
      className={cx(
        'flex h-6 shrink-0 items-center gap-1 rounded-full pr-2.5 pl-2 text-xs font-medium',
        isPartial && freshness === 'stale' ? 'bg-warn-soft text-warn' : look,
      )}
    >
      <Icon name={icon} />
      <span role="status" data-testid="freshness">
        {word}
        {isPartial && (
          <span className="max-md:sr-only">: {names.length > 1 ? `${names.length} clusters` : shortName(first.name)}</span>
        )}
      </span>
      <ClusterContext value={first?.name}>
        <RelativeTime time={since} className={cx(isPartial && 'ml-1 font-normal max-md:hidden')} />
      </ClusterContext>
    </p>
  );
}
