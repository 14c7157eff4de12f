// The YAML of the job in a record, or of one of its pods.
import { TrainwatchError } from '@/lib/util/errors';
import { fields } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import { plainText } from '@/lib/server/replies';
import { queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { toYaml } from '@/lib/util/yaml';

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const { job, record } = await runtime.history.open(viewer, params.uid ?? '');
  const pod = queryOf(request).get('pod');
  await viewer.ofRecords.require({ verb: 'get', resource: pod ? PODS.resource : job.resource }, job.namespace);
  const object = record.items.find(({ kind, metadata }) =>
    pod ? kind === PODS.kind && fields(metadata).name === pod : fields(metadata).uid === job.uid,
  );
  if (!object) throw new TrainwatchError('not-found', `The record has no ${pod ? 'pod of that name' : 'job, only pods'}.`, 404);
  return plainText(toYaml(object));
});
