// What a record keeps of a spec. Any free text can hold a secret, so only the fields that are named as safe stay.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { fields, isBlank, isFields, type Fields } from '@/lib/model/objects/loose';
import type { Ownership } from '@/lib/model/objects/types';
import type { TrimRules } from '@/lib/model/objects/trim';

const isValue = (value: unknown): boolean => typeof value !== 'object';

const only = (map: unknown, test: (key: string, value: unknown) => boolean): Fields =>
  Object.fromEntries(Object.entries(fields(map)).filter((entry) => test(...entry)));

const mapped = (map: unknown, change: (value: unknown) => unknown): Fields =>
  Object.fromEntries(Object.entries(fields(map)).map(([key, value]) => [key, change(value)]));

function keptOf(part: Fields, rules: TrimRules): Fields {
  const { parts, values, maps, partMaps, cuts } = rules.safeNames;
  const keptUnder = (key: string, value: unknown): unknown => {
    if (Array.isArray(value) && (parts.has(key) || values.has(key))) return value.flatMap((item) => keptUnder(key, item) ?? []);
    if (!isFields(value)) return values.has(key) ? value : undefined;
    if (cuts.has(key)) return cuts.get(key)?.(part);
    if (key === 'metadata') {
      const isRead = (name: string): boolean => rules.labelKeys.has(name) || rules.annotationKeys.includes(name);
      const [labels, annotations] = [value.labels, value.annotations].map((map) => only(map, isRead));
      return only({ name: value.name, labels, annotations }, (_, one) => !isBlank(one));
    }
    if (partMaps.has(key)) return mapped(value, (replica) => keptOf(fields(replica), rules));
    if (maps.has(key)) return only(value, (_, one) => isValue(one));
    return parts.has(key) ? keptOf(value, rules) : undefined;
  };
  return only(
    Object.fromEntries(Object.entries(part).map(([key, value]) => [key, keptUnder(key, value)])),
    (_, kept) => kept !== undefined,
  );
}

/** A signed address has its secret in the query. */
function withoutCredentials(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname;
}

/** For a job or a child of one. Of its annotations, only those stay that Trainwatch reads. */
export function withoutSecrets(object: Fields, { links = [], ...names }: Ownership, rules: TrimRules): Fields {
  const metadata = fields(object.metadata);
  const isRead = (key: string, value: unknown): boolean =>
    rules.annotationKeys.includes(key) || Object.values(names).some((name) => name === value);
  const annotations = {
    ...only(metadata.annotations, isRead),
    ...Object.fromEntries(links.map(({ name, url }) => [ANNOTATIONS.linkPrefix + name, withoutCredentials(url)])),
  };
  return {
    ...object,
    metadata: { ...metadata, annotations: Object.keys(annotations).length > 0 ? annotations : undefined },
    spec: keptOf(fields(object.spec), rules),
  };
}
