// Sends one job's detail, and then only what changes in it.
import type { Viewer } from '@/lib/access/viewer';
import { deltaBetween } from '@/lib/api/delta';
import type { JobDetail, JobRef } from '@/lib/api/jobs';
import { jobId } from '@/lib/api/paths';
import type { Fleet } from '@/lib/fleet/fleet';
import { perObject } from '@/lib/util/per-object';
import type { Connection } from './connection';
import { frame, TOUCHED_MS } from './frames';

/** People with the same rights have the same objects, and so share each frame. */
const frameBetween = perObject((old: JobDetail) =>
  perObject((fresh: JobDetail) => {
    const delta = deltaBetween(old, fresh);
    return delta ? frame('delta', JSON.stringify(delta)) : null;
  }),
);

export interface JobStreamParts {
  fleet: Fleet;
  viewer: Viewer;
  ref: JobRef;
  read(): Promise<JobDetail>;
}

export function streamJob(connection: Connection, first: JobDetail, { fleet, viewer, ref, read }: JobStreamParts): void {
  const id = jobId(ref);
  let sent = first;
  let isOutdated = true;
  let isBusy = false;

  /** Each read checks the person's rights. */
  async function sendNews(): Promise<void> {
    if (isBusy || !isOutdated || !connection.hasRoom) return;
    [isBusy, isOutdated] = [true, false];
    const fresh = await read().catch(() => undefined);
    if (!fresh) return connection.close();
    const news = frameBetween(sent)(fresh);
    sent = fresh;
    if (news) connection.send(news);
    if (news) await new Promise((resolve) => setTimeout(resolve, TOUCHED_MS));
    isBusy = false;
    void sendNews();
  }

  function outdate(): void {
    isOutdated = true;
    void sendNews();
  }

  connection.onDrain = () => void sendNews();
  // A job's id also stands for its orphans, while there is no such job.
  connection.onClose(fleet.subscribe(({ touched }) => (touched.has(id) || touched.has(`${id}/orphans`)) && outdate()));
  connection.onClose(viewer.subscribe(outdate));
  connection.send(frame('detail', JSON.stringify(first)));
}
