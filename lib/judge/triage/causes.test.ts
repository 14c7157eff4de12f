import { expect, test } from 'vitest';
import { causesIn, commonCauses as commonCausesAt } from './causes';
import { filterJobs } from './filters';
import { finding, job, minutesAgo, names, NOW } from './job.fixture';
import { jobsOfNode } from './node-causes';

const commonCauses = (jobs) => commonCausesAt(jobs, NOW);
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
  expect(headlines([...together, unrecorded('old', 300), recordedLately])).toEqual([
    'training-operator probably missed some updates',
  ]);
  expect(commonCauses([...together, unrecorded('old', 300), recordedLately])[0].jobs).toHaveLength(3);
});

test('neither a new job without a status nor another operator’s write is a sign of life', () => {
  const untouched = job('new', { state: 'Unknown', stateSince: minutesAgo(1) });
  expect(headlines([...spreadOut, untouched, { ...recordedLately, operator: 'volcano' }])).toEqual([
    'training-operator is probably down',
  ]);
});

test('a job that Trainwatch completed is no sign of life, and the cause stays until no job waits', () => {
  const completed = (name) => job(name, { state: 'Succeeded', stateSince: minutesAgo(1), stateByTrainwatch: true });
  const [first, ...rest] = spreadOut;
  expect(commonCauses([completed('b'), completed('c'), first])).toMatchObject([
    { headline: 'training-operator is probably down', jobs: [first.id] },
  ]);
  expect(headlines([completed('a'), ...rest])).toEqual(['training-operator is probably down']);
  expect(headlines(['a', 'b', 'c'].map(completed))).toEqual([]);
});

test('a node that holds up several jobs is named once, and each job counts once', () => {
  const jobs = [onNode('a', 'gpu-1'), onNode('b', 'gpu-1', 'gpu-2')];
  expect(commonCauses(jobs)).toMatchObject([{ id: 'node:gpu-1', since: minutesAgo(7), jobs: jobs.map(({ id }) => id) }]);
});

test('the operator is not blamed for jobs that a node blocks', () => {
  const findings = [finding('stuck-transition'), finding('node-lost', 12, { nodes: ['gpu-1'] })];
  expect(headlines(['a', 'b', 'c'].map((name) => job(name, { findings })))).toEqual(['Node gpu-1 is probably at fault']);
});

const failedOn = (name, node, minutes, more = {}) =>
  job(name, { state: 'Failed', nodes: [node], diagnosis: { node, blamesNode: true, at: minutesAgo(minutes), ...more } });

test('a node that two diagnoses blame is named, with the jobs that still run there and a command', () => {
  const failed = [failedOn('a', 'gpu-1', 23 * 60), failedOn('b', 'gpu-1', 5)];
  const runs = job('runs', { nodes: ['gpu-1', 'gpu-2'] });
  const others = [job('left', { nodes: ['gpu-1'], nodesLeft: ['gpu-1'] }), job('elsewhere', { nodes: ['gpu-10'] })];
  expect(commonCauses([...failed, runs, ...others])).toMatchObject([
    { id: 'node:gpu-1', jobs: failed.map(({ id }) => id), stillRunning: [runs.id], command: 'kubectl cordon gpu-1' },
  ]);
});

test.each([
  ['a failure of more than a day ago', failedOn('b', 'gpu-1', 25 * 60)],
  ['a failure of the program', failedOn('b', 'gpu-1', 5, { blamesNode: undefined })],
  ['a failure on another node', failedOn('b', 'gpu-2', 5)],
])('%s does not count against a node', (_, other) => {
  expect(commonCauses([failedOn('a', 'gpu-1', 5), other])).toEqual([]);
});

test.each(['x; rm', '--all', '$(id)'])('no command is offered for a node named %s', (node) => {
  expect(commonCauses([failedOn('a', node, 5), failedOn('b', node, 5)])).toMatchObject([{ command: undefined }]);
});

const lostIn = (namespace) => job(namespace, { namespace, findings: [finding('node-lost', 7, { nodes: ['gpu-57'] })] });
const beside = job('beside', { namespace: 'audio', nodes: ['gpu-57'] });

test('a namespace narrows what a bad node lists, and does not hide the node', () => {
  const causes = commonCauses([lostIn('vision'), lostIn('speech'), beside]);
  expect(causesIn(causes, { namespace: 'vision' })).toMatchObject([
    { command: 'kubectl cordon gpu-57', jobs: [lostIn('vision').id], stillRunning: [], elsewhere: { jobs: 1, stillRunning: 1 } },
  ]);
  expect(causesIn(causes, { namespace: 'audio' })).toMatchObject([{ jobs: [], stillRunning: [beside.id] }]);
  expect(causesIn(causes, { namespace: 'other' })).toEqual([]);
  expect(causesIn(causes, { namespace: 'other', cause: 'node:gpu-57/running' })).toHaveLength(1);
});

test("a node's filters still list its jobs when too few are left to blame it", () => {
  const jobs = [lostIn('vision'), beside, job('far', { nodes: ['gpu-5'] })];
  const listed = (cause) => names(filterJobs(jobs, { cause }, jobsOfNode(cause, jobs, NOW)));
  expect(commonCauses(jobs)).toEqual([]);
  expect([listed('node:gpu-57'), listed('node:gpu-57/running')]).toEqual([['vision'], ['beside']]);
});
