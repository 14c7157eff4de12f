// A job's logs. They are read from the cluster or the dump on request, for as long as the person keeps the right to read them.
import { READ_LOGS } from '@/lib/access/needs';
import { PODS } from '@/lib/model/objects/resources';
import { podViewsOf } from '@/lib/judge/views/pods';
import { logsResponse } from '@/lib/sources/logs/respond';
import { queryOf, refOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

/** A grant is used for 20 s, so a log ends within 25 s of the loss of a right. */
const REVIEW_MS = 5000;

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const ref = refOf(request, params);
  const { namespace, name: jobName } = ref;
  const check = async (): Promise<void> => {
    for (const right of [
      { verb: 'list', resource: ref.resource } as const,
      READ_LOGS,
      { verb: 'list', resource: PODS.resource } as const,
    ]) {
      await viewer.require(right, namespace);
    }
  };
  await check();
  const { seen } = await runtime.projections.verdict(viewer, ref);

  const life = new AbortController();
  const recheck = setInterval(() => void check().catch(() => life.abort()), REVIEW_MS).unref();
  life.signal.addEventListener('abort', () => clearInterval(recheck));
  request.signal.addEventListener('abort', () => life.abort(), { signal: life.signal });
  if (request.signal.aborted) life.abort();
  try {
    const response = await logsResponse(runtime.fleet.logs, {
      namespace,
      jobName,
      pods: podViewsOf(seen),
      currentPods: async () => podViewsOf((await runtime.projections.verdict(viewer, ref)).seen),
      query: queryOf(request),
      signal: life.signal,
    });
    // However the body ends, as by the cancel that answers a HEAD, the checks end with it.
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    void response.body
      ?.pipeTo(writable)
      .catch(() => {})
      .finally(() => life.abort());
    return new Response(readable, response);
  } catch (error) {
    life.abort();
    throw error;
  }
});
