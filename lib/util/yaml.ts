import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';

/** Kubernetes reads YAML 1.1, where 2026_01_31 is a number. js-yaml quotes all other text that 1.1 would misread. */
const numberWithUnderscores = new Type('!number-with-underscores', {
  kind: 'scalar',
  resolve: (text: string) => text.includes('_') && /^[-+]?[\d.][\da-fA-Fox_.:+-]*$/.test(text),
});

const schema = DEFAULT_SCHEMA.extend({ implicit: [numberWithUnderscores] });

/** In kubectl's style, and safe to apply again. */
export function toYaml(object: unknown): string {
  return dump(object, { schema, lineWidth: -1, noArrayIndent: true, noRefs: true, quotingType: '"' });
}
