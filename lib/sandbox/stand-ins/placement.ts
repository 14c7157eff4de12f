// Where the stand-in scheduler may put a pod, by what the pod says of the nodes' names.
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

/** Those of `nodes` that it allows. By default they are the usual ones, and any that the pod asks for by name. */
export function nodesAllowedFor({ spec }: Pod, nodes?: string[]): string[] {
  const terms = (spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []).map(
    onNames,
  );
  const selected = spec.nodeSelector?.[HOSTNAME];
  const asked = terms.flat().flatMap(({ operator, values = [] }) => (operator === 'In' ? values : []));
  const known = nodes ?? (selected ? [selected] : [...new Set([...USUAL_NODES, ...asked])]);
  return known
    .filter((node) => (selected ?? node) === node)
    .filter((node) => terms.length === 0 || terms.some((term) => term.every((one) => meets(node, one))));
}
