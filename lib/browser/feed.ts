import type { QueryClient } from '@tanstack/react-query';
import { jobId, parseJobId } from '@/lib/api/paths';
import type { StreamEvents, Sync } from '@/lib/api/stream';
import { signedOut } from './api';
import { freezeClock, setServerTime } from './clock';
import { createStreamClient, type Link, type StreamEvent } from './stream-client';
import { applyChanges, type JobsById, replaceJobs } from './jobs-cache';
import { SESSION_KEY } from './session';

/** One cache entry, so that a render never pairs old jobs with a new "live". */
export interface JobList {
  link: Link;
  sync?: Sync;
  jobs?: JobsById;
}

export interface Feed {
  reconnect(): void;
  stop(): void;
}

export const NO_LIST: JobList = { link: { state: 'connecting' } };

export function listKey(namespace: string | undefined): readonly unknown[] {
  return ['list', namespace ?? null];
}

const BATCH_MS = 400;

function withoutOrphans(id: string): string {
  const job = parseJobId(id);
  return job ? jobId({ ...job, orphans: false }) : id;
}

/** Opens the tab's one stream, and writes its events to the cache. */
export function startFeed(client: QueryClient, namespace: string | undefined): Feed {
  let list = NO_LIST;
  let waiting: StreamEvents['changes'][] = [];
  let batchTimer: ReturnType<typeof setTimeout> | undefined;

  function publish(change: Partial<JobList>): void {
    list = { ...list, ...change };
    client.setQueryData(listKey(namespace), list);
  }

  /** The first change shows at once; those that follow it closely share one render. */
  function flush(): void {
    clearTimeout(batchTimer);
    batchTimer = undefined;
    if (waiting.length === 0) return;
    if (list.jobs) publish({ jobs: applyChanges(list.jobs, waiting) });
    waiting = [];
    batchTimer = setTimeout(flush, BATCH_MS);
  }

  function onEvent({ name, data }: StreamEvent): void {
    if (name === 'session') {
      setServerTime(data);
      client.setQueryData(SESSION_KEY, data);
    } else if (name === 'heartbeat' && data.now) {
      setServerTime(data);
    } else if (name === 'jobs') {
      waiting = [];
      freezeClock(data.sync.state === 'snapshot' ? data.sync.since : undefined);
      publish({ jobs: replaceJobs(list.jobs, data.jobs), sync: data.sync });
      void client.invalidateQueries({ queryKey: ['job'] });
    } else if (name === 'changes') {
      waiting.push(data);
      if (data.removed.length > 0) void client.invalidateQueries({ queryKey: ['history'] }, { cancelRefetch: false });
      if (batchTimer === undefined) flush();
    } else if (name === 'sync') {
      flush();
      publish({ sync: data });
      // A job's view says whether its cluster is live, and a link without a cluster may now have one meaning.
      if (data.clusters) void client.invalidateQueries({ queryKey: ['job'] });
    } else if (name === 'touched') {
      // A job's id also stands for its orphans, while there is no such job.
      const ids = new Set(data.ids.flatMap((id) => [id, withoutOrphans(id)]));
      for (const id of ids) if (client.getQueryState(['job', id])) refreshJob(client, id);
    }
  }

  function onLink(link: Link): void {
    if (link.state !== 'signed-out' && link.state !== 'forbidden') return publish({ link });
    publish({ link, jobs: undefined, sync: undefined });
    void client.resetQueries({ queryKey: SESSION_KEY });
    client.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'list' && queryKey[0] !== SESSION_KEY[0] });
  }

  // The stream names no job, so opening one needs no new stream.
  const query = new URLSearchParams({ ...(namespace && { namespace }), touched: 'true', deltas: 'true' });
  const stream = createStreamClient(`api/stream?${query}`, onEvent, onLink);

  /** Over HTTP/1.1 a browser has six connections to an origin, for all its tabs together. */
  function connectIfVisible(): void {
    if (document.visibilityState === 'visible') return stream.open();
    stream.close();
    if (list.link.state === 'open') publish({ link: { state: 'connecting' } });
  }

  const stopListening = signedOut.subscribe(() => {
    // Another request got the 401 first. A stream stays open after its login ends, so close it too.
    if (list.link.state !== 'open') return;
    onLink({ state: 'signed-out' });
    connectIfVisible();
  });
  document.addEventListener('visibilitychange', connectIfVisible);
  window.addEventListener('online', connectIfVisible);
  connectIfVisible();

  return {
    reconnect: connectIfVisible,
    stop() {
      stream.close();
      stopListening();
      clearTimeout(batchTimer);
      document.removeEventListener('visibilitychange', connectIfVisible);
      window.removeEventListener('online', connectIfVisible);
      client.setQueryData(listKey(namespace), NO_LIST);
    },
  };
}

const awaitingRefresh = new Set<string>();

/** Waits for a read in progress. If it were cancelled, a large job that changes faster than it loads would never show. */
export function refreshJob(client: QueryClient, id: string): void {
  if (awaitingRefresh.has(id)) return;
  const filter = { queryKey: ['job', id], exact: true };
  const underWay = client.isFetching(filter) > 0 ? client.getQueryCache().find(filter)?.promise : undefined;
  awaitingRefresh.add(id);
  void Promise.allSettled([underWay]).then(() => {
    awaitingRefresh.delete(id);
    return client.invalidateQueries({ queryKey: ['job', id] });
  });
}
