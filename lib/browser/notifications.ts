// Shows the browser's notifications. A hidden tab closes its stream, so one tab keeps a stream of its own for all of them.
import { useEffect } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { Sync } from '@/lib/api/stream';
import { clusterOf } from '@/lib/judge/triage/clusters';
import { patienceFor } from '@/lib/judge/triage/needs-person';
import { now, setServerTime } from './clock';
import { applyChanges, replaceJobs, type JobsById } from './jobs-cache';
import { knownOf, noticeOf, type Known, type Notice } from './notices';
import { hasWish, isWishedFor, setWish, useIsNotified, wishesKey } from './notification-wishes';
import { createStreamClient, type StreamEvent } from './stream-client';
import { showJob } from './view';

function show({ id }: JobSummary, { title, body }: Notice): void {
  const notification = new Notification(title, { body });
  notification.onclick = () => {
    window.focus();
    showJob(id);
    notification.close();
  };
}

/** Returns the way to stop. */
function watch(): () => void {
  let jobs: JobsById = new Map();
  /** The clusters that are live, each with the time since when, on its own clock. With one cluster, its name is undefined. */
  let liveSince = new Map<string | undefined, number>();
  /** What a cluster's first live rows show is old. */
  const everLive = new Set<string | undefined>();
  const known = new Map<string, Known>();
  /** The rows that have changed, with when they first did. */
  const changed = new Map<string, number>();

  function review(job: JobSummary): void {
    const connectedAt = liveSince.get(clusterOf(job));
    if (connectedAt === undefined) return;
    const earlier = known.get(job.id);
    const own: Known =
      earlier && earlier.createdAt === job.createdAt
        ? earlier
        : { createdAt: job.createdAt, state: 'Unknown', findings: new Map() };
    known.set(job.id, own);
    changed.delete(job.id);
    const notice = noticeOf(job, own, now(job.cluster), connectedAt);
    if (notice && isWishedFor(job)) show(job, notice);
  }

  function reviewChanged(): void {
    for (const [id, since] of changed) {
      const job = jobs.get(id);
      if (!job) changed.delete(id);
      else if (!job.diagnosis?.logsPending || now() - since > patienceFor(job)) review(job);
    }
  }

  function onSync(sync: Sync): void {
    const live = (sync.clusters ?? [{ ...sync, name: undefined }]).filter(({ state }) => state === 'live');
    liveSince = new Map(live.map(({ name }) => [name, liveSince.get(name) ?? now(name)]));
    for (const { name } of live.filter((cluster) => !everLive.has(cluster.name))) {
      everLive.add(name);
      for (const job of jobs.values()) if (clusterOf(job) === name) known.set(job.id, knownOf(job, now(name)));
    }
  }

  /** For a job that is being deleted. Its failure may still be waiting for its logs. */
  function stopWaiting(job: JobSummary | undefined): void {
    if (job && changed.has(job.id)) review(job);
  }

  /** A MultiKueue job's row moves from the manager to the worker and back, and is still the same job. */
  function forget(id: string, gone: JobSummary | undefined): void {
    stopWaiting(gone);
    const heir =
      gone?.multiKueue && (gone.multiKueue.other ?? [...jobs.values()].find((job) => job.multiKueue?.other === id)?.id);
    const earlier = known.get(id);
    known.delete(id);
    if (heir && earlier && jobs.has(heir)) known.set(heir, { ...earlier, createdAt: jobs.get(heir)?.createdAt });
    if (!hasWish({ job: id })) return;
    if (heir) setWish({ job: heir }, true);
    setWish({ job: id }, false);
  }

  /** A hidden tab's timers are slowed down, so the heartbeat ends the wait for logs. */
  function onEvent({ name, data }: StreamEvent): void {
    let ids: string[] = [];
    if (name === 'jobs') {
      jobs = replaceJobs(jobs, data.jobs);
      ids = [...jobs.keys()];
      liveSince.clear();
      onSync(data.sync);
    } else if (name === 'changes') {
      const before = jobs;
      jobs = applyChanges(jobs, [data]);
      for (const id of data.removed) forget(id, before.get(id));
      ids = [...data.updated.map(({ id }) => id), ...(data.deltas ?? []).map(([id]) => id)];
      for (const id of ids) if (jobs.get(id)?.deletionAt) stopWaiting(before.get(id));
    } else if (name === 'session') {
      setServerTime(data);
    } else if (name === 'sync') {
      onSync(data);
    }
    for (const id of ids) if (!changed.has(id)) changed.set(id, now());
    reviewChanged();
  }

  const stream = createStreamClient('api/stream?deltas=true', onEvent, ({ state }) => state === 'open' || liveSince.clear());
  stream.open();
  return stream.close;
}

/** Call it once in a page. The lock passes to another tab when this one closes. */
export function useNotifications(): void {
  const isWanted = useIsNotified();
  useEffect(() => {
    if (!isWanted) return;
    const stop = new AbortController();
    const { signal } = stop;
    const lead = (): Promise<unknown> | undefined =>
      signal.aborted ? undefined : new Promise((resolve) => signal.addEventListener('abort', resolve)).finally(watch());
    // It rejects when it is stopped while it still waits for the lock.
    navigator.locks.request(wishesKey(), { signal }, lead).catch(() => {});
    return () => stop.abort();
  }, [isWanted]);
}
