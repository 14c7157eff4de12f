// Reads what Run Again copies.
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { unless } from '@/lib/sources/cluster/errors';
import { listAll } from '@/lib/sources/cluster/list';
import { pathOf } from '@/lib/sources/cluster/paths';
import type { Original } from '@/lib/model/copy/manifest';
import { fields, type Fields } from '@/lib/model/objects/loose';
import type { KubeObject } from '@/lib/model/objects/types';

/** Undefined if the job has been deleted or replaced since it was read. */
export async function readOriginal(
  client: HttpsClient,
  job: KubeObject,
  { workload, templateHolder }: { workload?: KubeObject; templateHolder?: KubeObject },
  podNames: readonly string[],
): Promise<Original | undefined> {
  const read = async (object: KubeObject): Promise<Fields | undefined> => {
    const raw = fields(await client.json({ path: pathOf(object, object.name) }).catch(unless(404)));
    return fields(raw.metadata).uid === object.uid ? raw : undefined;
  };
  const { apiVersion, resource, namespace } = job;
  const [raw, rawWorkload, holder, { items: jobs }] = await Promise.all([
    read(job),
    workload && read(workload).catch(unless(403)),
    templateHolder && read(templateHolder).catch(unless(403)),
    listAll(client, { apiVersion, resource, namespace }, ({ metadata }) => ({
      name: String(fields(metadata).name),
      isCopy: fields(fields(metadata).annotations)[ANNOTATIONS.copyOf] === job.name,
    })),
  ]);
  const copies = jobs.filter(({ isCopy }) => isCopy).map(({ name }) => name);
  return (
    raw && {
      job: raw,
      workload: rawWorkload,
      children: holder && [holder],
      takenNames: [...jobs.map(({ name }) => name), ...podNames],
      copies,
    }
  );
}
