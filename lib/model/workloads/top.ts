// The top of a pod's owner chain, as far as the pod itself shows it. The owners are not read, so no right to them is needed.
import * as z from 'zod';
import { jsonIn } from '@/lib/util/input';
import { groupOf, PODS } from '../objects/resources';
import type { Labels, Meta, Owner } from '../objects/types';

export interface Top {
  apiVersion: string;
  kind: string;
  name: string;
  /** Set where the pod tells it from a later one of its name. */
  uid?: string;
  /** It is meant to stay up, as a Deployment or a notebook is, and so is no job. */
  isService?: boolean;
}

export const LWS_NAME = 'leaderworkerset.sigs.k8s.io/name';
export const POD_GROUP_NAME = 'kueue.x-k8s.io/pod-group-name';
/** On the pods of a record, which lacks the objects between them and their top. */
export const RECORDED_TOP = 'trainwatch/top-owner';
const SKYPILOT_CLUSTER = 'skypilot-cluster-name';
const SKYPILOT_JOB = 'skypilot-managed-job-id';
const RAY_SERVES = 'ray.io/serve';
const SPARK_APPLICATION = 'sparkoperator.k8s.io/app-name';
const JUPYTERHUB_USER = 'hub.jupyter.org/username';

export const BARE_POD = { apiVersion: 'v1', kind: PODS.kind };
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
const SERVICE_GROUPS = /^([^.]*|apps\.kruise\.io|kubevirt\.io|serving\..*)$/;
/** A ClusterPolicy is NVIDIA's GPU Operator, which tests each node with a pod. */
const SERVICE_KINDS = new Set(['Notebook', 'RayService', 'InferenceService', 'ClusterPolicy']);

export const TOP_LABELS = [
  ...[...NAMED_SERVICES, ...ABOVE_REPLICA_SET].map(({ label }) => label),
  ...[LWS_NAME, POD_GROUP_NAME, SKYPILOT_CLUSTER, RAY_SERVES, SPARK_APPLICATION, JUPYTERHUB_USER],
];
export const TOP_ANNOTATIONS = [POD_GROUP_NAME, SKYPILOT_JOB, RECORDED_TOP];

const recordedTop = z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string() });

export const isPod = ({ apiVersion, kind }: Pick<Owner, 'apiVersion' | 'kind'>): boolean =>
  apiVersion === BARE_POD.apiVersion && kind === BARE_POD.kind;

export function topAt(owner: Owner): Top {
  const isService = !isPod(owner) && (SERVICE_GROUPS.test(groupOf(owner.apiVersion)) || SERVICE_KINDS.has(owner.kind));
  return { ...owner, isService };
}

/** People copy a notebook's labels to the pods that they start from it, so labels count only under one of these owners. */
function topAboveApps(owner: Owner, labels: Labels): Top {
  for (const { label, ...type } of NAMED_SERVICES) if (labels[label]) return { ...type, name: labels[label], isService: true };
  // The leaders' StatefulSet has the set's name, and lasts as long.
  if (owner.kind === 'StatefulSet' && labels[LWS_NAME])
    return { ...LEADER_WORKER_SET, name: labels[LWS_NAME], uid: owner.name === labels[LWS_NAME] ? owner.uid : undefined };
  for (const { label, ...type } of owner.kind === 'ReplicaSet' ? ABOVE_REPLICA_SET : []) {
    const suffix = `-${labels[label]}`;
    if (labels[label] && owner.name.endsWith(suffix))
      return { ...type, name: owner.name.slice(0, -suffix.length), isService: true };
  }
  return topAt(owner);
}

export function topOf({ namespace, name, uid, owner, labels }: Meta): Top {
  const recorded = labels[RECORDED_TOP] && recordedTop.safeParse(jsonIn(labels[RECORDED_TOP])).data;
  if (recorded) return recorded;
  if (owner && groupOf(owner.apiVersion) === 'apps') return topAboveApps(owner, labels);
  if (owner?.kind === 'RayCluster' && labels[RAY_SERVES]) return { ...owner, isService: true };
  if (owner && isPod(owner) && labels[SPARK_APPLICATION])
    return { apiVersion: 'sparkoperator.k8s.io/v1beta2', kind: 'SparkApplication', name: labels[SPARK_APPLICATION] };
  if (owner) return topAt(owner);
  const { [SKYPILOT_CLUSTER]: cluster, [SKYPILOT_JOB]: job, [POD_GROUP_NAME]: group } = labels;
  // A managed job is recovered on new pods, after a time with none.
  if (cluster) return { ...SKYPILOT, name: cluster, uid: job && `skypilot-${job}-${cluster}-${namespace}` };
  if (group) return { ...KUEUE_POD_GROUP, name: group };
  return { ...BARE_POD, name, uid, isService: labels[JUPYTERHUB_USER] !== undefined };
}
