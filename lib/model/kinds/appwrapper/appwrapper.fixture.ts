// Puts the job of a recorded case inside an AppWrapper, as the controller would have created it.
import { scene } from '@/lib/judge/scene.fixture';

const API_VERSION = 'workload.codeflare.dev/v1beta2';
export const LABEL = { 'workload.codeflare.dev/appwrapper': 'wrap' };
export const OWNER = { apiVersion: API_VERSION, kind: 'AppWrapper', name: 'wrap', uid: 'wrap-uid', controller: true };

export const condition = (type, status, lastTransitionTime, reason, message = '') => ({
  type,
  status,
  lastTransitionTime,
  reason,
  message,
});

/** The jobs of further cases join the first one's namespace. */
export function wrapped(name, ...others) {
  const one = scene(name);
  const { namespace } = one.job.metadata;
  const parts = [one, ...others.map(scene)];
  const componentStatus = parts.map(({ job, items }) => {
    const pods = items.filter(({ kind }) => kind === 'Pod');
    for (const { metadata } of [job, ...pods]) metadata.labels = { ...metadata.labels, ...LABEL };
    for (const { metadata } of items) metadata.namespace = namespace;
    job.metadata.ownerReferences = [OWNER];
    const podSets = [{ path: 'template', replicas: pods.length }];
    return { apiVersion: job.apiVersion, kind: job.kind, name: job.metadata.name, podSets };
  });
  const [createdAt] = parts.map(({ job }) => job.metadata.creationTimestamp).sort();
  const conditions = ['QuotaReserved', 'ResourcesDeployed', 'PodsReady'].map((type) =>
    condition(type, 'True', createdAt, 'Resuming'),
  );
  const wrapper = {
    apiVersion: API_VERSION,
    kind: 'AppWrapper',
    metadata: { namespace, name: OWNER.name, uid: OWNER.uid, creationTimestamp: createdAt },
    spec: { components: [] },
    status: { phase: 'Running', conditions, componentStatus },
  };
  one.items = [wrapper, ...parts.flatMap(({ items }) => items)];
  one.now = Math.max(...parts.map(({ now }) => now));
  one.label.job = { apiVersion: API_VERSION, kind: 'AppWrapper', namespace, name: OWNER.name };
  one.label.expect = {};
  return one;
}
