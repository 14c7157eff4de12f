import type { Admin } from './admin';
import type { KubeObject } from './objects';
import { inParallel, waitFor } from './waiting';

export interface Crd {
  group: string;
  kind: string;
  /** Whether each version has a status subresource. The last is stored. */
  versions: Record<string, boolean>;
  shortNames?: string[];
  isClusterScoped?: boolean;
  /** No operator ships it in this form any more. */
  historic?: boolean;
}

const kubeflow = (kind: string, versions: Crd['versions'] = { v1: true }, historic = false): Crd => ({
  group: 'kubeflow.org',
  kind,
  versions,
  historic,
});

/** A cluster holds one definition of MPIJob. `legacy` has no status subresource. */
const MPI_FLAVOURS = {
  legacy: kubeflow('MPIJob', { v1alpha2: false, v1: false }, true),
  v1alpha2: kubeflow('MPIJob', { v1alpha2: true }, true),
  training: kubeflow('MPIJob'),
  v2beta1: kubeflow('MPIJob', { v2beta1: true }),
};

const TF_FLAVOURS = { legacy: kubeflow('TFJob', { v1alpha2: false, v1: true }, true), current: kubeflow('TFJob') };

const OTHERS: Crd[] = [
  ...['PyTorchJob', 'XGBoostJob', 'PaddleJob', 'JAXJob', 'MXJob'].map((kind) => kubeflow(kind)),
  { group: 'batch.volcano.sh', kind: 'Job', versions: { v1alpha1: true }, shortNames: ['vcjob', 'vj'] },
  { group: 'scheduling.volcano.sh', kind: 'PodGroup', versions: { v1beta1: false }, shortNames: ['pg'] },
  { group: 'scheduling.volcano.sh', kind: 'Queue', versions: { v1beta1: true }, isClusterScoped: true },
  { group: 'bus.volcano.sh', kind: 'Command', versions: { v1alpha1: false } },
  { group: 'jobset.x-k8s.io', kind: 'JobSet', versions: { v1alpha2: true } },
  { group: 'trainer.kubeflow.org', kind: 'TrainJob', versions: { v1alpha1: true } },
  { group: 'ray.io', kind: 'RayJob', versions: { v1: true } },
  { group: 'ray.io', kind: 'RayCluster', versions: { v1: true } },
  { group: 'workload.codeflare.dev', kind: 'AppWrapper', versions: { v1beta2: true }, shortNames: ['aw'] },
  { group: 'kueue.x-k8s.io', kind: 'Workload', versions: { v1beta1: true, v1beta2: true }, shortNames: ['kwl'] },
];

/** Of Kueue's queues, and of workloads that are no jobs. A test's cluster has them only if it names them. */
export const FURTHER_CRDS: Crd[] = [
  { group: 'kueue.x-k8s.io', kind: 'ClusterQueue', versions: { v1beta2: true }, shortNames: ['cq'], isClusterScoped: true },
  { group: 'kueue.x-k8s.io', kind: 'LocalQueue', versions: { v1beta2: true }, shortNames: ['lq'] },
  { group: 'kueue.x-k8s.io', kind: 'ResourceFlavor', versions: { v1beta2: false }, shortNames: ['rf'], isClusterScoped: true },
  { group: 'kueue.x-k8s.io', kind: 'Cohort', versions: { v1beta2: true }, isClusterScoped: true },
  { group: 'argoproj.io', kind: 'Workflow', versions: { v1alpha1: false }, shortNames: ['wf'] },
  { group: 'leaderworkerset.x-k8s.io', kind: 'LeaderWorkerSet', versions: { v1: true }, shortNames: ['lws'] },
  kubeflow('Notebook'),
];

export interface Flavours {
  mpi?: keyof typeof MPI_FLAVOURS;
  tfjob?: keyof typeof TF_FLAVOURS;
}

/** The defaults are what the recorded incidents need. */
export const allCrds = ({ mpi = 'legacy', tfjob = 'legacy' }: Flavours = {}): Crd[] => [
  MPI_FLAVOURS[mpi],
  TF_FLAVOURS[tfjob],
  ...OTHERS,
];

export const pluralOf = (crd: Crd): string => `${crd.kind.toLowerCase()}s`;

export const nameOf = (crd: Crd): string => `${pluralOf(crd)}.${crd.group}`;

function schemaless(crd: Crd): KubeObject {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = Object.entries(crd.versions).map(([name, hasStatus], index, all) => ({
    name,
    served: true,
    storage: index === all.length - 1,
    schema,
    ...(hasStatus && { subresources: { status: {} } }),
  }));
  const names = { kind: crd.kind, plural: pluralOf(crd), singular: crd.kind.toLowerCase(), shortNames: crd.shortNames };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: nameOf(crd) },
    spec: { group: crd.group, scope: crd.isClusterScoped ? 'Cluster' : 'Namespaced', names, versions },
  };
}

/** Installs or upgrades, and waits until they are served. `manifestOf` may give YAML to use in place of the schemaless definition. */
export async function installCrds(admin: Admin, crds: Crd[], manifestOf?: (crd: Crd) => string | undefined): Promise<void> {
  await inParallel(crds, async (crd) => {
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${nameOf(crd)}?fieldManager=sandbox&force=true`;
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    (await admin.open('PATCH', path, { body: manifestOf?.(crd) ?? schemaless(crd), headers })).resume();
  });
  await waitFor('the CRDs to be served', async () => {
    const served = new Set((await admin.discover()).map(({ plural, group, version }) => `${plural}.${group}/${version}`));
    return crds.every((crd) => Object.keys(crd.versions).every((version) => served.has(`${nameOf(crd)}/${version}`)));
  });
}
