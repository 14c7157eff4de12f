import { Tabs } from '@base-ui/react/tabs';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { jobUrl, parseJobId } from '@/lib/api/paths';
import { ApiError, getJson } from '@/lib/browser/api';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { Button } from '../ui/Button';
import { Kbd } from '../ui/Kbd';
import { Callout, ErrorState, Loading, Placeholder } from '../ui/states';
import { JobActions, type OnAction } from './JobActions';
import { JobEvents } from './JobEvents';
import { JobHeader } from './JobHeader';
import { JobYaml } from './JobYaml';
import { ReplicaGrid } from './grid/ReplicaGrid';
import { JobLogs } from './logs/JobLogs';
import { Overview } from './overview/Overview';
import { showTab, tabId, type TabName, TABS, useTab } from './tabs';
import { Timeline } from './timeline/Timeline';

const VIEWS: Record<TabName, (props: { job: JobDetail }) => ReactNode> = {
  overview: Overview,
  timeline: Timeline,
  replicas: ReplicaGrid,
  logs: JobLogs,
  events: JobEvents,
  yaml: JobYaml,
};

const statusOf = (error: unknown): number => (error instanceof ApiError ? error.status : 0);
/** Asking again would get the same answer, and what was read before must no longer show. */
const isRefusal = (error: unknown): boolean => [400, 401, 403, 404].includes(statusOf(error));

async function readJob(id: string, signal: AbortSignal): Promise<JobDetail> {
  const ref = parseJobId(id);
  if (!ref) throw new ApiError('The address must name a job as NAMESPACE/RESOURCE/NAME.', 400, 'bad-request');
  return getJson<JobDetail>(jobUrl(ref), signal);
}

export function JobPanel({ id, onClose, onAction }: { id: string; onClose(): void; onAction: OnAction }): ReactNode {
  const { data, error, refetch } = useQuery({
    queryKey: ['job', id],
    queryFn: ({ signal }) => readJob(id, signal),
    retry: (failures, cause) => failures < 2 && !isRefusal(cause),
    // Only the open job is kept current, so a closed one must not come back from the cache.
    gcTime: 0,
  });
  const job = isRefusal(error) ? undefined : data;
  const tab = useTab();
  const View = VIEWS[tab];
  useShortcuts(Object.fromEntries(TABS.map(({ name, key }) => [key, () => showTab(name)])));

  return (
    <section aria-label="Job" className="@container flex size-full min-h-0 min-w-0 flex-col bg-canvas">
      <JobHeader id={id} job={job} onClose={onClose} />
      {!job && !error && <Loading>Reading the job…</Loading>}
      {statusOf(error) === 404 && (
        <Placeholder
          icon="gone"
          role="status"
          title="This job is gone"
          action={<Button onClick={onClose}>Back to the list</Button>}
        >
          The cluster has no job of this name that you can see, and no pods left from one.
        </Placeholder>
      )}
      {!job && error && statusOf(error) !== 404 && (
        <ErrorState title="The job could not be read" error={error} onRetry={refetch} />
      )}
      {job && (
        <>
          <JobActions key={id} job={job} onAction={onAction} />
          <div className="grid gap-2 px-4 pb-2 empty:hidden">
            {error && (
              <Callout tone="warn" icon="unplugged" role="alert">
                <b className="font-semibold">This may be out of date.</b> {error.message}{' '}
                <button type="button" className="link" onClick={() => refetch()}>
                  Try again
                </button>
              </Callout>
            )}
            {job.error && (
              <Callout tone="warn">
                <b className="font-semibold">Not judged, so not known to be healthy.</b> {job.error}
              </Callout>
            )}
          </div>
          <Tabs.Root value={tab} onValueChange={(name: TabName) => showTab(name)} className="flex min-h-0 flex-1 flex-col">
            <Tabs.List activateOnFocus aria-label="Views of the job" className="flex shrink-0 overflow-x-auto border-b px-2">
              {TABS.map(({ name, label, key }) => (
                <Tabs.Tab
                  key={name}
                  id={tabId(name)}
                  value={name}
                  aria-keyshortcuts={key}
                  className="flex h-9 items-center gap-1.5 border-b-2 border-transparent px-1.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-accent aria-selected:text-ink @md:px-2.5"
                >
                  {label}
                  <Kbd hint className="@max-xl:hidden">
                    {key}
                  </Kbd>
                </Tabs.Tab>
              ))}
            </Tabs.List>
            <Tabs.Panel
              key={`${id} ${tab}`}
              value={tab}
              className="relative flex min-h-0 flex-1 flex-col overflow-y-auto -outline-offset-2"
            >
              <View job={job} />
            </Tabs.Panel>
          </Tabs.Root>
        </>
      )}
    </section>
  );
}
