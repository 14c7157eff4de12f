// What a record keeps of a spec. Any free text can hold a secret, so only the fields that are named as safe stay.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { fields, isBlank, isFields, type Fields } from './loose';
import { MAX_NAME_LENGTH, type Naming } from './ownership';
import type { SafeNames } from './safe-fields';
import type { Ownership } from './types';

interface Rules {
  labelKeys: ReadonlySet<string>;
  annotationKeys: readonly string[];
  safeNames: SafeNames;
  naming: Naming;
}

/** Without the keys for which `change` gives undefined. */
function mapped(map: unknown, change: (key: string, value: unknown) => unknown): Fields {
  const kept: [string, unknown][] = [];
  for (const [key, value] of Object.entries(fields(map))) {
    const changed = change(key, value);
    if (changed !== undefined) kept.push([key, changed]);
  }
  return Object.fromEntries(kept);
}

const unlessBlank = <T>(value: T): T | undefined => (isBlank(value) ? undefined : value);

function keptOf(part: unknown, rules: Rules): Fields {
  const { parts, values, maps, partMaps, cuts } = rules.safeNames;
  const keptUnder = (key: string, value: unknown): unknown => {
    if (Array.isArray(value) && (parts.has(key) || values.has(key))) return value.flatMap((item) => keptUnder(key, item) ?? []);
    if (!isFields(value)) return values.has(key) ? value : undefined;
    if (cuts.has(key)) return cuts.get(key)?.(fields(part));
    if (key === 'metadata') {
      const ifRead = (name: string, one: unknown): unknown =>
        rules.labelKeys.has(name) || rules.annotationKeys.includes(name) ? one : undefined;
      const [labels, annotations] = [value.labels, value.annotations].map((map) => unlessBlank(mapped(map, ifRead)));
      return { name: unlessBlank(value.name), labels, annotations };
    }
    if (partMaps.has(key)) return mapped(value, (_, replica) => keptOf(replica, rules));
    if (maps.has(key)) return mapped(value, (_, one) => (typeof one === 'object' ? undefined : one));
    return parts.has(key) ? keptOf(value, rules) : undefined;
  };
  return mapped(part, keptUnder);
}

/** A signed address has its secret in the query. */
function withoutCredentials(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname;
}

/** The annotations that say whose a job is, and which sweep it belongs to. */
export function namingAnnotations(annotations: unknown, naming: Naming): Fields {
  const keys = Object.values(naming).flat();
  return mapped(annotations, (key, value) => (keys.includes(key) ? String(value).slice(0, MAX_NAME_LENGTH) : undefined));
}

/** For a job or a child of one. Of its annotations, only those stay that Trainwatch reads. */
export function withoutSecrets(object: Fields, { links = [] }: Ownership, rules: Rules): { annotations?: Fields; spec: Fields } {
  const { annotations: all } = fields(object.metadata);
  const annotations = {
    ...namingAnnotations(all, rules.naming),
    ...mapped(all, (key, value) => (rules.annotationKeys.includes(key) ? value : undefined)),
    ...Object.fromEntries(links.map(({ name, url }) => [ANNOTATIONS.linkPrefix + name, withoutCredentials(url)])),
  };
  return { annotations: unlessBlank(annotations), spec: keptOf(object.spec, rules) };
}
