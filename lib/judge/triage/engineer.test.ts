import { expect, test } from 'vitest';
import { countJobs } from './counts';
import { filterJobs } from './filters';
import { finding, job, names, NOW } from './job.fixture';
import { sortJobs } from './sort';

test('an owner is found by their sign-in name, also where a label cannot hold an @', () => {
  const owners = ['dana', 'Dana_example.com', 'dana@example.com', 'dana@other.org', 'danae'];
  const jobs = owners.map((owner) => job(owner, { owner }));
  expect(names(filterJobs(jobs, { owner: 'dana@example.com' }))).toEqual(owners.slice(0, 3));
});

test('key=value searches labels, owner and team, and the State filter takes what a row says', () => {
  const jobs = [
    job('a', { labels: { model: 'BERT' }, team: 'nlp' }),
    job('b', { labels: { model: 'bert-xl' }, phase: 'Aborted' }),
  ];
  const found = (filters) => names(filterJobs(jobs, filters));
  expect([found({ q: 'model=bert' }), found({ q: '-team=nlp' }), found({ state: 'Aborted' })]).toEqual([['a'], ['b'], ['b']]);
});

test('a job that cannot be scheduled is waiting, and a failed one is not counted as a success', () => {
  const replicas = [{ type: 'Worker', wanted: 2, phases: { Pending: 2 } }];
  const jobs = [job('a', { replicas, findings: [finding('pods-cannot-start')] }), job('b', { state: 'Failed' })];
  expect(countJobs(jobs)).toMatchObject({ waiting: 1, failed: 1, other: 0 });
  const shown = (show) => names(filterJobs(jobs, { show }));
  expect(['notice', 'running', 'succeeded'].map(shown)).toEqual([['a'], [], []]);
  expect(names(filterJobs(jobs, { show: 'finished' }))).toEqual(['b']);
});

test('a job with a Pending pod beside a Running one waits only if that pod cannot start', () => {
  const replicas = [{ type: 'Worker', wanted: 2, phases: { Pending: 1, Running: 1 } }];
  const jobs = [job('a', { replicas, findings: [finding('pods-cannot-start')] }), job('b', { replicas })];
  expect(names(filterJobs(jobs, { show: 'waiting' }))).toEqual(['a']);
});

test('columns sort either way, and numbers in names as numbers', () => {
  const jobs = [job('run-10', { gpusHeld: 1 }), job('run-9'), job('run-11', { gpusHeld: 8 })];
  expect(names(sortJobs(jobs, 'name', NOW))).toEqual(['run-9', 'run-10', 'run-11']);
  expect(names(sortJobs(jobs, '-gpus', NOW))).toEqual(['run-11', 'run-10', 'run-9']);
  expect(sortJobs(jobs, 'constructor', NOW)).toBe(jobs);
});
