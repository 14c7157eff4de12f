// Keeps a copy's pods off one node, with a required node affinity.
import { fields, list, type Fields } from '../objects/loose';
import type { Refusal } from '../steps';
import { mapTemplates } from './templates';

/** Gives the spec with the node excluded. `children` are the old job's, as the API server has them. */
export type NodeAvoider = (spec: Fields, node: string, children: readonly Fields[]) => { spec: Fields } | Refusal;

const HOSTNAME = 'kubernetes.io/hostname';
const NAME = 'metadata.name';

const requiredIn = (affinity: unknown): Fields =>
  fields(fields(fields(affinity).nodeAffinity).requiredDuringSchedulingIgnoredDuringExecution);

const requirementsOf = ({ matchExpressions, matchFields }: Fields): Fields[] => [...list(matchExpressions), ...list(matchFields)];

const names =
  (node: string, wanted: 'In' | 'NotIn') =>
  ({ key, operator, values }: Fields): boolean =>
    (key === NAME || key === HOSTNAME) &&
    operator === wanted &&
    Array.isArray(values) &&
    values.length > 0 &&
    values.every((value) => value === node);

export function whyPinned({ nodeName, nodeSelector, affinity }: Fields, node: string): Refusal | undefined {
  const terms = list(requiredIn(affinity).nodeSelectorTerms)
    .map(requirementsOf)
    .filter((term) => term.length > 0);
  const pin =
    (nodeName === node && 'nodeName') ||
    (fields(nodeSelector)[HOSTNAME] === node && 'nodeSelector') ||
    (terms.length > 0 && terms.every((term) => term.some(names(node, 'In'))) && 'node affinity');
  return pin
    ? {
        refusal: `A pod template's ${pin} allows only node ${node}, so a copy that avoids it could not run. Change the manifest and submit it yourself.`,
      }
    : undefined;
}

/** A node need match only one term, so each gets the requirement. It goes by the name, as the hostname label can differ from that. */
export function affinityOff(affinity: unknown, node: string): Fields {
  const off = { key: NAME, operator: 'NotIn', values: [node] };
  const terms = list(requiredIn(affinity).nodeSelectorTerms).map((term) => {
    // An empty term matches no node. With the requirement, it would match all others.
    const isSettled = requirementsOf(term).length === 0 || list(term.matchFields).some(names(node, 'NotIn'));
    return isSettled ? term : { ...term, matchFields: [...list(term.matchFields), off] };
  });
  const required = { nodeSelectorTerms: terms.length > 0 ? terms : [{ matchFields: [off] }] };
  return {
    ...fields(affinity),
    nodeAffinity: { ...fields(fields(affinity).nodeAffinity), requiredDuringSchedulingIgnoredDuringExecution: required },
  };
}

export const templatesOffNode: NodeAvoider = (spec, node) => {
  const podSpecs: Fields[] = [];
  const changed = mapTemplates(spec, (template) => {
    const pod = fields(template.spec);
    podSpecs.push(pod);
    return { ...template, spec: { ...pod, affinity: affinityOff(pod.affinity, node) } };
  });
  if (podSpecs.length === 0) return { refusal: 'Its manifest has no pod template, so the copy cannot be kept off a node.' };
  return podSpecs.map((pod) => whyPinned(pod, node)).find(Boolean) ?? { spec: changed };
};
