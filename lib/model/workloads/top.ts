// The top of a pod's owner chain, as far as the pod itself shows it. The owners are not read, so no right to them is needed.
import { groupOf, PODS } from '../objects/resources';
import type { Labels, Meta, Owner } from '../objects/types';

export interface Top {
  apiVersion: string;
  kind: string;
  name: string;
  /** Set where a pod names it by uid. */
  uid?: string;
  /** It is meant to stay up, as a Deployment or a notebook is, and so is no job. */
  isService?: boolean;
}

export const LWS_NAME = 'leaderworkerset.sigs.k8s.io/name';
export const POD_GROUP_NAME = 'kueue.x-k8s.io/pod-group-name';
export const SKYPILOT_CLUSTER = 'skypilot-cluster-name';
const RAY_SERVES = 'ray.io/serve';
const SPARK_APPLICATION = 'sparkoperator.k8s.io/app-name';
const JUPYTERHUB_USER = 'hub.jupyter.org/username';

export const LEADER_WORKER_SET = { apiVersion: 'leaderworkerset.x-k8s.io/v1', kind: 'LeaderWorkerSet' };
/** These two are no objects. A label is all that holds their pods together. */
export const SKYPILOT = { apiVersion: 'skypilot.co/v1', kind: 'SkyPilotCluster' };
export const KUEUE_POD_GROUP = { apiVersion: 'kueue.x-k8s.io/v1', kind: 'PodGroup' };

/** Services that put their name on their pods, whatever stands between. One that builds on another comes first. */
const NAMED_SERVICES = [
  { label: 'serving.kserve.io/inferenceservice', apiVersion: 'serving.kserve.io/v1beta1', kind: 'InferenceService' },
  { label: 'serving.knative.dev/service', apiVersion: 'serving.knative.dev/v1', kind: 'Service' },
  { label: 'notebook-name', apiVersion: 'kubeflow.org/v1', kind: 'Notebook' },
  { label: 'notebooks.kubeflow.org/workspace-name', apiVersion: 'kubeflow.org/v1beta1', kind: 'Workspace' },
];

/** A ReplicaSet is named after its owner and the hash in this label. */
const ABOVE_REPLICA_SET = [
  { label: 'pod-template-hash', apiVersion: 'apps/v1', kind: 'Deployment' },
  { label: 'rollouts-pod-template-hash', apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' },
];

/** What these control runs until it is stopped. A mirror pod's owner is its Node. */
const SERVICE_GROUPS = /^(|apps|apps\.kruise\.io|kubevirt\.io|serving\..*)$/;
const SERVICE_KINDS = new Set(['Notebook', 'RayService']);

export const TOP_LABELS = [
  ...[...NAMED_SERVICES, ...ABOVE_REPLICA_SET].map(({ label }) => label),
  ...[LWS_NAME, POD_GROUP_NAME, SKYPILOT_CLUSTER, RAY_SERVES, SPARK_APPLICATION, JUPYTERHUB_USER],
];

export const isPod = ({ apiVersion, kind }: Pick<Owner, 'apiVersion' | 'kind'>): boolean =>
  apiVersion === 'v1' && kind === PODS.kind;

export function topAt(owner: Owner): Top {
  const isService = !isPod(owner) && (SERVICE_GROUPS.test(groupOf(owner.apiVersion)) || SERVICE_KINDS.has(owner.kind));
  return { ...owner, isService };
}

/** People copy a notebook's labels to the pods that they start from it, so labels count only under one of these owners. */
function topAboveApps(owner: Owner, labels: Labels): Top {
  for (const { label, ...type } of NAMED_SERVICES) if (labels[label]) return { ...type, name: labels[label], isService: true };
  if (owner.kind === 'StatefulSet' && labels[LWS_NAME]) return { ...LEADER_WORKER_SET, name: labels[LWS_NAME] };
  for (const { label, ...type } of owner.kind === 'ReplicaSet' ? ABOVE_REPLICA_SET : []) {
    const suffix = `-${labels[label]}`;
    if (labels[label] && owner.name.endsWith(suffix))
      return { ...type, name: owner.name.slice(0, -suffix.length), isService: true };
  }
  return topAt(owner);
}

export function topOf({ name, uid, owner, labels }: Pick<Meta, 'name' | 'uid' | 'owner' | 'labels'>): Top {
  if (owner && groupOf(owner.apiVersion) === 'apps') return topAboveApps(owner, labels);
  if (owner?.kind === 'RayCluster' && labels[RAY_SERVES]) return { ...owner, isService: true };
  if (owner && isPod(owner) && labels[SPARK_APPLICATION])
    return { apiVersion: 'sparkoperator.k8s.io/v1beta2', kind: 'SparkApplication', name: labels[SPARK_APPLICATION] };
  if (owner) return topAt(owner);
  if (labels[SKYPILOT_CLUSTER]) return { ...SKYPILOT, name: labels[SKYPILOT_CLUSTER] };
  if (labels[POD_GROUP_NAME]) return { ...KUEUE_POD_GROUP, name: labels[POD_GROUP_NAME] };
  return { apiVersion: 'v1', kind: PODS.kind, name, uid, isService: labels[JUPYTERHUB_USER] !== undefined };
}
