// A job's YAML and logs, which are read from the cluster on request and never held.
import { stringify } from 'yaml';
import { READ_LOGS } from '@/lib/access/needs';
import { Projection } from '@/lib/access/projection';
import type { Viewer } from '@/lib/access/viewer';
import type { JobRef } from '@/lib/api/jobs';
import { pathOf } from '@/lib/cluster/paths';
import { TrainwatchError } from '@/lib/errors';
import { fields } from '@/lib/jobs/objects/loose';
import { PODS } from '@/lib/jobs/objects/resources';
import { uidOf } from '@/lib/jobs/objects/trim';
import type { Meta } from '@/lib/jobs/objects/types';
import { podViewsOf } from '@/lib/jobs/views/detail';
import { logsResponse } from '@/lib/logs/respond';
import { REVIEW_MS } from '@/lib/stream/hub';
import { plainText } from './replies';
import { queryOf } from './requests';
import type { Runtime } from './runtime';

async function wholeObject({ origin }: Runtime, object: Meta): Promise<unknown> {
  if ('connection' in origin) return origin.connection.client.json({ path: pathOf(object, object.name) });
  return origin.objects.find((raw) => raw.kind === object.kind && uidOf(raw, { ...object, group: '' }) === object.uid);
}

export async function yamlOf(runtime: Runtime, viewer: Viewer, ref: JobRef, request: Request): Promise<Response> {
  const podName = queryOf(request).get('pod');
  await viewer.require({ verb: 'get', resource: podName ? PODS.resource : ref.resource }, ref.namespace);
  const { subject } = (await new Projection(runtime.board, viewer).verdict(ref)).seen;
  const object = podName ? subject.pods.find(({ name }) => name === podName) : subject.job;
  if (!object)
    throw new TrainwatchError(
      'not-found',
      podName ? 'The job has no pod of that name.' : 'The job is gone: only its pods are left.',
      404,
    );
  const whole = fields(await wholeObject(runtime, object));
  const { managedFields, ...metadata } = fields(whole.metadata);
  // Kubernetes reads YAML 1.1, in which an unquoted "on" or timestamp is not a string.
  return plainText(
    stringify({ ...whole, metadata }, { version: '1.1', lineWidth: 0, indentSeq: false, aliasDuplicateObjects: false }),
  );
}

export async function logsOf(runtime: Runtime, viewer: Viewer, ref: JobRef, request: Request): Promise<Response> {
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
  const { seen } = await new Projection(runtime.board, viewer).verdict(ref);
  if (!runtime.connection) throw new TrainwatchError('no-logs', 'A snapshot holds no logs.', 404);

  const life = new AbortController();
  const recheck = setInterval(() => void check().catch(() => life.abort()), REVIEW_MS).unref();
  life.signal.addEventListener('abort', () => clearInterval(recheck));
  request.signal.addEventListener('abort', () => life.abort(), { signal: life.signal });
  if (request.signal.aborted) life.abort();
  try {
    const { client } = runtime.connection;
    const pods = podViewsOf(seen);
    const response = await logsResponse({
      client,
      namespace,
      jobName,
      pods,
      query: queryOf(request),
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
}
