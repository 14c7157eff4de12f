import { text, type Fields } from './loose';

/** Those of a Node's taints that keep a pod off it, each as `KEY` or `KEY=VALUE`. */
export function untoleratedTaints(taints: readonly Fields[], tolerations: readonly Fields[]): string[] {
  const isTolerated = ({ key, value, effect }: Fields): boolean =>
    tolerations.some(
      (one) =>
        (!one.effect || one.effect === effect) &&
        (!one.key || one.key === key) &&
        (one.operator === 'Exists' || text(one.value) === text(value)),
    );
  return taints
    .filter((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint))
    .map(({ key, value }) => [key, value].flatMap((part) => text(part) ?? []).join('='));
}
