import { expect, test } from 'vitest';
import { toYaml } from './yaml';

test.each(['on', 'y', '0755', '1e3', '12:30', '2026-01-01T00:00:00Z', '~', '2026_01_31', '1_0.5', '0x1_f'])(
  'the text %s is quoted, so that Kubernetes reads it as text',
  (value) => expect(toYaml({ value })).toBe(`value: "${value}"\n`),
);

test('an object that appears twice is written twice, in the style of kubectl', () => {
  const container = { name: 'run_1', port: 80 };
  expect(toYaml({ containers: [container, container] })).toBe(`containers:\n${'- name: run_1\n  port: 80\n'.repeat(2)}`);
});
