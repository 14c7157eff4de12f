import { Component, memo, type ReactNode, useEffect, useRef } from 'react';
import { JobPanel } from '@/components/job/JobPanel';
import { Button } from '@/components/ui/Button';
import { ErrorState } from '@/components/ui/states';
import type { ActionName } from '@/lib/api/actions';
import { showJob } from '@/lib/browser/view';

function close(): void {
  showJob(undefined);
}

/** An error in one job's panel must not break the list. */
class PanelBoundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    if (this.state.error === undefined) return this.props.children;
    return (
      <div className="flex flex-col items-center">
        <ErrorState title="This job could not be shown" error={this.state.error} />
        <Button onClick={close}>Back to the list</Button>
      </div>
    );
  }
}

interface Props {
  id: string;
  /** What it shows is not current. */
  behind: boolean;
  onAction(id: string, action: ActionName, override?: boolean): void;
}

export const SidePanel = memo(function SidePanel({ id, behind, onAction }: Props): ReactNode {
  const panel = useRef<HTMLDivElement>(null);
  // On a narrow screen the panel covers the row that had the focus.
  useEffect(() => {
    if (matchMedia('(width < 64rem)').matches) panel.current?.focus();
  }, []);
  return (
    <div
      ref={panel}
      tabIndex={-1}
      data-side-panel
      className="flex min-w-0 flex-col bg-canvas outline-none max-lg:absolute max-lg:inset-0 max-lg:z-20 lg:w-[min(66%,68rem)] lg:shrink-0 lg:border-l lg:border-line-strong"
    >
      <PanelBoundary key={id}>
        <JobPanel
          id={id}
          behind={behind}
          onClose={close}
          onAction={(action, options) => onAction(id, action, options?.override)}
        />
      </PanelBoundary>
    </div>
  );
});
