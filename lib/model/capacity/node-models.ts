// What a node's labels and taints say of its accelerators.
import { textOrEmpty } from '../objects/loose';
import { untoleratedTaints } from '../objects/taints';
import type { ClusterNode } from '../objects/types';
import type { NodeTraits } from './entries';

/** NVIDIA's and AMD's labellers, and then the clouds' own. */
const MODEL_LABELS = [
  'nvidia.com/gpu.product',
  'amd.com/gpu.product-name',
  'beta.amd.com/gpu.product-name',
  'cloud.google.com/gke-accelerator',
  'cloud.google.com/gke-tpu-accelerator',
  'k8s.amazonaws.com/accelerator',
  'karpenter.k8s.aws/instance-gpu-name',
  'eks.amazonaws.com/instance-gpu-name',
  'gpu.nvidia.com/class',
  'accelerator',
];
const VENDOR = /nvidia|amd/;

const SHARE_RESOURCE = /\.shared$|\/mig-|_nps|vgpu|sgpu|vmlu|neuroncore$/;
const SHARE_MODEL = /-SHARED$|-MIG-/;
const SHARE_LABELS = ['cloud.google.com/gke-gpu-sharing-strategy', 'cloud.google.com/gke-gpu-partition-size'];

/** Kubernetes and the autoscalers put these on a node that is out of order, not ready yet, or about to go. */
const OUT_OF_USE =
  /^(node\.kubernetes\.io\/|node\.cloudprovider\.kubernetes\.io\/|ToBeDeletedByClusterAutoscaler|karpenter\.sh\/(disrupt|unregistered))/;

/** A node may offer the same devices under one of these and under another name. */
export const mayBeAlias = (resource: string): boolean => /^(aws\.amazon\.com\/neuron|volcano\.sh\/)/.test(resource);

export function modelOf(resource: string, traits: NodeTraits | undefined): { model?: string; isShare?: true } {
  const labels = traits?.labels ?? {};
  const isOfItsVendor = (key: string): boolean => resource.includes(VENDOR.exec(key)?.[0] ?? '') || mayBeAlias(resource);
  const model = [`${resource}.product`, ...MODEL_LABELS.filter(isOfItsVendor)].map((key) => labels[key]).find(Boolean);
  const isShare =
    SHARE_RESOURCE.test(resource) ||
    SHARE_MODEL.test(model ?? '') ||
    Number(labels[`${resource}.replicas`]) > 1 ||
    SHARE_LABELS.some((key) => labels[key]) ||
    traits?.isOversold;
  return { model, isShare: isShare || undefined };
}

export function takesPods({ isCordoned, problems }: ClusterNode, traits: NodeTraits | undefined): boolean {
  const isOutOfUse = traits?.taints.some(({ key, effect }) => effect !== 'PreferNoSchedule' && OUT_OF_USE.test(textOrEmpty(key)));
  return !isCordoned && problems.length === 0 && !isOutOfUse;
}

/** A pod that asks for a resource is given a toleration for the taint of that name. */
export const taintsBeyond = (resource: string, traits: NodeTraits | undefined): string[] =>
  untoleratedTaints(traits?.taints ?? [], [{ key: resource, operator: 'Exists' }]);
