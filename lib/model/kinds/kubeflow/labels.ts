// Objects do not name the operator's version, but each generation labelled its pods in its own way.
import type { Labels, Pod } from '../../objects/types';
import { toIndex } from '../../pods';
import { TRAINING } from './common';
import type { Framework } from './frameworks';

const REPLICA_PREFIXES = [TRAINING, '', 'tf-', 'pytorch-'];
const TYPE_LABELS = REPLICA_PREFIXES.map((prefix) => `${prefix}replica-type`);
const INDEX_LABELS = REPLICA_PREFIXES.map((prefix) => `${prefix}replica-index`);
const OWN_NAME_LABELS: Partial<Record<string, string[]>> = {
  TFJob: ['tf-job-name', 'tf_job_name'],
  PyTorchJob: ['pytorch-job-name'],
};

export const LABEL_KEYS = [
  ...TYPE_LABELS,
  ...INDEX_LABELS,
  ...Object.values(OWN_NAME_LABELS).flatMap((keys) => keys ?? []),
  `${TRAINING}job-name`,
  `${TRAINING}operator-name`,
  'job-name',
  'tf_job_key',
  'group-name',
  'group_name',
];

function firstLabel({ labels }: Pod, keys: readonly string[]): string | undefined {
  for (const key of keys) if (labels[key] !== undefined) return labels[key];
  return undefined;
}

export const typeLabelOf = (pod: Pod): string => firstLabel(pod, TYPE_LABELS) ?? 'pod';

export function replicaTypeOf(pod: Pod, { types }: Framework): string {
  const label = typeLabelOf(pod);
  return types.find((type) => type.toLowerCase() === label.toLowerCase()) ?? label;
}

export const replicaIndexOf = (pod: Pod): number | undefined => toIndex(firstLabel(pod, INDEX_LABELS));

const hasGroupLabel = (labels: Labels): boolean => (labels['group-name'] ?? labels.group_name) === 'kubeflow.org';

export function jobNameIn(
  labels: Labels,
  containerNames: readonly string[],
  namespace: string,
  framework: Framework,
): string | undefined {
  const operator = labels[`${TRAINING}operator-name`];
  if (operator) return operator === `${framework.kind.toLowerCase()}-controller` ? labels[`${TRAINING}job-name`] : undefined;
  if (!hasGroupLabel(labels)) return undefined;
  const own = OWN_NAME_LABELS[framework.kind]?.map((key) => labels[key]).find(Boolean);
  if (own) return own;
  if (framework.kind === 'TFJob' && labels.tf_job_key?.startsWith(`${namespace}-`))
    return labels.tf_job_key.slice(namespace.length + 1);
  // Batch Jobs set `job-name` too, but no replica type.
  return labels['replica-type'] && containerNames.includes(framework.container) ? labels['job-name'] : undefined;
}

export interface Era {
  /** To v1.5: the kind's own default `cleanPodPolicy`, and no `suspend`. */
  oldDefaults: boolean;
  /** To v1.4: fewer exit codes are retried, and any other Failed pod fails the job. */
  oldRetries: boolean;
  /** To v1.0.0: the policy's fields sit directly in the spec, and Running keeps Pending pods. */
  flatPolicy: boolean;
  /** June 2018: only Workers decided success, and pods came back even for a finished job. */
  earliest: boolean;
}

/** Where the pods leave it in doubt, the newest rules apply. */
export function eraOf(pods: readonly Pod[], apiVersion: string): Era {
  const all = (test: (labels: Labels) => boolean): boolean =>
    pods.length > 0 ? pods.every(({ labels }) => test(labels)) : apiVersion.endsWith('/v1alpha2');
  const isOld = (labels: Labels): boolean => hasGroupLabel(labels) && labels[`${TRAINING}replica-type`] === undefined;
  return {
    oldDefaults: all(hasGroupLabel),
    oldRetries: all(isOld),
    flatPolicy: all((labels) => isOld(labels) && labels['replica-type'] === undefined),
    earliest: pods.some(({ labels }) => labels.tf_job_key !== undefined),
  };
}
