import { templatesOffNode, type NodeAvoider } from '../../copy/off-node';
import type { SpecCopier } from '../../copy/rules';
import { withTemplatesAsSubmitted } from '../../copy/templates';
import { fields, isBlank, text } from '../../objects/loose';

/** Without these names, KubeRay gives a cluster a head Service and a store for its state that are its own. */
export const copyClusterSpec: SpecCopier = (spec, { from, to, podSets }) => {
  const cluster = withTemplatesAsSubmitted(spec, podSets);
  const head = fields(cluster.headGroupSpec);
  const service = fields(head.headService);
  const serviceName = text(fields(service.metadata).name);
  const tolerance = fields(cluster.gcsFaultToleranceOptions);
  return {
    spec: {
      ...cluster,
      headGroupSpec: serviceName
        ? { ...head, headService: { ...service, metadata: { ...fields(service.metadata), name: undefined } } }
        : cluster.headGroupSpec,
      gcsFaultToleranceOptions: cluster.gcsFaultToleranceOptions && {
        ...tolerance,
        externalStorageNamespace: undefined,
        storage: tolerance.storage && { ...fields(tolerance.storage), claimName: undefined },
      },
    },
    hosts: [{ from, to, groups: [], singles: ['head-svc'] }],
    warnings: serviceName ? [`The head Service ${serviceName} is the old cluster's. The copy's gets a generated name.`] : [],
  };
};

export const copySpec: SpecCopier = (spec, copying) => {
  const cluster = copyClusterSpec(fields(spec.rayClusterSpec), copying);
  if ('refusal' in cluster) return cluster;
  return {
    spec: {
      ...withTemplatesAsSubmitted(spec, copying.podSets),
      rayClusterSpec: spec.rayClusterSpec && cluster.spec,
      jobId: undefined,
    },
    hosts: cluster.hosts,
    warnings: [
      ...(cluster.warnings ?? []),
      ...(isBlank(spec.clusterSelector) ? [] : ['The copy runs on the same shared RayCluster, which must still exist.']),
      ...(spec.submissionMode === 'InteractiveMode'
        ? ['In InteractiveMode the copy runs nothing by itself. It waits for you to submit a job and set spec.jobId.']
        : []),
    ],
  };
};

export const avoidNode: NodeAvoider = (spec, node, children) =>
  isBlank(spec.clusterSelector)
    ? templatesOffNode(spec, node, children)
    : { refusal: 'The copy runs on the pods of a shared RayCluster, so it cannot be kept off a node.' };
