import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { DeletedPane } from '@/components/history/DeletedPane';
import { ListPane } from '@/components/list/ListPane';
import { Button } from '@/components/ui/Button';
import { Forbidden, Placeholder } from '@/components/ui/states';
import type { ActionName } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import type { Embedding } from '@/lib/browser/embedding';
import { useKeptFocus } from '@/lib/browser/focus';
import { freshnessOf, isCurrent, listIn, useJobList } from '@/lib/browser/job-list';
import { useNotifications } from '@/lib/browser/notifications';
import { useScopeName, useSession } from '@/lib/browser/session';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { setView, toggleView, useViewParam } from '@/lib/browser/view';
import { waiterOf } from '@/lib/judge/triage/in-the-way';
import type { BulkAction } from '@/lib/judge/triage/offers';
import { Banners } from './Banners';
import { ClusterName, Header, Tools } from './Header';
import { LiveIndicator } from './LiveIndicator';

type OpenDialog =
  | { kind: 'help' }
  | { kind: 'action'; id: string; action: ActionName; override: boolean }
  | { kind: 'bulk'; action: BulkAction; jobs: JobSummary[] };

export function Dashboard({ embedding }: { embedding: Embedding }): ReactNode {
  const openJob = useViewParam('job');
  const view = useViewParam('view');

  const framed = embedding.mode === 'kubeflow';
  const chosenNamespace = framed ? embedding.namespace : undefined;
  // A link may open a job outside the parent's namespace, and the stream must cover that job.
  const openJobRef = parseJobId(openJob ?? '');
  // So may the jobs that are in another's way.
  const showsWasters = waiterOf(useViewParam('cause')) !== undefined;
  const allNamespaces =
    useViewParam('scope') === 'all' || showsWasters || (openJobRef !== undefined && openJobRef.namespace !== chosenNamespace);
  const namespace = allNamespaces ? undefined : chosenNamespace;
  // One stream has all the clusters, so choosing one needs no new stream.
  const { list: whole, reconnect } = useJobList(namespace);
  const cluster = useViewParam('cluster');
  const list = useMemo(() => listIn(whole, cluster), [whole, cluster]);
  const freshness = freshnessOf(list);
  const session = useSession();
  const scopeName = useScopeName();
  // An alert's link may bring a Prometheus label `cluster` to a server that has only one.
  const mayHaveOneCluster = cluster !== undefined && !session?.connected;
  useEffect(() => {
    if (mayHaveOneCluster && session) setView({ cluster: null });
  }, [mayHaveOneCluster, session]);
  const pane = mayHaveOneCluster ? undefined : view;
  useNotifications();
  useKeptFocus();

  const [dialog, setDialog] = useState<OpenDialog>();
  const shutOut = freshness === 'signed-out' || freshness === 'forbidden';
  if (shutOut && dialog) setDialog(undefined);
  const closeDialog = (): void => setDialog(undefined);
  const showHelp = (): void => setDialog({ kind: 'help' });
  const act = useCallback(
    (id: string, action: ActionName, override = false) => setDialog({ kind: 'action', id, action, override }),
    [],
  );
  useShortcuts({ '?': showHelp, q: () => toggleView('capacity') });

  // The list is what people wait for, so the code of the panel and the dialogs is loaded after it.
  const { data: overlays } = useQuery({
    queryKey: ['overlays'],
    queryFn: () => import('./overlays'),
    enabled: list.link.state !== 'connecting' || (openJob ?? view) !== undefined || dialog !== undefined,
    staleTime: Infinity,
    retry: true,
    retryDelay: 2000,
  });

  const indicator = <LiveIndicator list={list} />;
  const tools = <Tools embedding={embedding} onHelp={showHelp} />;
  const status = (
    <>
      <ClusterName />
      {indicator}
    </>
  );

  return (
    <div className="flex h-dvh flex-col">
      <title>{[!shutOut && openJobRef?.name, openJobRef?.cluster ?? scopeName, 'Trainwatch'].filter(Boolean).join(' · ')}</title>
      {!framed && (
        <Header>
          {indicator}
          {tools}
        </Header>
      )}
      <main className="flex min-h-0 flex-1 flex-col outline-none">
        {framed && <h1 className="sr-only">Training jobs</h1>}
        {freshness === 'signed-out' && (
          <Placeholder icon="lock" role="alert" title="You are signed out" action={<SignIn framed={framed} />}>
            Your login has ended, or never reached Trainwatch. The jobs are hidden until you sign in.
          </Placeholder>
        )}
        {list.link.state === 'forbidden' && (
          <Forbidden title="You are not allowed to see the jobs" action={<Button onClick={reconnect}>Try now</Button>}>
            {list.link.problem} Ask whoever runs Trainwatch for access. This page keeps trying.
          </Forbidden>
        )}
        {!shutOut && (
          <>
            <Banners list={list} onReconnect={reconnect} />
            <div className="relative flex min-h-0 flex-1">
              {pane === 'deleted' && <DeletedPane namespace={namespace} openJob={openJob} />}
              {pane === 'report' && overlays && <overlays.ReportPane namespace={namespace} openJob={openJob} />}
              {pane === 'capacity' && overlays && <overlays.CapacityPane list={list} openJob={openJob} />}
              {view !== 'deleted' && view !== 'report' && view !== 'capacity' && (
                <ListPane
                  list={list}
                  openJob={openJob}
                  frame={framed ? { namespace: chosenNamespace, allNamespaces, status, tools } : undefined}
                  dialogOpen={dialog !== undefined}
                  onAction={act}
                  onBulkAction={(jobs, action) => setDialog({ kind: 'bulk', action, jobs })}
                />
              )}
              {openJob && overlays && (
                <overlays.SidePanel
                  id={openJob}
                  behind={!isCurrent(freshnessOf(listIn(whole, openJobRef?.cluster)))}
                  listed={session?.connected && !openJobRef?.cluster ? list.jobs : undefined}
                  onAction={act}
                />
              )}
            </div>
          </>
        )}
      </main>
      {dialog?.kind === 'help' && overlays && <overlays.HelpDialog onClose={closeDialog} />}
      {dialog?.kind === 'action' && overlays && (
        <overlays.ActionDialog
          id={dialog.id}
          action={dialog.action}
          override={dialog.override}
          rows={whole.jobs}
          onClose={closeDialog}
        />
      )}
      {dialog?.kind === 'bulk' && overlays && (
        <overlays.BulkDialog action={dialog.action} jobs={dialog.jobs} rows={whole.jobs} onClose={closeDialog} />
      )}
    </div>
  );
}

/** A reload meets the gateway's login page, which will not show inside a frame. */
function SignIn({ framed }: { framed: boolean }): ReactNode {
  return (
    <Button variant="primary" onClick={() => (framed ? window.parent : window).location.reload()}>
      Sign in
    </Button>
  );
}
