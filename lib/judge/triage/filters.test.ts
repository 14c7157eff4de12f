import { expect, test } from 'vitest';
import { filterChoices, filterJobs } from './filters';
import { finding, job, names } from './job.fixture';

const VOLCANO = { kindLabel: 'Volcano Job', kind: 'Job', resource: 'jobs.batch.volcano.sh' };
const JOBS = [
  job('resnet', { findings: [finding('completion-not-recorded')] }),
  job('bert', { namespace: 'nlp', ...VOLCANO, state: 'Finishing', phase: 'Completing' }),
  job('ppo', { namespace: 'rl', findings: [finding('partial-gang'), finding('node-lost', 5, { nodes: ['gpu-7'] })] }),
  job('broken', { error: 'spec is missing' }),
];

test.each([
  [{}, ['resnet', 'bert', 'ppo', 'broken']],
  [{ q: ' VISION/res ' }, ['resnet']],
  [{ q: 'volcano completing' }, ['bert']],
  [{ q: 'gpu-7' }, ['ppo']],
  [{ q: 'tfjob -resnet -' }, ['ppo', 'broken']],
  [{ q: '.*' }, []],
  [{ namespace: 'nlp' }, ['bert']],
  [{ kind: 'TFJob', state: 'Finishing' }, []],
  [{ finding: 'node-lost' }, ['ppo']],
  [{ show: 'faults' }, ['resnet', 'ppo', 'broken']],
  [{ show: 'running' }, ['bert']],
  [{ cause: 'node:gpu-7' }, ['ppo']],
  [{ cause: 'node:mended' }, []],
])('%j leaves %j', (filters, expected) => {
  expect(names(filterJobs(JOBS, filters, [{ id: 'node:gpu-7', jobs: [JOBS[2].id] }]))).toEqual(expected);
});

test('the menus offer each value that some job has, once', () => {
  expect(filterChoices(JOBS)).toEqual({
    namespace: ['nlp', 'rl', 'vision'],
    kind: ['TFJob', 'Volcano Job'],
    owner: [],
    state: ['Completing', 'Finishing', 'Running'],
    finding: ['completion-not-recorded', 'node-lost', 'partial-gang'],
  });
});

test.each([
  ['node:gpu-1', ['a']],
  ['NODE:ip-10-1', ['b']],
  ['node:ip-10-1.ec2.internal', ['b']],
  ['node:gpu-3', ['c']],
  ['-node:gpu-1', ['b', 'c']],
  ['node:gpu', []],
  ['disk', ['c']],
])('the search %s looks at every pod’s node, and at the diagnosis', (q, found) => {
  const jobs = [
    job('a', { nodes: ['gpu-1', 'gpu-2'] }),
    job('b', { nodes: ['gpu-10', 'ip-10-1.ec2.internal'] }),
    job('c', { diagnosis: { cause: 'disk-full', node: 'gpu-3' } }),
  ];
  expect(names(filterJobs(jobs, { q }))).toEqual(found);
});
