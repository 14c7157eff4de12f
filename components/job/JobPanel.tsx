import { Tabs } from '@base-ui/react/tabs';
import { useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { idIn, jobUrl, parseJobId, splitId } from '@/lib/api/paths';
import type { OnAction } from '@/lib/browser/actions';
import { getJson, httpStatusOf, isMissing, RequestError } from '@/lib/browser/api';
import { followJob, LARGE_JOB_PODS } from '@/lib/browser/job-stream';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { closeJob, setView, useViewParam } from '@/lib/browser/view';
import { clusterOf } from '@/lib/judge/triage/clusters';
import { describeFreeing } from '@/lib/judge/triage/trouble';
import { PastNotice } from '../history/PastNotice';
import { readLastRecord, readRecord, RECHECK_MS } from '../history/records';
import { Button } from '../ui/Button';
import { cx } from '../ui/cx';
import { Kbd } from '../ui/Kbd';
import { Callout, ErrorState, Loading, Placeholder } from '../ui/states';
import { JobActions } from './JobActions';
import { JobEvents } from './JobEvents';
import { JobHeader } from './JobHeader';
import { JobYaml } from './JobYaml';
import { ReplicaGrid } from './grid/ReplicaGrid';
import { JobLogs } from './logs/JobLogs';
import { Overview } from './overview/Overview';
import { ReclaimNotice } from './ReclaimNotice';
import { showTab, tabId, type TabName, TABS, useTab } from './tabs';
import { Timeline } from './timeline/Timeline';
import { WhichCluster } from './WhichCluster';

const VIEWS: Record<TabName, (props: { job: JobDetail }) => ReactNode> = {
  overview: Overview,
  timeline: Timeline,
  replicas: ReplicaGrid,
  logs: JobLogs,
  events: JobEvents,
  yaml: JobYaml,
};

const hasCode = (error: unknown, code: string): boolean => error instanceof RequestError && error.code === code;

/** Asking again would get the same answer, and what was read before must no longer show. */
const isRefusal = (error: unknown): boolean =>
  isMissing(error) || hasCode(error, 'no-such-cluster') || [400, 401, 403, 409].includes(httpStatusOf(error));

const isSyncing = (error: unknown): boolean => hasCode(error, 'syncing');

/** The link to a job that is gone leads to its record. A link that names a run opens it live for as long as it is in the cluster. */
async function readJob(id: string, run: string | undefined, signal: AbortSignal): Promise<JobDetail> {
  const ref = parseJobId(id);
  if (!ref) throw new RequestError('The address must name a job as NAMESPACE/RESOURCE/NAME.', 400, 'bad-request');
  try {
    const live = await getJson<JobDetail>(jobUrl(ref), signal);
    if (!run || live.uid === run) return live;
  } catch (error) {
    if (!isMissing(error)) throw error;
    if (!run) return (await readLastRecord(id, signal)) ?? Promise.reject(error);
  }
  return readRecord(id, run, signal);
}

function Unread({ error, onRetry }: { error: Error; onRetry(): void }): ReactNode {
  if (isSyncing(error)) return <Loading>Waiting until the cluster is read…</Loading>;
  const back = <Button onClick={() => closeJob()}>Back to the list</Button>;
  if (isMissing(error)) {
    return (
      <Placeholder icon="gone" role="status" title="This job is gone" action={back}>
        Trainwatch has no such job, no pods left from one and no record of one that you can see.
      </Placeholder>
    );
  }
  if (httpStatusOf(error) === 400 || hasCode(error, 'no-such-cluster')) {
    return (
      <Placeholder icon="question" role="status" title="This link names no job" action={back}>
        {error.message}
      </Placeholder>
    );
  }
  return <ErrorState title="The job could not be read" error={error} onRetry={onRetry} />;
}

export interface JobPanelProps {
  id: string;
  /** What the page has of the job's cluster is not current. */
  behind: boolean;
  /** The rows, while there are several clusters and `id` names none. */
  listed?: JobsById;
  onAction: OnAction;
}

export function JobPanel({ id, behind, listed, onAction }: JobPanelProps): ReactNode {
  const run = useViewParam('run');
  const client = useQueryClient();
  const [isFollowed, setFollowed] = useState(false);
  const { data, error, refetch } = useQuery({
    enabled: !isFollowed,
    queryKey: run ? ['job', id, 'run', run] : ['job', id],
    queryFn: ({ signal }) => readJob(id, run, signal),
    retry: (failures, cause) => failures < 2 && !isRefusal(cause),
    refetchInterval: ({ state }) => state.data !== undefined && isPast(state.data) && RECHECK_MS,
    // Only the open job is kept current, so a closed one must not come back from the cache.
    gcTime: 0,
  });
  // The stream never names a job that does not exist, so read again when the first sync ends.
  const isOverdue = isSyncing(error) && !behind;
  useEffect(() => {
    if (isOverdue) void refetch();
  }, [isOverdue, refetch]);
  const job = isRefusal(error) ? undefined : data;
  const past = job && isPast(job) ? job : undefined;
  const isLiveRun = run !== undefined && job !== undefined && !past;
  useEffect(() => {
    if (isLiveRun) setView({ run: null });
  }, [isLiveRun]);
  // The stream names a job with its cluster if there are several, and else without. A link may be from before that changed.
  const ownId = job ? idIn(clusterOf(job), splitId(id).id) : id;
  useEffect(() => {
    if (ownId !== id) setView({ job: ownId });
  }, [ownId, id]);
  const isLarge = job !== undefined && !past && job.pods.length >= LARGE_JOB_PODS;
  useEffect(() => {
    const ref = isLarge ? parseJobId(id) : undefined;
    return ref && followJob(client, ref, setFollowed);
  }, [client, id, isLarge]);
  const outdated = behind || error !== null || job?.stale === true;
  // As in the list, data that is not current must not look healthy. The warning that says so keeps its colour.
  const faded = outdated && 'grayscale';
  const tab = useTab();
  const View = VIEWS[tab];
  useShortcuts(Object.fromEntries(TABS.map(({ name, key }) => [key, () => showTab(name)])));

  return (
    <section aria-label="Job" className="@container flex size-full min-h-0 min-w-0 flex-col bg-canvas">
      <div className={cx(faded)}>
        <JobHeader id={id} job={job} outdated={outdated} />
        {job && !past && <JobActions key={id} job={job} outdated={outdated} onAction={onAction} />}
      </div>
      {!job && !error && <Loading>Reading the job…</Loading>}
      {!job &&
        error &&
        (hasCode(error, 'ambiguous') ? <WhichCluster id={id} listed={listed} /> : <Unread error={error} onRetry={refetch} />)}
      {job && (
        <>
          <div className="grid gap-2 px-4 pb-2 empty:hidden">
            {past && <PastNotice job={past} />}
            {error && (
              <Callout tone="warn" icon="unplugged" role="alert">
                <b className="font-semibold">This may be out of date.</b> {error.message}{' '}
                <button type="button" className="link" onClick={() => refetch()}>
                  Try again
                </button>
              </Callout>
            )}
            {job.stale && !past && (
              <Callout tone="warn" icon="clock">
                <b className="font-semibold">{job.cluster} is not live.</b> This is the job as it was last seen.
              </Callout>
            )}
            {!past && <ReclaimNotice job={job} onAction={onAction} />}
            {job.beingFreed && <Callout tone="info">{describeFreeing(job)}</Callout>}
            {job.error && (
              <Callout tone="warn">
                <b className="font-semibold">Not judged, so not known to be healthy.</b> {job.error}
              </Callout>
            )}
          </div>
          <Tabs.Root
            value={tab}
            onValueChange={(name: TabName) => showTab(name)}
            className={cx('flex min-h-0 flex-1 flex-col', faded)}
          >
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
              key={`${id} ${past?.uid} ${tab}`}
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
