import { expect, test } from 'vitest';
import { filterJobs } from './filters';
import { inTheWayOf, jobsInTheWay } from './in-the-way';
import { job, names } from './job.fixture';

test('the filter lists the jobs in one job’s way, for as long as they are', () => {
  const wasters = ['a', 'b', 'elsewhere'].map((name) => job(name, { gpusWasted: 8 }));
  const cause = inTheWayOf(job('waits').id);
  function listed(blockedByWaste) {
    const jobs = [...wasters, job('waits', { blockedByWaste })];
    return names(filterJobs(jobs, { cause }, jobsInTheWay(cause, new Map(jobs.map((one) => [one.id, one])))));
  }
  expect(listed({ lacks: 'quota', gpus: 16, jobs: [wasters[0].id, wasters[1].id] })).toEqual(['a', 'b']);
  expect(listed(undefined)).toEqual([]);
});
