import { TrainwatchError } from '@/lib/util/errors';
import type { ControlPlane } from './control-plane';
import type { KubeObject } from './objects';
import { inParallel } from './waiting';

const BUILT_IN = new Set(['pods.', 'events.', 'jobs.batch', 'statefulsets.apps', 'deployments.apps', 'replicasets.apps']);

const isBatchJob = ({ apiVersion, kind }: KubeObject): boolean => apiVersion === 'batch/v1' && kind === 'Job';

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/**
 * Puts objects into the cluster with their past: uid, creation and deletion times, and status, none of which the API lets a client
 * choose. The API server checks each object and fills in its defaults in a dry run; the result then goes into etcd, as from a backup.
 */
export async function restore(plane: ControlPlane, objects: KubeObject[]): Promise<void> {
  const namespaces = new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []));
  await inParallel(namespaces, (name) => plane.admin.ensureNamespace(name));

  // A controller that saw a Job before its pods would make others. One that starts afresh reads everything before it acts.
  const interrupt = plane.controllers?.isAlive() && objects.some((object) => isBatchJob(object) || object.kind === 'StatefulSet');
  if (interrupt) await plane.controllers?.kill();
  try {
    for (const generation of ownersFirst(objects)) await inParallel(generation, (object) => restoreOne(plane, object));
  } finally {
    if (interrupt) plane.startControllers();
  }
}

/** The garbage collector deletes an object whose owner is not there. */
function ownersFirst(objects: KubeObject[]): KubeObject[][] {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const owned = new Set(objects.filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uids.has(uid))));
  if (owned.size === 0 || owned.size === objects.length) return [objects];
  return [objects.filter((object) => !owned.has(object)), ...ownersFirst([...owned])];
}

async function restoreOne({ admin, etcdUrl }: ControlPlane, object: KubeObject): Promise<void> {
  const { plural, group } = await admin.resourceOf(object);
  const builtIn = BUILT_IN.has(`${plural}.${group}`);
  if (!builtIn && (!group.includes('.') || group.endsWith('authorization.k8s.io'))) {
    throw new TrainwatchError('sandbox', `A ${object.kind} cannot be restored. Create it instead.`);
  }

  const { status, ...rest } = object;
  const { uid, resourceVersion, generation, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds, ...metadata } =
    object.metadata;
  // A Job's generated selector holds its uid, which the dry run does not know.
  const spec = isBatchJob(object) ? { spec: { ...(object.spec as object), manualSelector: true } } : {};
  const checked = await admin.create({ ...rest, ...spec, metadata }, { dryRun: true });
  if (isBatchJob(object)) Object.assign(checked.spec as object, { manualSelector: false });

  const past = Object.entries({ uid, generation, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds }).filter(
    ([, value]) => value,
  );
  const stored = { ...checked, metadata: { ...checked.metadata, ...Object.fromEntries(past) }, status: status ?? checked.status };
  const key = ['/registry', !builtIn && group, plural, metadata.namespace, metadata.name].filter(Boolean).join('/');
  const response = await fetch(`${etcdUrl}/v3/kv/put`, {
    method: 'POST',
    body: JSON.stringify({ key: base64(key), value: base64(JSON.stringify(stored)) }),
  });
  const reply = await response.text();
  if (!response.ok) throw new TrainwatchError('sandbox', `etcd refused ${key}: ${reply}`);
}
