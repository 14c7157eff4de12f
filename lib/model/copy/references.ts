// The objects that a manifest's pods need and name: volumes, variables, accounts and devices.
import { distinct } from '@/lib/util/collections';
import { fields, isFields, text } from '../objects/loose';
import { resourceType } from '../objects/resources';
import type { ResourceType } from '../objects/types';

export interface Reference {
  type: ResourceType;
  name: string;
}

const CLAIM = resourceType('persistentvolumeclaims', '', 'PersistentVolumeClaim');
const CONFIG_MAP = resourceType('configmaps', '', 'ConfigMap');
const SECRET = resourceType('secrets', '', 'Secret');
const ACCOUNT = resourceType('serviceaccounts', '', 'ServiceAccount');

/** By the field that holds the name, or an object or a list of objects with a `name`. */
const TYPES = new Map([
  ['claimName', CLAIM],
  ['volumeClaimName', CLAIM],
  ['configMap', CONFIG_MAP],
  ['configMapRef', CONFIG_MAP],
  ['configMapKeyRef', CONFIG_MAP],
  ['secret', SECRET],
  ['secretName', SECRET],
  ['secretRef', SECRET],
  ['secretKeyRef', SECRET],
  ['nodePublishSecretRef', SECRET],
  ['imagePullSecrets', SECRET],
  ['serviceAccountName', ACCOUNT],
  ['resourceClaimName', resourceType('resourceclaims', 'resource.k8s.io', 'ResourceClaim')],
  ['resourceClaimTemplateName', resourceType('resourceclaimtemplates', 'resource.k8s.io', 'ResourceClaimTemplate')],
]);

export const describeReference = ({ type, name }: Reference): string => `${type.kind} ${name}`;

function referencesUnder(key: string, value: unknown): Reference[] {
  if (key === 'metadata') return [];
  if (Array.isArray(value)) return value.flatMap((item: unknown) => referencesUnder(key, item));
  const type = TYPES.get(key);
  const name = text(value) ?? text(fields(value).name);
  const inside = isFields(value) ? Object.entries(value).flatMap((entry) => referencesUnder(...entry)) : [];
  return type && name ? [{ type, name }, ...inside] : inside;
}

export function referencesIn(spec: unknown): Reference[] {
  return distinct(referencesUnder('spec', spec), describeReference);
}
