// A job's logs. They are read from the cluster or the dump on request, for as long as the person keeps the right to read them.
import { READ_LOGS } from '@/lib/access/needs';
import { TrainwatchError } from '@/lib/util/errors';
import { PODS } from '@/lib/model/objects/resources';
import { podViewsOf } from '@/lib/judge/views/detail';
import { savedLogOpener } from '@/lib/sources/logs/from-dump';
import { logsResponse } from '@/lib/sources/logs/respond';
import { logOpener } from '@/lib/sources/logs/upstream';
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
  const { fleet } = runtime;
  const query = queryOf(request);
  if (!('connection' in fleet) && fleet.logs.isEmpty) throw new TrainwatchError('no-logs', 'This snapshot has no logs.', 404);
  // A saved log does not grow.
  if (!('connection' in fleet)) query.delete('follow');

  const life = new AbortController();
  const recheck = setInterval(() => void check().catch(() => life.abort()), REVIEW_MS).unref();
  life.signal.addEventListener('abort', () => clearInterval(recheck));
  request.signal.addEventListener('abort', () => life.abort(), { signal: life.signal });
  if (request.signal.aborted) life.abort();
  try {
    const pods = podViewsOf(seen);
    const response = await logsResponse({
      opener: (signal) =>
        !('connection' in fleet)
          ? savedLogOpener((...log) => fleet.logs.read(namespace, ...log), pods)
          : logOpener(fleet.connection.client, namespace, signal),
      jobName,
      pods,
      currentPods: async () => podViewsOf((await runtime.projections.verdict(viewer, ref)).seen),
      query,
      signal: life.signal,
      budget: runtime.logBudget,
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
