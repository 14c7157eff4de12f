import { randomUUID } from 'node:crypto';
import { annotate, isPod, type KubeObject, MARKS, timestamp } from './objects';

/** The objects of a case under lib/judge/cases, and the time at which they were so. */
export interface Recording {
  now: string;
  items: unknown[];
}

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** A copy with new uids, whose times are moved so that the recording's `now` is `at`; in another namespace if one is given. */
export function replay({ now, items }: Recording, at: number, namespace?: string): KubeObject[] {
  const shift = Math.floor(at / 1000) * 1000 - Date.parse(now);
  const uids = new Map<string, string>();
  const newUid = (old: string): string => uids.get(old) ?? uids.set(old, randomUUID()).get(old) ?? old;
  const from = (items[0] as KubeObject | undefined)?.metadata.namespace;

  const rewrite = (key: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    const time = TIME.exec(value);
    if (time) return timestamp(Date.parse(value) + shift).replace('Z', `${time[1] ?? ''}Z`);
    const text = value.replace(UID, newUid);
    return from && namespace ? renameNamespace(key, text, from, namespace) : text;
  };
  return JSON.parse(JSON.stringify(items), rewrite) as KubeObject[];
}

/** Only where the word means the namespace: it may also be a part of a job's name. */
function renameNamespace(key: string, text: string, from: string, to: string): string {
  if (key.endsWith('namespace') && text === from) return to;
  if (key === 'tf_job_key') return text.replace(from, to);
  return key === 'message' ? text.replace(new RegExp(`(?<=^| )${from}(?=[/.]\\w)`, 'g'), to) : text;
}

/** Keeps the cluster from undoing what was recorded: a pod that cannot start or does not go stays so, and no pod is replaced. */
export function keepAsRecorded(objects: KubeObject[]): KubeObject[] {
  // The revision that the recorded pods name is not in the cluster, and a rolling update would follow.
  for (const { kind, spec } of objects)
    if (kind === 'StatefulSet') Object.assign(spec as object, { updateStrategy: { type: 'OnDelete' } });
  for (const job of objects.filter(({ apiVersion }) => apiVersion.startsWith('batch.volcano.sh/'))) {
    if (!('maxRetry' in (job.spec as object))) annotate(job, MARKS.noMaxRetry, 'true');
  }
  for (const pod of objects.filter(isPod)) {
    if (pod.metadata.deletionTimestamp) annotate(pod, MARKS.hold, 'all');
    else if (pod.status?.phase === 'Pending') annotate(pod, MARKS.hold, 'start');
  }
  return objects;
}
