import { Component, memo, type ReactNode, useEffect, useRef } from 'react';
import { JobPanel, type JobPanelProps } from '@/components/job/JobPanel';
import { Button } from '@/components/ui/Button';
import { ErrorState } from '@/components/ui/states';
import { splitId } from '@/lib/api/paths';
import { ClusterContext } from '@/lib/browser/clock';
import { closeJob } from '@/lib/browser/view';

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
        <Button onClick={() => closeJob()}>Back to the list</Button>
      </div>
    );
  }
}

export const SidePanel = memo(function SidePanel(props: JobPanelProps): ReactNode {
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
      <PanelBoundary key={props.id}>
        <ClusterContext value={splitId(props.id).cluster}>
          <JobPanel {...props} />
        </ClusterContext>
      </PanelBoundary>
    </div>
  );
});
