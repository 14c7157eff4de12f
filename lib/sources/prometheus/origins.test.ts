import { expect, test } from 'vitest';
import { MINUTE } from '@/lib/model/time';
import { Origins } from './origins';

const NOW = 1000 * MINUTE;
const POD = { namespace: 'ml', name: 'train-0', node: 'node-1.example.com', startedAt: NOW - 60 * MINUTE };
const seen = (labels, sampledAt = NOW) => ({
  labels: { of_namespace: 'ml', of_pod: 'train-0', gpu: '0', UUID: 'A', Hostname: 'node-1', ...labels },
  sampledAt,
});
const OTHER_CLUSTER = { of_pod: 'other', cluster: 'west' };

test.each([
  ['several GPUs', [{}, { gpu: '1', UUID: 'B' }], undefined],
  ['parts of one card', [{ GPU_I_ID: '1' }, { GPU_I_ID: '2' }], undefined],
  ['a host that is the name of the exporter', [{ Hostname: 'dcgm-x7k2p', cluster: 'east' }], undefined],
  ['a cluster label that was just added', [{ Hostname: 'dcgm-old' }, { Hostname: 'dcgm-new', cluster: 'east' }], undefined],
  ['its own node, among several clusters', [{ cluster: 'east' }, OTHER_CLUSTER], undefined],
  ['another node, among several clusters', [{ cluster: 'east', Hostname: 'node-10' }, OTHER_CLUSTER], 'elsewhere'],
  ['no node, among several clusters', [{ cluster: 'east', Hostname: undefined }, OTHER_CLUSTER], 'elsewhere'],
  ['two clusters', [{ k8s_cluster_name: 'east' }, { k8s_cluster_name: 'west' }], 'mixed'],
  ['two hosts', [{}, { gpu: '1', UUID: 'B', Hostname: undefined, hostname: 'node-2' }], 'mixed'],
  ['two hosts of one name', [{}, { UUID: 'B' }], 'mixed'],
])('series of %s', (_, series, doubt) => {
  const sightings = series.map((labels) => seen(labels));
  expect(new Origins(sightings, NOW).doubtOf(POD)).toBe(doubt);
});

test('the series that an earlier pod of the name has left are no other cluster', () => {
  const pod = { ...POD, startedAt: NOW - 4 * MINUTE };
  const lingering = new Origins([seen({}), seen({ UUID: 'B', Hostname: 'node-2' }, pod.startedAt + MINUTE)], NOW);
  expect([lingering.doubtOf(pod), new Origins([seen({})], NOW, lingering).doubtOf(pod)]).toEqual(['replaced', undefined]);
});

test("a pod's past stays mixed after its namesake has ended, and a later pod's is its own", () => {
  const before = new Origins([seen({}), seen({ UUID: 'B' })], NOW);
  const after = new Origins([seen({}, NOW + MINUTE)], NOW + MINUTE, before);
  expect([after.doubtOf(POD), after.doubtOf({ ...POD, startedAt: NOW })]).toEqual(['mixed', undefined]);
});
