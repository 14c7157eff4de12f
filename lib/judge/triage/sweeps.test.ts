import { expect, test } from 'vitest';
import { finding, job, names } from './job.fixture';
import { foldSweeps, jobsIn } from './sweeps';

const trial = (name, more) => job(name, { sweep: 'lr', gpusHeld: 2, ...more });
const quiet = [0, 1, 2, 3, 4].map((n) => trial(`t${n}`, { state: n < 2 ? 'Succeeded' : 'Running' }));

test('a sweep folds into one row, which stands for its trials', () => {
  const elsewhere = trial('elsewhere', { namespace: 'speech' });
  const rows = foldSweeps([...quiet, elsewhere]);
  expect(names(rows)).toEqual(['lr', 'elsewhere']);
  expect(rows[0]).toMatchObject({ gpusHeld: 10, sweepSize: 5 });
  expect(rows.flatMap(jobsIn)).toEqual([...quiet, elsewhere]);
  expect(foldSweeps(quiet.slice(1))).toHaveLength(4);
});

test.each([
  ['has a finding', { findings: [finding('crash-looping')] }],
  ['has failed', { state: 'Failed' }],
  ['has only pods that failed', { state: 'Unknown', knownByPods: true, diagnosis: { cause: 'unknown' } }],
  ['could not be judged', { error: 'Its status cannot be read.' }],
  ['is about to be cleaned up', { state: 'Succeeded', reclaim: { mode: 'on' } }],
])('a trial that %s keeps its own row', (_, more) => {
  const rows = foldSweeps([...quiet, trial('bad', more)]);
  expect(names(rows)).toEqual(['lr', 'bad']);
  expect(rows[0]).toMatchObject({ trials: quiet, sweepSize: 6 });
});

test('the trial that is open keeps its own row', () => {
  const open = trial('open');
  expect(names(foldSweeps([...quiet, open], open.id))).toEqual(['lr', 'open']);
});
