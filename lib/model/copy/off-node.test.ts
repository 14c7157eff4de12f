import { expect, test } from 'vitest';
import { CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { CATALOG } from '../kinds/catalog';
import { copyOf } from './manifest';
import { affinityOff, templatesOffNode } from './off-node';
import { mapTemplates } from './templates';

const OFF = { key: 'metadata.name', operator: 'NotIn', values: ['gpu-57'] };
const ZONE = { key: 'zone', operator: 'In', values: ['a'] };
const on = (...values) => ({ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values }] });
const requiring = (...nodeSelectorTerms) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
});
const withPod = (spec) => ({ template: { spec: { containers: [], ...spec } } });
const copyOff = (job, children) =>
  copyOf(
    { job, children, takenNames: [], copies: [], avoidNode: 'gpu-57' },
    CATALOG.kindOf(CATALOG.watchedTypeOf(job).resource),
    'copy',
  );

test('each term gets the requirement once, an empty one stays empty, and other affinities stay', () => {
  const others = { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [] } };
  const merged = affinityOff({ ...others, ...requiring({ matchExpressions: [ZONE] }, on('gpu-1'), {}) }, 'gpu-57');
  expect(merged).toEqual({
    ...others,
    ...requiring({ matchExpressions: [ZONE], matchFields: [OFF] }, { ...on('gpu-1'), matchFields: [OFF] }, {}),
  });
  expect(affinityOff(merged, 'gpu-57')).toEqual(merged);
});

test.each([
  [{ nodeName: 'gpu-57' }, true],
  [{ nodeSelector: { 'kubernetes.io/hostname': 'gpu-57' } }, true],
  [{ affinity: requiring(on('gpu-57')) }, true],
  [{ affinity: requiring(on('gpu-57', 'gpu-58')) }, false],
  [{ affinity: requiring(on('gpu-57'), { matchExpressions: [ZONE] }) }, false],
  [{ nodeName: 'gpu-58' }, false],
])('a template with %j is refused: %s', (spec, isRefused) => {
  expect('refusal' in templatesOffNode(withPod(spec), 'gpu-57', [])).toBe(isRefused);
});

test('every pod template of every kind gets it', () => {
  const kinds = new Set();
  for (const { job } of CASE_NAMES.map(scene)) {
    const { manifest } = job ? copyOff(job) : {};
    mapTemplates(manifest?.spec ?? {}, (template) => {
      const { nodeSelectorTerms } = template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution;
      for (const term of nodeSelectorTerms) expect(term.matchFields).toContainEqual(OFF);
      kinds.add(CATALOG.watchedTypeOf(job).resource);
      return template;
    });
  }
  expect([...kinds]).toEqual(
    expect.arrayContaining([
      'mpijobs.kubeflow.org',
      'jobs.batch.volcano.sh',
      'jobsets.jobset.x-k8s.io',
      'rayjobs.ray.io',
      'jobs.batch',
    ]),
  );
});

test("a TrainJob's patch repeats the terms of its runtime, and needs its JobSet for that", () => {
  const { job } = scene('trainjob-nodes-wait-for-initializer');
  const group = { name: 'node', template: { spec: withPod({ affinity: requiring({ matchExpressions: [ZONE] }) }) } };
  const [patched] = copyOff(job, [{ spec: { replicatedJobs: [group] } }]).manifest.spec.runtimePatches.at(-1).trainingRuntimeSpec
    .template.spec.replicatedJobs;
  expect(patched).toEqual({
    name: 'node',
    template: { spec: { template: { spec: { affinity: requiring({ matchExpressions: [ZONE], matchFields: [OFF] }) } } } },
  });
  expect(copyOff(job).refusal).toContain('JobSet cannot be read');
});

test('a RayJob on a shared cluster is refused', () => {
  const { job } = scene('rayjob-complete-cluster-kept').spec({ clusterSelector: { 'ray.io/cluster': 'shared' } });
  expect(copyOff(job).refusal).toContain('shared RayCluster');
});
