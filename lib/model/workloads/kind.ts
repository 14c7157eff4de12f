// The kind of a workload that is known only by its pods. Any custom resource can be one, so no list has them all.
import type { JobKind } from '../job';
import { groupOf, isOfType, PODS, resourceType, splitResource } from '../objects/resources';
import type { ResourceType } from '../objects/types';
import { noActionFor, readByPods } from './model';
import { SHAPES, type Shape } from './shapes';
import type { Top } from './top';

/** The group of a custom resource has a dot. */
const CUSTOM_RESOURCE = /^[a-z][a-z0-9-]{0,64}(\.[a-z0-9-]{1,63}){2,16}$/;

/** As Kubernetes guesses it. The real one is in the CRD, which is not read. */
function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  return /(s|x|ch|sh)$/.test(name) ? `${name}es` : name.replace(/([^aeiou])y$/, '$1ie') + 's';
}

export const typeOfTop = ({ apiVersion, kind }: Pick<Top, 'apiVersion' | 'kind'>): ResourceType =>
  resourceType(pluralOf(kind), groupOf(apiVersion), kind);

export const mayBeOtherResource = (resource: string): boolean => resource === PODS.resource || CUSTOM_RESOURCE.test(resource);

function kindFrom(shape: Shape, type = typeOfTop(shape)): JobKind {
  const kind: JobKind = {
    ...type,
    knownByPods: true,
    staysUp: shape.staysUp,
    recreatedBy: shape.recreatedBy,
    label: shape.label ?? shape.kind,
    apiVersion: shape.apiVersion,
    operator: shape.operator ?? 'its controller',
    childTypes: [],
    labelKeys: [],
    safeFields: {},
    rights: [],
    claim: () => undefined,
    replicaTypeOf: (pod) => shape.typeOf?.(pod) ?? 'pod',
    podNamings: () => [],
    isCreationFailure: () => false,
    copySpec: () => ({ refusal: noActionFor(kind) }),
    read: (family) => readByPods(family, kind, shape),
  };
  return kind;
}

/** Those of which something is known. */
export const NAMED_OTHER_KINDS: readonly JobKind[] = SHAPES.map((shape) => kindFrom(shape));

export function kindOfTop(top: Top): JobKind {
  return NAMED_OTHER_KINDS.find((kind) => isOfType(top, kind)) ?? kindFrom({ apiVersion: top.apiVersion, kind: top.kind });
}

/** For a request, which has only the resource. The row has the kind's real name. */
export function otherKindAt(resource: string): JobKind | undefined {
  if (!mayBeOtherResource(resource)) return undefined;
  const { plural, group } = splitResource(resource);
  return (
    NAMED_OTHER_KINDS.find((kind) => kind.resource === resource) ??
    kindFrom({ apiVersion: `${group}/v1`, kind: plural }, { resource, group, kind: plural })
  );
}

/** For `KIND.GROUP` or `PLURAL.GROUP` on a command line. A word with no group stays as it is, since only the rows can tell its group. */
export function otherResourceNamed(typed: string): string | undefined {
  if (/^[a-z][a-z0-9]{0,62}$/i.test(typed)) return typed.toLowerCase();
  const { plural: name, group } = splitResource(typed.toLowerCase());
  const resource = `${/[^s]s$/.test(name) ? name : pluralOf(name)}.${group.replace(/^v\d\w*\./, '')}`;
  return CUSTOM_RESOURCE.test(resource) ? resource : undefined;
}
