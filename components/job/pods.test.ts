import { describe, expect, it } from 'vitest';
import { OUT_OF_MEMORY, worker, workers } from '@/lib/sources/logs/pods.fixture';
import { finding, job } from './jobs.fixture';
import { describeSort, oddPods, replicaTypes, shortNode } from './pods';

it.each([
  ['gpu-41', 'gpu-41'],
  ['ip-10-142-33-101.eu-west-1.compute.internal', 'ip-10-142-33-101'],
  ['10.142.33.101', '10.142.33.101'],
])('the node %s is called %s', (node, short) => expect(shortNode(node)).toBe(short));

describe('oddPods', () => {
  it.each([
    ['none among healthy pods', { pods: workers(256) }, []],
    ['the one that differs', { pods: workers(1024, { 700: { restarts: 2 } }) }, ['train-worker-700']],
    ['none where half differ', { pods: workers(4, { 0: OUT_OF_MEMORY, 1: OUT_OF_MEMORY }) }, []],
    [
      'the one at fault, not the first to exit',
      { pods: workers(9), diagnosis: { pod: 'train-worker-4' }, firstFailure: { pod: 'train-worker-1' } },
      ['train-worker-4'],
    ],
    ['the one whose GPUs are idle', { pods: workers(9), gpuUse: { oddPod: 'train-worker-5' } }, ['train-worker-5']],
    ['one that a finding names', { pods: workers(9), findings: [finding({ pods: ['train-worker-2'] })] }, ['train-worker-2']],
    [
      'no leader for being unlike the workers',
      { pods: [worker(0, { name: 'l', type: 'Launcher', phase: 'Succeeded' }), ...workers(9)] },
      [],
    ],
  ])('finds %s', (_, changes, names) => {
    expect([...oddPods(job(changes))]).toEqual(names);
  });
});

it('keeps the pods of a type that the job does not name', () => {
  const types = replicaTypes(job({ replicas: [], pods: workers(2) }));
  expect(types.map(({ type, pods }) => [type, pods.length])).toEqual([['Worker', 2]]);
});

it.each([
  [{}, 'Running'],
  [{ phase: 'Succeeded', reason: 'Completed', exitCode: 0 }, 'Succeeded'],
  [OUT_OF_MEMORY, 'Failed: OOMKilled, exit 137'],
  [{ reason: 'CrashLoopBackOff', exitCode: 1, restarts: 4 }, 'Running: CrashLoopBackOff, exit 1, restarted'],
])('describes %j', (changes, words) => {
  expect(describeSort(worker(0, changes))).toBe(words);
});
