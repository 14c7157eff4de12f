import { expect, test } from 'vitest';
import { commonCauses } from './causes';
import { finding, job, minutesAgo } from './job.fixture';

const unrecorded = (name, minutes, more) => job(name, { findings: [finding('completion-not-recorded', minutes)], ...more });
const onNode = (name, ...nodes) =>
  job(name, { findings: [finding('node-lost', 7, { nodes }), finding('pod-stuck-terminating', 3, { nodes })] });
const headlines = (jobs) => commonCauses(jobs).map(({ headline }) => headline);

const spreadOut = [unrecorded('a', 200), unrecorded('b', 90), unrecorded('c', 5)];
const together = [unrecorded('a', 41), unrecorded('b', 40), unrecorded('c', 38)];
const recordedLately = job('fine', { state: 'Succeeded', stateSince: minutesAgo(2) });

test('an operator that has recorded nothing since three of its jobs ended is probably down', () => {
  expect(commonCauses([...spreadOut, job('healthy')])).toMatchObject([
    {
      id: 'operator:training-operator',
      headline: 'training-operator is probably down',
      since: minutesAgo(200),
      jobs: spreadOut.map(({ id }) => id),
    },
  ]);
});

test.each([
  ['two jobs', spreadOut.slice(1)],
  ['jobs of different operators', [...together.slice(1), unrecorded('m', 40, { operator: 'mpi-operator' })]],
  ['unrelated faults under an operator that works', [...spreadOut, recordedLately]],
  ['faults that are not the operator’s', ['a', 'b', 'c'].map((name) => job(name, { findings: [finding('crash-looping')] }))],
  ['one job with many pods on a node', [onNode('a', 'gpu-1'), onNode('b', 'gpu-2')]],
])('no common cause is claimed for %s', (_, jobs) => {
  expect(commonCauses(jobs)).toEqual([]);
});

test('an operator that has written since is not called down', () => {
  expect(headlines([...together, unrecorded('old', 300), recordedLately])).toEqual(['training-operator probably faltered']);
  expect(commonCauses([...together, unrecorded('old', 300), recordedLately])[0].jobs).toHaveLength(3);
});

test('neither a new job without a status nor another operator’s write is a sign of life', () => {
  const untouched = job('new', { state: 'Unknown', stateSince: minutesAgo(1) });
  expect(headlines([...spreadOut, untouched, { ...recordedLately, operator: 'volcano' }])).toEqual([
    'training-operator is probably down',
  ]);
});

test('a node that holds up several jobs is named once, and each job counts once', () => {
  const jobs = [onNode('a', 'gpu-1'), onNode('b', 'gpu-1', 'gpu-2')];
  expect(commonCauses(jobs)).toMatchObject([{ id: 'node:gpu-1', since: minutesAgo(7), jobs: jobs.map(({ id }) => id) }]);
});

test('the operator is not blamed for jobs that a node holds up', () => {
  const findings = [finding('stuck-transition'), finding('node-lost', 12, { nodes: ['gpu-1'] })];
  expect(headlines(['a', 'b', 'c'].map((name) => job(name, { findings })))).toEqual(['Node gpu-1 is probably at fault']);
});
