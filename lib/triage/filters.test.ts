import { expect, test } from 'vitest';
import { filterChoices, filterJobs } from './filters';
import { finding, job, names } from './job.fixture';

const JOBS = [
  job('resnet', { findings: [finding('completion-not-recorded')] }),
  job('bert', { namespace: 'nlp', kindLabel: 'Volcano Job', state: 'Finishing', phase: 'Completing' }),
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
    state: ['Finishing', 'Running'],
    finding: ['completion-not-recorded', 'node-lost', 'partial-gang'],
  });
});
