import type { Subject } from '@/lib/model/subject';
import { uidIn } from '@/lib/sources/dumps/record';
import type { RecordFolder } from './record-folder';

/** Orphans go into the record of the job that left them, if there is one. */
export async function uidFor({ job, namespace, kind, name, pods }: Subject, folder: RecordFolder | undefined): Promise<string> {
  if (job) return job.uid;
  const uids = new Set(pods.map(({ uid }) => uid));
  const namesakes = [...(folder?.entries.values() ?? [])].filter(
    ({ head }) => head.job.name === name && head.job.namespace === namespace && head.job.resource === kind.resource,
  );
  for (const { fileName, head } of namesakes.sort((a, b) => b.head.savedAt.localeCompare(a.head.savedAt))) {
    const record = await folder?.read(fileName).catch(() => undefined);
    if (record?.items.some((raw) => uids.has(uidIn(raw)))) return head.uid;
  }
  return `orphans-${pods[0]?.uid}`;
}
