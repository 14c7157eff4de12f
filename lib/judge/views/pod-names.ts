import { packNames } from '@/lib/api/pod-names';
import type { Pod } from '@/lib/model/objects/types';

/** By a job's first and last pod. A large job is judged at each change of a pod, which seldom is one of those, or changes a name. */
const lastPacked = new WeakMap<Pod, { names: string[]; packed: string[] }>();

const FEW_PODS = 32;

export function podNamesOf(pods: readonly Pod[]): string[] | undefined {
  const [first, last] = [pods[0], pods.at(-1)];
  if (!first || !last) return undefined;
  const names = pods.map(({ name }) => name);
  if (names.length <= FEW_PODS) return packNames(names);
  const known = lastPacked.get(first) ?? lastPacked.get(last);
  const isSame = known?.names.length === names.length && known.names.every((name, index) => name === names[index]);
  const entry = isSame ? known : { names, packed: packNames(names) };
  lastPacked.set(first, entry).set(last, entry);
  return entry.packed;
}
