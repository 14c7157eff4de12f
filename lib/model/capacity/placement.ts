// Which nodes a pod may go to, by their labels and taints.
import { list, textOrEmpty, type Fields } from '../objects/loose';
import { untoleratedTaints } from '../objects/taints';
import type { NodeTraits, Wish } from './entries';

const HOSTNAME = 'kubernetes.io/hostname';

/** Without these, the nodes of a pool share one small set of labels. A rule about them matches no node. */
export const isKeptLabel = (key: string): boolean => key !== HOSTNAME && !key.startsWith('feature.node.kubernetes.io/');

function holds({ operator, values }: Fields, value: string | undefined): boolean {
  const listed: unknown[] = Array.isArray(values) ? values : [];
  if (operator === 'In' || operator === 'NotIn') return listed.includes(value) === (operator === 'In');
  if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
  const above = Number(value) - Number(listed[0]);
  return operator === 'Gt' ? above > 0 : above < 0;
}

export function mayGoTo({ tolerations, selector, terms }: Wish, { name, labels, taints }: NodeTraits): boolean {
  const matchesLabel = (rule: Fields): boolean => {
    const key = textOrEmpty(rule.key);
    return key === HOSTNAME ? holds(rule, name) : isKeptLabel(key) && holds(rule, labels[key]);
  };
  const matchesTerm = ({ matchExpressions, matchFields }: Fields): boolean => {
    const [onLabels, onName] = [list(matchExpressions), list(matchFields)];
    return onLabels.length + onName.length > 0 && onLabels.every(matchesLabel) && onName.every((rule) => holds(rule, name));
  };
  return (
    Object.entries(selector).every(([key, value]) => matchesLabel({ key, operator: 'In', values: [value] })) &&
    (terms.length === 0 || terms.some(matchesTerm)) &&
    untoleratedTaints(taints, tolerations).length === 0
  );
}
