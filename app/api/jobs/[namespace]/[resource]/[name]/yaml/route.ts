// The YAML of a job or of one of its pods. It is read from the cluster on request.
import { pathOf } from '@/lib/sources/cluster/paths';
import { TrainwatchError } from '@/lib/util/errors';
import { fields } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import { uidOf } from '@/lib/model/objects/trim';
import type { Meta } from '@/lib/model/objects/types';
import { plainText } from '@/lib/server/replies';
import { queryOf, refOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import type { Runtime } from '@/lib/server/runtime';
import { toYaml } from '@/lib/util/yaml';

async function wholeObject({ fleet }: Runtime, object: Meta): Promise<unknown> {
  if ('connection' in fleet) return fleet.connection.client.json({ path: pathOf(object, object.name) });
  return fleet.objects.find((raw) => raw.kind === object.kind && uidOf(raw, { ...object, group: '' }) === object.uid);
}

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const ref = refOf(request, params);
  const podName = queryOf(request).get('pod');
  await viewer.require({ verb: 'get', resource: podName ? PODS.resource : ref.resource }, ref.namespace);
  const { subject } = (await runtime.projections.verdict(viewer, ref)).seen;
  const object = podName ? subject.pods.find(({ name }) => name === podName) : subject.job;
  if (!object)
    throw new TrainwatchError(
      'not-found',
      podName ? 'The job has no pod of that name.' : 'The job is gone: only its pods are left.',
      404,
    );
  const whole = fields(await wholeObject(runtime, object));
  const { managedFields, ...metadata } = fields(whole.metadata);
  return plainText(toYaml({ ...whole, metadata }));
});
