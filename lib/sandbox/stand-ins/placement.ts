// Where the stand-in scheduler may put a pod. Its nodes have no labels, so only what a pod says of their names counts.
import type { V1NodeSelectorRequirement, V1NodeSelectorTerm } from '@kubernetes/client-node';
import type { Pod } from '../objects';

const USUAL_NODES = ['node-1', 'node-2', 'node-3', 'node-4'];
const HOSTNAME = 'kubernetes.io/hostname';

const onNames = ({ matchFields = [], matchExpressions = [] }: V1NodeSelectorTerm): V1NodeSelectorRequirement[] => [
  ...matchFields,
  ...matchExpressions.filter(({ key }) => key === HOSTNAME),
];

const meets = (node: string, { operator, values = [] }: V1NodeSelectorRequirement): boolean =>
  operator === 'In' ? values.includes(node) : operator !== 'NotIn' || !values.includes(node);

/** A node that the pod asks for by name exists too. */
export function nodesAllowedFor({ spec }: Pod): string[] {
  const terms = (spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []).map(
    onNames,
  );
  const selected = spec.nodeSelector?.[HOSTNAME];
  const asked = terms.flat().flatMap(({ operator, values = [] }) => (operator === 'In' ? values : []));
  const nodes = selected ? [selected] : [...new Set([...USUAL_NODES, ...asked])];
  return nodes.filter((node) => terms.length === 0 || terms.some((term) => term.every((one) => meets(node, one))));
}
