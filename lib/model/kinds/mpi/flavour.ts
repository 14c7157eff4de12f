// Four controllers serve the one CRD name, each with its own children, labels and rules.
import type { Family } from '../../job';
import { BATCH_JOBS, STATEFUL_SETS } from '../../objects/resources';
import type { Labels, Pod } from '../../objects/types';
import { TRAINING } from '../kubeflow/common';

export type Flavour = 'v2beta1' | 'training' | 'v1alpha2' | 'oldV1';

const OPERATOR_LABEL = `${TRAINING}operator-name`;
const ROLE_LABELS = [`${TRAINING}replica-type`, `${TRAINING}job-role`, 'mpi_role_type', 'mpi-job-role'];

export const LABEL_KEYS = [OPERATOR_LABEL, `${TRAINING}job-name`, 'mpi_job_name', 'mpi-job-name', ...ROLE_LABELS];

export function flavourOf({ job, children, pods, events }: Family): Flavour {
  const anyPod = (test: (labels: Labels) => unknown): boolean => pods.some(({ labels }) => test(labels));
  if (job.apiVersion.endsWith('/v2beta1') || anyPod((labels) => labels[OPERATOR_LABEL] === 'mpi-operator')) return 'v2beta1';
  const hasWorkloadChild = children.some(
    ({ resource }) => resource === BATCH_JOBS.resource || resource === STATEFUL_SETS.resource,
  );
  if (job.apiVersion.endsWith('/v1alpha2') || hasWorkloadChild || anyPod((labels) => labels.mpi_job_name)) return 'v1alpha2';
  if (anyPod((labels) => labels[OPERATOR_LABEL]) || events.some(({ source }) => source === 'mpijob-controller'))
    return 'training';
  return anyPod((labels) => labels['mpi-job-name']) ? 'oldV1' : 'training';
}

export function jobNameIn(labels: Labels): string | undefined {
  const operator = labels[OPERATOR_LABEL];
  if (operator === 'mpi-operator' || operator === 'mpijob-controller') return labels[`${TRAINING}job-name`];
  return labels.mpi_job_name ?? labels['mpi-job-name'];
}

export function roleOf({ labels, name }: Pod): 'Launcher' | 'Worker' {
  const role = ROLE_LABELS.map((key) => labels[key]).find(Boolean);
  const isLauncher = role ? role === 'launcher' || role === 'master' : /-launcher(-\w{5})?$/.test(name);
  return isLauncher ? 'Launcher' : 'Worker';
}
