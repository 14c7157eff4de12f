import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { CopyButton } from '@/components/ui/CopyButton';
import { cx } from '@/components/ui/cx';
import { Icon, type IconName } from '@/components/ui/Icon';
import type { Session } from '@/lib/api/stream';
import { type Embedding, shareableUrl } from '@/lib/browser/embedding';
import { useScopeName, useSession } from '@/lib/browser/session';
import { applyTheme, currentTheme, THEMES } from '@/lib/browser/theme';
import { toggleView, useViewParam } from '@/lib/browser/view';

const SOURCES: Record<Session['source'], { word: string; meaning: string }> = {
  cluster: { word: 'Cluster', meaning: 'A Kubernetes cluster.' },
  sandbox: { word: 'Sandbox', meaning: 'A temporary control plane on this machine. Nothing real runs here.' },
  recorded: { word: 'Recording', meaning: 'Example jobs, because no cluster was found and the sandbox could not start.' },
  file: { word: 'File', meaning: 'A dump, judged at one moment.' },
};

/** A phone has room only for the cluster's name. */
const CHIP = 'shrink-0 rounded border px-1.5 text-xs leading-5 text-muted max-sm:hidden';

export function ClusterName(): ReactNode {
  const session = useSession();
  const name = useScopeName();
  if (!session) return null;
  const { word, meaning } = SOURCES[session.source];
  return (
    <p data-testid="cluster" className="flex min-w-0 items-center gap-2">
      {word.toLowerCase() !== name && !(session.connected && session.source === 'cluster') && (
        <span title={meaning} className={CHIP}>
          {word}
        </span>
      )}
      <span
        title={session.connected?.map((cluster) => cluster.name).join(', ') ?? `${name}. ${meaning}`}
        className="truncate font-medium"
      >
        {name}
      </span>
      {session.clusters && session.clusters.length > 0 && (
        <select
          aria-label="Go to another cluster"
          value=""
          onChange={(event) => window.open(event.target.value, '_top', 'noreferrer')}
          className="field w-32 min-w-0 text-muted"
        >
          <option value="">Other clusters</option>
          {session.clusters.map(({ name, url }) => (
            <option key={name} value={url}>
              {name}
            </option>
          ))}
        </select>
      )}
      {session.readOnly && <span className={CHIP}>Read-only</span>}
    </p>
  );
}

const THEME_ICONS = { system: 'monitor', light: 'sun', dark: 'moon' } as const;

function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(currentTheme);
  const next = THEMES[THEMES.indexOf(theme) + 1] ?? 'system';
  const label = `Theme: ${theme}. Switch to ${next}`;
  function change(): void {
    applyTheme(next);
    setTheme(next);
  }
  return (
    <Button variant="ghost" size="icon" aria-label={label} title={label} onClick={change}>
      <Icon name={THEME_ICONS[theme]} size={15} />
    </Button>
  );
}

/** A phone has room only for the icon. */
function ViewButton({
  view,
  icon,
  label,
  title,
}: {
  view: 'capacity' | 'report';
  icon: IconName;
  label: string;
  title?: string;
}): ReactNode {
  return (
    <Button
      variant="ghost"
      aria-pressed={useViewParam('view') === view}
      title={title}
      className="max-sm:px-2"
      onClick={() => toggleView(view)}
    >
      <Icon name={icon} size={15} className="sm:hidden" />
      <span className="max-sm:sr-only">{label}</span>
    </Button>
  );
}

export function Tools({ embedding, onHelp }: { embedding: Embedding; onHelp(): void }): ReactNode {
  const source = useSession()?.source;
  return (
    <div className="flex shrink-0 items-center">
      {source && <ViewButton view="capacity" icon="gauge" label="Capacity" title="GPUs and queues (q)" />}
      {(source === 'cluster' || source === 'sandbox') && <ViewButton view="report" icon="chart" label="Report" />}
      <CopyButton variant="ghost" size="icon" icon="link" label="Copy a link to this view" text={() => shareableUrl(embedding)} />
      <ThemeSwitch />
      <Button variant="ghost" size="icon" aria-label="Help" title="Help (?)" onClick={onHelp}>
        <Icon name="question" size={15} />
      </Button>
    </div>
  );
}

export function Header({ children }: { children: ReactNode }): ReactNode {
  const session = useSession();
  return (
    <header className="flex h-11 shrink-0 items-center gap-0.5 border-b pr-2 pl-4 sm:gap-3">
      <h1
        className={cx(
          'flex shrink-0 items-center gap-2 text-base font-semibold tracking-tight max-sm:mr-1.5',
          session && 'sm:border-r sm:pr-3',
        )}
      >
        {/* eslint-disable-next-line @next/next/no-img-element -- next/image allows no relative URL. */}
        <img src="icon.svg" alt="" width={20} height={20} />
        <span className="max-sm:sr-only">Trainwatch</span>
      </h1>
      <ClusterName />
      <span className="ml-auto truncate text-muted max-md:invisible max-md:w-0">
        {session?.auth === 'header' && session.user}
      </span>
      {children}
    </header>
  );
}
