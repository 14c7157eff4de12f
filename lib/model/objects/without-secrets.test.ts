import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { CATALOG } from '../kinds/catalog';
import { withoutSecrets } from './without-secrets';

describe('a secret', () => {
  const kept = (object, ownership = {}) => withoutSecrets(object, ownership, CATALOG.trimRules([]));
  const inContainer = (container) => ({ spec: { template: { spec: { containers: [container], initContainers: [container] } } } });
  const env = [{ name: 'TOKEN', value: 'hunter2' }];
  test.each([
    ['a variable', inContainer({ env })],
    ['arguments', inContainer({ args: ['--hf-token=hunter2', '--api-key', 'hunter2'], command: ['sh', '-c', 'login hunter2'] })],
    ['a probe', inContainer({ livenessProbe: { httpGet: { httpHeaders: [{ name: 'hunter2', value: 'hunter2' }] } } })],
    ['a TrainJob', { spec: { trainer: { env, args: ['hunter2'] }, initializer: { model: { storageUri: 's3://a:hunter2@b' } } } }],
    ['a RayJob', { spec: { runtimeEnvYAML: 'hunter2', entrypoint: 'hunter2', metadata: { key: 'hunter2' } } }],
    ['a RayCluster', { spec: { gcsFaultToleranceOptions: { redisPassword: { value: 'hunter2' } } } }],
    ["Ray's start", { spec: { headGroupSpec: { rayStartParams: { 'redis-password': 'hunter2', name: 'hunter2' } } } }],
    ['a Volcano plugin', { spec: { plugins: { ssh: ['--ssh-private-key=hunter2'] } } }],
    ['a wrapped Secret', { spec: { components: [{ template: { kind: 'Secret', stringData: { key: 'hunter2' } } }] } }],
    [
      'an annotation',
      { metadata: { annotations: { note: 'hunter2' } }, spec: { template: { metadata: { annotations: { a: 'hunter2' } } } } },
    ],
  ])('is left out of %s', (_, object) => {
    expect(JSON.stringify(kept(object))).not.toContain('hunter2');
  });

  test('is left out of any field that is not known, at any depth of any kind', () => {
    const objectsIn = (value) => (typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(objectsIn)] : []);
    const jobs = CASE_NAMES.flatMap((name) => scene(name).job ?? []);
    const property = fc.property(fc.constantFrom(...jobs), fc.stringMatching(/^x[a-z]{3,9}$/), (original, key) => {
      const job = structuredClone(original);
      const maps = objectsIn(job.spec).flatMap((one) => [one.limits, one.requests, one.nodeSelector, one.clusterSelector]);
      for (const part of objectsIn(job.spec)) if (!Array.isArray(part) && !maps.includes(part)) part[key] = 'hunter2';
      expect(JSON.stringify(kept(job))).not.toContain('hunter2');
    });
    fc.assert(property, { seed: 18, numRuns: 200 });
  });

  test('goes, and names, images, sizes and the owner stay', () => {
    const valueFrom = { secretKeyRef: { name: 'keys', key: 'hf' } };
    const container = { name: 'main', image: 'train:1', resources: { limits: { 'nvidia.com/gpu': 8 } } };
    const metadata = { annotations: { owner: 'ana' } };
    const links = [{ name: 'run', url: 'https://ana:hunter2@example.com/run/7?key=hunter2' }];
    expect(
      kept({ metadata, ...inContainer({ ...container, env: [...env, { name: 'KEY', valueFrom }] }) }, { owner: 'ana', links }),
    ).toEqual({
      annotations: { owner: 'ana', 'trainwatch/link.run': 'https://example.com/run/7' },
      ...inContainer({ ...container, env: [{ name: 'TOKEN' }, { name: 'KEY', valueFrom }] }),
    });
  });
});
