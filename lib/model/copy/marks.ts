// The labels and annotations that controllers, queues and deployment tools put on a job or its pod templates.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { fields, type Fields } from '../objects/loose';

const CONTROLLER_MARKS = [
  /^(controller-uid|job-name|batch\.kubernetes\.io\/.*)$/,
  /^kueue\.x-k8s\.io\/(podset|workload|workload-slice-.*|prebuilt-workload-name|(local|cluster)-queue-name|multikueue-.*|job-uid|stopping|raycluster-.*)$/,
  /^(autoscaling\.x-k8s\.io|cluster-autoscaler\.kubernetes\.io)\/(consume-provisioning-request|provisioning-class-name)$/,
  // An owner would count the copy as one of its own.
  /^(katib\.kubeflow\.org|workflows\.argoproj\.io)\//,
  /^jobset\.sigs\.k8s\.io\/(?!disable-in-place-restart$)/,
  /^(volcano\.sh\/(createdByJob(Flow|Template)|cronjob-.*)|ray\.io\/cronjob-.*|cronjob\.kubernetes\.io\/instantiate)$/,
  /^workload\.codeflare\.dev\/(appwrapper|user|userid)$/,
  /^yunikorn\.apache\.org\/user\.info$/,
  // With it, the copy's Ray cluster would load the old one's state from Redis, and lose its own when the old one is deleted.
  /^ray\.io\/external-storage-namespace$/,
];

/** These tools delete an object that has their mark and is not in their source. On pods, a selector may need the same labels. */
const TOOL_MARKS = [
  /^kubectl\.kubernetes\.io\/last-applied-configuration$/,
  /^(argocd\.argoproj\.io|meta\.helm\.sh|helm\.sh|(kustomize|helm)\.toolkit\.fluxcd\.io|applyset\.kubernetes\.io)\//,
  /^app\.kubernetes\.io\/(instance|managed-by)$/,
];

const ACTION_MARKS: readonly string[] = [ANNOTATIONS.restarting, ANNOTATIONS.restartedAt, ANNOTATIONS.keepEndedAt];

export interface Metadata {
  labels?: Fields;
  annotations?: Fields;
}

export function metadataWithout(metadata: unknown, isMark: (key: string) => boolean): Metadata {
  const unmarked = (map: unknown): Fields | undefined => {
    const kept = Object.entries(fields(map)).filter(([key]) => !isMark(key));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  };
  return { labels: unmarked(fields(metadata).labels), annotations: unmarked(fields(metadata).annotations) };
}

export const isControllerMark = (key: string): boolean => CONTROLLER_MARKS.some((mark) => mark.test(key));

export function ownMetadata(metadata: unknown, trackingLabels: readonly string[] = []): Metadata {
  const isToolMark = (key: string): boolean => trackingLabels.includes(key) || TOOL_MARKS.some((mark) => mark.test(key));
  return metadataWithout(metadata, (key) => isControllerMark(key) || isToolMark(key) || ACTION_MARKS.includes(key));
}
