// Finds one job's objects by their labels and names, so that a read does not grow with the namespace.
import { PODS, POD_GROUPS, RESOURCE_CLAIMS, SERVICES, WORKLOADS } from './objects/resources';
import type { KubeObject, Member } from './objects/types';

export type Selector = { labelSelector: string } | { fieldSelector: string };

/** By resource. `found` is what has been read so far: children come before pods, and pods before their Services and claims. */
export type Selectors = Partial<Record<string, (job: KubeObject, found: readonly Member[]) => Selector[] | undefined>>;

const MAX_LABEL_LENGTH = 63;
/** For more objects than this, one list of the namespace is cheaper than a request for each. */
const MAX_BY_NAME = 32;

export const byLabel = (key: string, value: string): Selector => ({ labelSelector: `${key}=${value}` });
export const byName = (name: string): Selector => ({ fieldSelector: `metadata.name=${name}` });
export const byNames = (names: string[]): Selector[] | undefined => (names.length <= MAX_BY_NAME ? names.map(byName) : undefined);

export const namesOf = (found: readonly Member[], resource: string): string[] => [
  ...new Set(found.filter((member) => member.resource === resource).map(({ name }) => name)),
];

export const labelledWithName =
  (...keys: string[]) =>
  ({ name }: KubeObject): Selector[] =>
    keys.map((key) => byLabel(key, name));

const ANY_KIND: Selectors = {
  [WORKLOADS.resource]: ({ uid }) => [byLabel('kueue.x-k8s.io/job-uid', uid)],
  [POD_GROUPS.resource]: ({ name, uid }) => [byName(name), byName(`${name}-${uid}`)],
  [SERVICES.resource]: (_, found) => byNames(namesOf(found, PODS.resource)),
  [RESOURCE_CLAIMS.resource]: (_, found) => byNames(found.flatMap((member) => (member.is === 'pod' && member.claimNames) || [])),
};

/** Undefined means that the whole namespace must be listed. */
export function selectorsFor(
  kind: { selectors?: Selectors } | undefined,
  job: KubeObject,
  resource: string,
  found: readonly Member[],
): Selector[] | undefined {
  if (!kind?.selectors || job.name.length > MAX_LABEL_LENGTH) return undefined;
  return (kind.selectors[resource] ?? ANY_KIND[resource])?.(job, found);
}
