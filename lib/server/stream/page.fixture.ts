import { createParser } from 'eventsource-parser';
import { withDelta } from '@/lib/api/delta';

/** Keeps what a page would show. It reads on once `afterChunk` has settled. */
export const read = (response, afterChunk = () => {}) => {
  const page = { events: [], jobs: new Map(), sync: undefined };
  const parser = createParser({
    onEvent({ event, data }) {
      const body = JSON.parse(data);
      if (event !== 'heartbeat') page.events.push({ event, ...body });
      if (event === 'jobs') page.jobs.clear();
      for (const job of body.jobs ?? body.updated ?? []) page.jobs.set(job.id, job);
      for (const [id, delta] of body.deltas ?? []) page.jobs.set(id, withDelta(page.jobs.get(id), delta));
      for (const id of body.removed ?? []) page.jobs.delete(id);
      page.sync = event === 'sync' ? body : (body.sync ?? page.sync);
    },
  });
  const write = (chunk) => {
    parser.feed(Buffer.from(chunk).toString());
    return afterChunk();
  };
  void response.body.pipeTo(new WritableStream({ write }));
  return page;
};
