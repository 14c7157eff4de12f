// Shows the browser's notifications. A hidden tab closes its stream, so one tab keeps a stream of its own for all of them.
import { useEffect } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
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
  let isLive = false;
  let connectedAt = 0;
  /** What the first live rows show is old. */
  let known: Map<string, Known> | undefined;
  /** The rows that have changed, with when they first did. */
  const changed = new Map<string, number>();

  function review(all: Map<string, Known>, job: JobSummary): void {
    const earlier = all.get(job.id);
    const own: Known =
      earlier && earlier.createdAt === job.createdAt
        ? earlier
        : { createdAt: job.createdAt, state: 'Unknown', findings: new Map() };
    all.set(job.id, own);
    changed.delete(job.id);
    const notice = noticeOf(job, own, now(), connectedAt);
    if (notice && isWishedFor(job)) show(job, notice);
  }

  function reviewChanged(): void {
    if (!isLive) return;
    known ??= new Map(Array.from(jobs, ([id, job]) => [id, knownOf(job, now())]));
    for (const [id, since] of changed) {
      const job = jobs.get(id);
      if (!job) changed.delete(id);
      else if (!job.diagnosis?.logsPending || now() - since > patienceFor(job)) review(known, job);
    }
  }

  /** For a job that is being deleted. Its failure may still be waiting for its logs. */
  function stopWaiting(job: JobSummary | undefined): void {
    if (job && known && isLive && changed.has(job.id)) review(known, job);
  }

  function forget(id: string): void {
    stopWaiting(jobs.get(id));
    known?.delete(id);
    if (hasWish({ job: id })) setWish({ job: id }, false);
  }

  /** A hidden tab's timers are slowed down, so the heartbeat ends the wait for logs. */
  function onEvent({ name, data }: StreamEvent): void {
    let ids: string[] = [];
    if (name === 'jobs') {
      jobs = replaceJobs(jobs, data.jobs);
      connectedAt = now();
      ids = [...jobs.keys()];
      isLive = data.sync.state === 'live';
    } else if (name === 'changes') {
      data.removed.forEach(forget);
      const before = jobs;
      jobs = applyChanges(jobs, [data]);
      ids = [...data.updated.map(({ id }) => id), ...(data.deltas ?? []).map(([id]) => id)];
      for (const id of ids) if (jobs.get(id)?.deletionAt) stopWaiting(before.get(id));
    } else if (name === 'session') {
      setServerTime(data.now);
    } else if (name === 'sync') {
      isLive = data.state === 'live';
    }
    for (const id of ids) if (!changed.has(id)) changed.set(id, now());
    reviewChanged();
  }

  const stream = createStreamClient('api/stream?deltas=true', onEvent, ({ state }) => (isLive &&= state === 'open'));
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
